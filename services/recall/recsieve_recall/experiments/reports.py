"""The reports of finished experiments, as a JSON file in the state folder."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from recsieve_shared.errors import InputError, first_cause
from recsieve_shared.files import replacing
from recsieve_shared.schemas.experiments import Report

FORMAT_VERSION = 1
KEPT = 20


class Finished(BaseModel):
    format: int = FORMAT_VERSION
    reports: list[Report] = []  # newest first


def read_reports(folder: Path) -> list[Report]:
    path = folder / "finished.json"
    try:
        finished = Finished.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return []
    except ValidationError as error:
        raise InputError(
            f"{path}: is damaged ({first_cause(error)}); restore it from a backup, or delete it"
        ) from error
    if finished.format > FORMAT_VERSION:
        raise InputError(f"{path}: has the newer format {finished.format}; upgrade recsieve to use it")
    return finished.reports


def keep_report(folder: Path, report: Report) -> None:
    others = [other for other in read_reports(folder) if other.experiment.id != report.experiment.id]
    with replacing(folder / "finished.json") as file:
        file.write(Finished(reports=[report, *others][:KEPT]).model_dump_json(indent=2).encode())
