"""The one trainer for every network."""

import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from itertools import islice

import numpy as np
import torch

from recsieve_rank.fitting.batches import batches
from recsieve_rank.fitting.census import Census
from recsieve_rank.fitting.devices import has_bfloat16
from recsieve_rank.fitting.job import Job
from recsieve_rank.fitting.objective import loss_for, mean_loss
from recsieve_rank.fitting.optimisers import LayerOptimiser, TableOptimiser
from recsieve_rank.fitting.shards import subset
from recsieve_rank.fitting.team import Team
from recsieve_rank.fitting.tuning import Tuning
from recsieve_rank.models.model import Model, Sizes
from recsieve_rank.models.networks import build
from recsieve_rank.scoring.encoder import Encoder
from recsieve_rank.scoring.lists import merged, select
from recsieve_rank.scoring.row_map import RowMap
from recsieve_rank.scoring.tables import Inputs, Tables
from recsieve_shared import limits
from recsieve_shared.arrays import Floats, Ints
from recsieve_shared.errors import InputError
from recsieve_shared.rows import EMPTY, Examples, Rows

_PATIENCE = 3  # looks at the held-out loss without a gain, before training stops


class Trainer:
    """The layers live on `device`. The tables stay in main memory, and are read as serving reads them."""

    def __init__(
        self,
        job: Job,
        census: Census,
        tuning: Tuning,
        encoder: Encoder,
        device: torch.device,
        team: Team,
        start: "Trainer | None" = None,
    ) -> None:
        self.census, self.tuning, self.encoder = census, tuning, encoder
        self._job, self._device, self._team = job, device, team
        self.kept_step = tuning.steps
        # A batch is taken in parts, where the products of its fields would outgrow the CPU's cache.
        self._lists_at_once = 512 if job.recipe.pairwise and device.type == "cpu" else 4096
        self._random = np.random.default_rng(0)
        sizes = Sizes.of(encoder, tuning.dim, tuning.hidden, tuning.cin)
        self.model: Model = build(job.name, sizes).to(device)
        self.model.bfloat16_layers = tuning.wide_layers and has_bfloat16(device)
        if census.table:
            self.model.bias.data.fill_(math.log(census.hit_rate / (1 - census.hit_rate)))
        self._check_size()
        self.tables = Tables(
            self._vectors(encoder.request),
            self._vectors(encoder.item),
            np.zeros((encoder.item.size + encoder.buckets, 1), np.float32),
        )
        if start:
            self.tables = replace(start.tables, wide=self.tables.wide)
            self.model.embedding.load_state_dict(start.model.embedding.state_dict())

        horizon = max(tuning.check_every, 20)
        self._layers = LayerOptimiser(
            self.model, rate=tuning.rate, decay=tuning.decay, horizon=horizon, adagrad=job.recipe.ftrl
        )
        self._request, self._item = (
            TableOptimiser(table, rate=tuning.table_rate, damping=0.1, l2=tuning.vector_l2)
            for table in (self.tables.request, self.tables.item)
        )
        self._wide = TableOptimiser(self.tables.wide, rate=0.1, damping=1, l2=tuning.wide_l2, l1=float(job.recipe.ftrl))

    def train(self, valid: Examples | None, report: Callable[[float], None]) -> None:
        """Leaves `model` and `tables` as they were at `kept_step`, when the held-out loss was least."""
        tuning = self.tuning
        weights, tables = self._layers.average, self.tables
        least, waited = math.inf, 0
        for step, batch in enumerate(islice(batches(self._job, self.encoder, tuning.batch), tuning.steps), 1):
            for start in range(0, len(batch.labels), self._lists_at_once):
                # Before it is shared, so that the draws are the same for any number of processes.
                part = self._partly_forgotten(subset(batch, slice(start, start + self._lists_at_once)))
                if len((own := self._team.share(part)).labels):
                    self._add_gradients(own)
            self._step(epochs=step * tuning.batch / self.census.lists)
            if step % 20 == 0:
                report(step / tuning.steps)
            if valid and (step % tuning.check_every == 0 or step == tuning.steps):
                loss = self._held_out_loss(valid)
                self._check_finite(loss)
                waited = 0 if loss < least * (1 - 1e-4) else waited + 1
                if loss < least:
                    least, self.kept_step = loss, step
                    weights, tables = self._layers.average.clone(), deepcopy(self.tables)
                if waited == _PATIENCE:
                    break
        self._layers.weights.copy_(weights)
        self.tables = tables

    def inputs(self, encoded: Rows) -> Inputs[Floats]:
        return self.tables.gather(self.encoder, encoded, self.encoder.wide_rows(encoded))

    def _step(self, epochs: float) -> None:
        gradient, tables = self._layers.take_gradient(), (self._request, self._item, self._wide)
        if not self._team.alone:
            self._team.add_up(gradient)
            joined = self._team.join([array for table in tables for array in table.withdraw()])
            for table, rows, gradients in zip(tables, joined[::2], joined[1::2], strict=True):
                table.deposit(rows, gradients)
        for table in tables:
            table.step(epochs)
        self._layers.step(gradient)

    def _add_gradients(self, batch: Examples) -> None:
        encoder, rows = self.encoder, merged(batch.rows)
        wide_rows = encoder.wide_rows(rows)
        inputs = self._tensors(rows, wide_rows)
        for gathered in (inputs.request_vectors, inputs.history, inputs.vectors, inputs.wide):
            gathered.requires_grad_(gathered.numel() > 0)

        logits = self.model(*inputs).reshape(batch.labels.shape)
        scores = _array(logits)
        self._check_finite(np.abs(scores).max())
        gradient = loss_for(batch.labels, batch.weights).derivatives(scores)[0]
        ((logits * torch.from_numpy(gradient).to(self._device)).sum() + self.model.auxiliary_loss()).backward()

        everything = np.array([0, wide_rows.shape[2]], np.int32)
        for optimiser, used, bounds, gathered in (
            (self._request, rows.request_codes, encoder.request.bounds, inputs.request_vectors),
            (self._item, rows.history, encoder.item.bounds, inputs.history),
            (self._item, rows.codes, encoder.item.bounds, inputs.vectors),
            (self._wide, wide_rows, everything, inputs.wide),
        ):
            if gathered.grad is not None:
                optimiser.add(used, bounds, _array(gathered.grad), mean=optimiser is not self._wide)

    @torch.no_grad()
    def _held_out_loss(self, valid: Examples) -> float:
        """Of the averaged weights."""
        current = self._layers.weights.clone()
        self._layers.weights.copy_(self._layers.average)
        self.model.eval()
        size = max(1, min(self._lists_at_once, 2048 // valid.labels.shape[1]))
        own, parts = self._team.share(valid), [np.empty(0, np.float32)]
        for start in range(0, len(own.labels), size):
            rows = merged(select(own.rows, slice(start, start + size)))
            parts.append(_array(self.model(*self._tensors(rows, self.encoder.wide_rows(rows)))).ravel())
        self.model.train()
        self._layers.weights.copy_(current)
        (logits,) = self._team.join([np.concatenate(parts)])
        return mean_loss(loss_for(valid.labels, valid.weights), logits.reshape(valid.labels.shape))

    def _tensors(self, rows: Rows, wide_rows: Ints) -> Inputs[torch.Tensor]:
        arrays = self.tables.gather(self.encoder, rows, wide_rows)
        return Inputs(*(torch.from_numpy(array).to(self._device) for array in arrays))

    def _vectors(self, row_map: RowMap) -> Floats:
        shape = row_map.size, self.model.width
        return self._random.standard_normal(shape, np.float32) * np.float32(self.tuning.spread)

    def _partly_forgotten(self, batch: Examples) -> Examples:
        """A few known values become unknown, so that the unknown rows are trained too."""
        request_codes = self._forget(batch.rows.request_codes, self.encoder.request)
        codes = self._forget(batch.rows.codes, self.encoder.item)
        return replace(batch, rows=replace(batch.rows, request_codes=request_codes, codes=codes))

    def _forget(self, rows: Ints, row_map: RowMap) -> Ints:
        forgotten = (self._random.random(rows.shape, np.float32) < self.tuning.forget) & (rows != EMPTY)
        return np.where(forgotten, row_map.unknown, rows)

    def _check_size(self) -> None:
        embeddings = 4 * self.encoder.item.size * self.model.width
        layers = sum(parameter.nbytes for parameter in self.model.parameters())
        for part, size, limit, setting in (
            ("embeddings", embeddings, limits.EMBEDDING_BYTES, "embedding_dim"),
            ("layers", layers, limits.LAYER_BYTES, "hidden"),
        ):
            if size > limit:
                raise InputError(
                    f"{self._job.name}'s {part} would exceed {limit >> 30} GiB; lower `{setting}` under [ranker]"
                )

    def _check_finite(self, size: float) -> None:
        if not size < 1e6:
            raise InputError(f"training {self._job.name} diverged; lower `learning_rate` under [ranker]")


def _array(tensor: torch.Tensor) -> Floats:
    return tensor.detach().float().cpu().numpy()
