"""Once round the loop: export, train, try, push."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from recsieve.client import Client
from recsieve.exporting import download_export
from recsieve.library.connection import ServiceError
from recsieve_shared.errors import InputError
from recsieve_shared.progress import Progress
from recsieve_train.quality import K
from recsieve_train.reading.exports import Export
from recsieve_train.retraining import Retraining
from recsieve_train.trained import Trained
from recsieve_train.trial import FEWEST_USERS, Trial, Verdict


@dataclass(frozen=True)
class Renewal:
    summary: str
    notes: Sequence[str] = ()
    worse: bool = False


def renew(client: Client, retraining: Retraining, folder: Path, *, force: bool, progress: Progress) -> Renewal:
    """With `force`, or with no active model, there is no trial."""
    retraining.check()
    listing = client.models()
    active = next((model for model in listing.models if model.version == listing.active), None)
    if active and active.items is None:
        raise InputError(f"the active model, {active.version}, is a click model; `recsieve ctr train` makes its next")
    export = Export(folder / "export", download_export(client, folder / "export", progress))
    active_path, new_path, trial = folder / "active.rsv", folder / "new.rsv", None
    if active:
        client.download(active.version, active_path, progress)
        trained = Trained.load(active_path)
        retraining = retraining.like(trained)
        trial = None if force else Trial.plan(export, trained, active.added)
        if trial and not trial.is_possible:
            return Renewal(
                f"Kept model {active.version}: the later half of the events since it was trained has "
                f"{trial.users:,} users who took something, and a trial needs {FEWEST_USERS}. --force needs none"
            )

    training = retraining.train(export, trial.last_known if trial else None, progress)
    version, outcome = training.trained.save(new_path), ", with no trial"
    if active and trial:
        verdict = retraining.judge(trial, new_path, active_path, active.added, progress)
        outcome = f": {_in_words(verdict, trial)}"
        if verdict.worse:
            return Renewal(
                f"Kept model {active.version}, since the new one is worse{outcome}", training.notes, worse=True
            )
    if (now_active := client.models().active) != listing.active:
        raise InputError(f"model {now_active} was activated during training, so nothing was pushed; run this again")
    try:
        client.push(new_path, force=force, progress=progress)
    except ServiceError as error:
        if "plainly worse" not in str(error):
            raise
        return Renewal(f"Kept model {listing.active}, since {error}", training.notes, worse=True)
    return Renewal(f"Model {version} is active{outcome}", training.notes)


def _in_words(verdict: Verdict, trial: Trial) -> str:
    figures = f"NDCG@{K} is {verdict.new:.4f} against {verdict.active:.4f} (± {verdict.error:.4f})"
    bias = ", counting clicks on the old model's own lists" if trial.counts_clicks else ""
    return f"{figures} for {verdict.users:,} users{bias}"
