"""From a job to a network as it is served."""

import math
from collections.abc import Callable
from dataclasses import replace

import torch

from recsieve_rank.fitting.devices import find_device
from recsieve_rank.fitting.eight_bits import in_eight_bits
from recsieve_rank.fitting.encoding import Survey, encoded, fit_encoder
from recsieve_rank.fitting.export import export
from recsieve_rank.fitting.job import Job, Outcome
from recsieve_rank.fitting.plan import plan_for
from recsieve_rank.fitting.shards import HELD_OUT_LISTS, sample
from recsieve_rank.fitting.team import Team
from recsieve_rank.fitting.trainer import Trainer
from recsieve_rank.scoring.lists import pieces
from recsieve_rank.scoring.network import Network

# What the ranges of 8-bit layers are taken from.
_RANGE_FILES, _RANGE_LISTS, _RANGE_TABLE_ROWS = 4, 2000, 50_000


def fit_network(job: Job, team: Team, report: Callable[[float], None]) -> Outcome:
    trainer = train_network(job, team, report)
    survey, encoder = trainer.survey, trainer.encoder
    graph = export(trainer.model, trainer.inputs(encoder(survey.example)))
    if trainer.plan.wide_layers:
        examples = sample(job.train_paths[-_RANGE_FILES:], _RANGE_TABLE_ROWS if survey.table else _RANGE_LISTS)
        graph = in_eight_bits(graph, [trainer.inputs(rows) for rows in pieces(encoder(examples.rows))])
    return Outcome(Network(encoder, trainer.tables, graph), trainer.kept_step * trainer.plan.batch / survey.lists)


def train_network(job: Job, team: Team, report: Callable[[float], None]) -> Trainer:
    """The part in which the whole team shares."""
    torch.manual_seed(0)
    device = find_device(job.device, team.seat.local_rank)
    survey = Survey.of(job)
    plan = plan_for(job, survey)
    encoder = fit_encoder(job, survey, plan.min_count)
    valid = None
    if job.effort is None:
        valid = encoded(encoder, sample(job.valid_paths, HELD_OUT_LISTS))
    else:
        plan = replace(plan, steps=math.ceil(job.effort * survey.lists / plan.batch))

    start = None
    if job.recipe.starts_from:
        start = Trainer(replace(job, name=job.recipe.starts_from), survey, plan, encoder, device, team)
        start.train(valid, report)
    trainer = Trainer(job, survey, plan, encoder, device, team, start)
    trainer.train(valid, report)
    return trainer
