"""Compile a loop with numba, once per machine."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable)

# Everything in fastmath except the promises that no NaN or infinity occurs.
_OPTIONS = {"cache": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz"}}


def kernel(function: Function) -> Function:
    """A bad index in its own body raises IndexError, so arrays from a damaged artifact can't end the process."""
    return cast(Function, numba.njit(boundscheck=True, **_OPTIONS)(function))


def unchecked_kernel(function: Function) -> Function:
    """For loops that must vectorise. The caller answers for every index."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


def long_kernel(function: Function) -> Function:
    """Unchecked too, and other threads run meanwhile. A request would wait for them after each short one that did."""
    return cast(Function, numba.njit(nogil=True, **_OPTIONS)(function))


@intrinsic
def prefetch(_typing: Any, array: Any, row: Any) -> Any:
    """In a kernel, `prefetch(array, row)` starts to bring a row into the cache. A row out of range does no harm.

    In a large catalogue every candidate's row is a cache miss. Asked for together, the misses overlap.
    """

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        held, word = context.make_array(array)(context, builder, values[0]), ir.IntType(32)
        offset = builder.mul(context.cast(builder, values[1], row, numba.intp), builder.extract_value(held.strides, 0))
        address = builder.gep(builder.bitcast(held.data, ir.IntType(8).as_pointer()), [offset])
        signature = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        to_read, keep_close, as_data = word(0), word(3), word(1)
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch.p0", (), signature), [address, to_read, keep_close, as_data]
        )

    return numba.void(array, row), generate
