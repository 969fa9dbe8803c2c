"""Compile a loop with numba, once per machine."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable)

# Everything in fastmath except the promises that no NaN or infinity occurs.
_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz"}}


def kernel(function: Function) -> Function:
    """A bad index raises IndexError, so arrays from a damaged artifact can't end the process."""
    return cast(Function, numba.njit(boundscheck=True, **_OPTIONS)(function))


def unchecked_kernel(function: Function) -> Function:
    """For loops that must vectorise. The caller answers for every index."""
    return cast(Function, numba.njit(**_OPTIONS)(function))
