"""Updates: FTRL for the rows of a table that a batch touched, Adam or AdaGrad for the layers."""

import numpy as np
import torch
from torch import nn

from recsieve_rank.scoring.lists import as_matrix
from recsieve_shared.arrays import Flags, Floats, Ints
from recsieve_shared.kernel import unchecked_kernel
from recsieve_shared.rows import EMPTY


class TableOptimiser:
    """FTRL-Proximal, which without L1 and L2 is AdaGrad. A step costs what the batch costs, whatever the table's size.

    Gradients are sums over examples, so `l2` is the precision of a prior on each weight: it holds a rare value near
    zero and leaves a common one free. The penalties grow with the epochs, since the same evidence is counted again.
    """

    def __init__(self, table: Floats, *, rate: float, damping: float, l2: float, l1: float = 0) -> None:
        self._table, self._rate, self._damping, self._l1, self._l2 = table, rate, damping, l1, l2
        # For each row, side by side: the batch's gradient, the root of the summed squares, and FTRL's z.
        self._state = np.zeros((len(table), 3, table.shape[1]), np.float32)
        self._state[:, 2] = table * np.float32(-(damping / rate + l2))
        self._touched = np.zeros(len(table), np.bool_)
        self._rows: list[Ints] = []

    def add(self, rows: Ints, bounds: Ints, gradient: Floats, *, mean: bool = True) -> None:
        """`gradient` is that of the fields that `rows` were pooled into."""
        gradient = np.ascontiguousarray(gradient).reshape(len(as_matrix(rows)), len(bounds) - 1, self._table.shape[1])
        self._rows.append(_scatter(as_matrix(rows), bounds, gradient, mean, self._state, self._touched))

    def withdraw(self) -> tuple[Ints, Floats]:
        """Take out what was added since the last step: the rows, and their gradients end to end."""
        rows, self._rows = np.concatenate([np.empty(0, np.int32), *self._rows]), []
        gradient = self._state[rows, 0]
        self._state[rows, 0], self._touched[rows] = 0, False
        return rows, gradient.ravel()

    def deposit(self, rows: Ints, gradient: Floats) -> None:
        """The reverse of `withdraw`. Rows may repeat."""
        self.add(rows[:, None], np.array([0, 1], np.int32), gradient)

    def step(self, epochs: float) -> None:
        terms = np.array([1 / self._rate, self._damping, self._l1 * max(epochs, 1), self._l2 * max(epochs, 1)], "f4")
        while self._rows:
            _update(self._rows.pop(), terms, self._state, self._touched, self._table)


@unchecked_kernel
def _scatter(rows: Ints, bounds: Ints, gradient: Floats, mean: bool, state: Floats, touched: Flags) -> Ints:
    fresh, count = np.empty(rows.size, np.int32), 0
    for place in range(len(rows)):
        for field in range(len(bounds) - 1):
            filled = 0
            for slot in range(bounds[field], bounds[field + 1]):
                filled += rows[place, slot] != EMPTY
            share = np.float32(1 / max(filled, 1) if mean else 1)
            for slot in range(bounds[field], bounds[field + 1]):
                if rows[place, slot] != EMPTY:
                    row = np.uint32(rows[place, slot])
                    if not touched[row]:
                        touched[row], fresh[count] = True, row
                        count += 1
                    for column in range(gradient.shape[2]):
                        state[row, 0, column] += share * gradient[place, field, column]
    return fresh[:count]


@unchecked_kernel
def _update(rows: Ints, terms: Floats, state: Floats, touched: Flags, table: Floats) -> None:
    slowness, damping, l1, l2 = terms[0], terms[1], terms[2], terms[3]
    for place in range(len(rows)):
        row = np.uint32(rows[place])
        touched[row] = False
        for column in range(table.shape[1]):
            gradient, before = state[row, 0, column], state[row, 1, column]
            after = np.sqrt(before * before + gradient * gradient)
            z = state[row, 2, column] + gradient - (after - before) * slowness * table[row, column]
            state[row, 0, column], state[row, 1, column], state[row, 2, column] = 0, after, z
            table[row, column] = (min(max(z, -l1), l1) - z) / ((damping + after) * slowness + l2)


class LayerOptimiser:
    """Keeps all of a network's weights in one tensor, with their running average.

    A step is then a handful of operations, and `torch.optim`, which takes over a second to import, isn't needed.
    """

    def __init__(self, network: nn.Module, *, rate: float, decay: float, horizon: float, adagrad: bool) -> None:
        self._rate, self._decay, self._horizon, self._adagrad = rate, decay, horizon, adagrad
        self._parameters = list(network.parameters())
        self.weights = nn.utils.parameters_to_vector(self._parameters).detach()
        nn.utils.vector_to_parameters(self.weights, self._parameters)
        self.average = self.weights.clone()
        self._mean, self._square = torch.zeros_like(self.weights), torch.zeros_like(self.weights)
        self._steps = 0

    def take_gradient(self) -> torch.Tensor:
        """What has gathered since it was last taken, laid out as `weights` is."""
        gradients = (torch.zeros_like(one) if one.grad is None else one.grad for one in self._parameters)
        gradient = torch.cat([one.reshape(-1) for one in gradients])
        for parameter in self._parameters:
            parameter.grad = None
        return gradient

    def step(self, gradient: torch.Tensor) -> None:
        self._steps += 1
        if self._adagrad:
            self._square.addcmul_(gradient, gradient)
            self.weights.addcdiv_(gradient, self._square.sqrt().add_(0.1), value=-25 * self._rate)
        else:
            self._mean.lerp_(gradient, 0.1)
            self._square.mul_(0.999).addcmul_(gradient, gradient, value=0.001)
            rate = self._rate * (1 - 0.999**self._steps) ** 0.5 / (1 - 0.9**self._steps)
            self.weights.mul_(1 - self._rate * self._decay).addcdiv_(
                self._mean, self._square.sqrt().add_(1e-6), value=-rate
            )
        self.average.lerp_(self.weights, max(1 / self._horizon, 4 / (self._steps + 3)))
