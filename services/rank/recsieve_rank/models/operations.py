"""Common operations, in the forms that ONNX Runtime runs fastest.

Sizes that are read with `len` or `int` become constants of the graph. Only the number of candidates may vary.
"""

import numpy as np
import torch
from torch import Tensor, nn


def flattened(side: Tensor) -> Tensor:
    """[L, C, m, D] to [L, C, m * D]."""
    return side.reshape(len(side), -1, int(side.shape[2] * side.shape[3]))


def over_fields(side: Tensor) -> Tensor:
    """`side.sum(2)`, as a product of matrices."""
    fields, dim = map(int, side.shape[2:])
    return flattened(side) @ torch.from_numpy(np.tile(np.eye(dim, dtype=np.float32), (fields, 1))).to(side.device)


def dot(values: Tensor, vector: Tensor) -> Tensor:
    """`values @ vector` for a matrix of values, as one row. Given a plain vector, ONNX Runtime is 100 times slower."""
    return nn.functional.linear(vector.reshape(1, -1), values, vector.new_zeros(1))


def dense(item: Tensor, weights: Tensor, request: Tensor) -> Tensor:
    """`item @ weights + request` as [L * C, outputs]. For one list that is a single fused operation."""
    inputs, outputs = map(int, weights.shape[-2:])
    if len(item) == 1:
        return torch.addmm(request.reshape(outputs), item.reshape(-1, inputs), weights.reshape(inputs, outputs))
    return (item @ weights + request).reshape(-1, outputs)
