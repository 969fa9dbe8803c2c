"""What the commands print about data and recommenders."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from recsieve.terminal import console, print_table
from recsieve_shared.evaluation import Evaluation

if TYPE_CHECKING:
    from recsieve_train.reading.account import Account
    from recsieve_train.survey import RouteReport


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        console.print(f"Note: {note}.")


def print_account(account: "Account") -> None:
    first, *others = account.files
    files = f"{first} and {len(others):,} more" if others else str(first)
    rows = [[each.written, each.name, each.kind, each.example, f"{each.filled:,}"] for each in account.columns]
    title = f"{account.table.capitalize()}: {account.rows:,} rows in {files}\n{'; '.join(account.forms)}"
    print_table(title, ["column", "is", "read as", "first value", "filled"], rows, words=4)
    if account.unused:
        console.print(f"Not used: {', '.join(account.unused)}")


def print_routes(reports: Iterable["RouteReport"]) -> None:
    def row(report: "RouteReport") -> list[str]:
        figures = (
            [f"{report.hits:,}", f"{report.only_hits:,}", f"{report.seconds * 1000:.3f}"]
            if report.seconds
            else [""] * 3
        )
        return [report.name, report.verdict, str(report.quota or ""), *figures]

    header = ["route", "verdict", "quota", "hits", "its alone", "ms"]
    print_table("Routes, on events that they weren't fitted on", header, map(row, reports), words=2)


def print_quality(evaluation: Evaluation, whose: str) -> None:
    if not evaluation.users:
        return
    rows = [
        [label, f"{quality.ndcg:.4f} ± {quality.error:.4f}", f"{quality.recall:.4f}"]
        for qualities, prefix in ((evaluation.rankers, "recsieve: "), (evaluation.baselines, ""))
        for quality in qualities
        for label in [prefix + quality.name]
    ]
    header = ["lists by", f"NDCG@{evaluation.k}", f"Recall@{evaluation.k}"]
    print_table(f"Quality for {evaluation.users:,} {whose}", header, rows)
