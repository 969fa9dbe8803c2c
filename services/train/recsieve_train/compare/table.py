"""A comparison's figures as text, for the terminal and the report alike."""

from typing import NamedTuple

from recsieve_train.compare.comparison import Comparison, Figure


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]  # one for each contestant, which the first two cells name


def tables(comparison: Comparison) -> list[Table]:
    k, everyone, regulars = comparison.k, comparison.contestants, comparison.users - comparison.newcomers
    quality = [[one.name, one.kind, *map(_figure, (one.ndcg, one.recall, one.reach))] for one in everyone]
    groups = [[one.name, one.kind, _figure(one.newcomers), _figure(one.regulars)] for one in everyone]
    costs = [
        [
            one.name,
            one.kind,
            f"{one.coverage:.1%}",
            f"{one.novelty:.1f}",
            "" if one.training_seconds is None else f"{one.training_seconds:.1f}",
            f"{one.request_seconds * 1000:.2f}",
            "" if one.size is None else f"{one.size / 1e6:.2f}",
        ]
        for one in everyone
    ]
    return [
        Table(
            f"Quality for {comparison.users:,} held-out users",
            ["lists by", "kind", f"NDCG@{k}", f"Recall@{k}", "candidate recall"],
            quality,
        ),
        Table(
            f"NDCG@{k} for newcomers and regulars",
            ["lists by", "kind", f"{comparison.newcomers:,} newcomers", f"{regulars:,} regulars"],
            groups,
        ),
        Table("Variety and cost", ["lists by", "kind", "coverage", "novelty", "train s", "list ms", "MB"], costs),
    ]


def _figure(figure: Figure | None) -> str:
    return f"{figure.mean:.4f} ± {figure.error:.4f}" if figure else ""
