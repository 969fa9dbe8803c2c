"""From a job to a network as it is served."""

import math
from collections.abc import Callable
from dataclasses import replace

import torch

from recsieve_rank.fitting.batches import encoded
from recsieve_rank.fitting.census import Census
from recsieve_rank.fitting.devices import find_device
from recsieve_rank.fitting.eight_bits import in_eight_bits
from recsieve_rank.fitting.encoding import fit_encoder
from recsieve_rank.fitting.export import export
from recsieve_rank.fitting.job import Job, Outcome
from recsieve_rank.fitting.pruning import prune
from recsieve_rank.fitting.shards import HELD_OUT_LISTS, sample
from recsieve_rank.fitting.team import Team
from recsieve_rank.fitting.trainer import Trainer
from recsieve_rank.fitting.tuning import tuning_for
from recsieve_rank.scoring.lists import pieces
from recsieve_rank.scoring.network import Network

# What wide layers are pruned and rounded by.
_SAMPLED_FILES, _SAMPLED_LISTS, _SAMPLED_TABLE_ROWS = 4, 2000, 50_000


def fit_network(job: Job, team: Team, report: Callable[[float], None]) -> Outcome:
    trainer = train_network(job, team, report)
    census, encoder = trainer.census, trainer.encoder
    example = trainer.inputs(encoder(census.example))
    if trainer.tuning.wide_layers:
        examples = sample(job.train_paths[-_SAMPLED_FILES:], _SAMPLED_TABLE_ROWS if census.table else _SAMPLED_LISTS)
        inputs = [trainer.inputs(rows) for rows in pieces(encoder(examples.rows))]
        prune(trainer.model, inputs)
        graph = in_eight_bits(export(trainer.model, example), inputs)
    else:
        graph = export(trainer.model, example)
    return Outcome(Network(encoder, trainer.tables, graph), trainer.kept_step * trainer.tuning.batch / census.lists)


def train_network(job: Job, team: Team, report: Callable[[float], None]) -> Trainer:
    """The part in which the whole team shares."""
    torch.manual_seed(0)
    device = find_device(job.device, team.seat.local_rank)
    census = Census.of(job)
    tuning = tuning_for(job, census)
    encoder = fit_encoder(job, census, tuning.min_count)
    valid = None
    if job.effort is None:
        valid = encoded(encoder, sample(job.valid_paths, HELD_OUT_LISTS))
    else:
        tuning = replace(tuning, steps=math.ceil(job.effort * census.lists / tuning.batch))

    start = None
    if job.recipe.starts_from:
        start = Trainer(replace(job, name=job.recipe.starts_from), census, tuning, encoder, device, team)
        start.train(valid, report)
    trainer = Trainer(job, census, tuning, encoder, device, team, start)
    trainer.train(valid, report)
    return trainer
