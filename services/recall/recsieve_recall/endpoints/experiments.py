"""Start, watch, stop and promote A/B tests."""

import asyncio
import secrets
import time
from dataclasses import dataclass

from recsieve_recall.experiments.assignment import why_unfit
from recsieve_recall.experiments.reports import keep_report, read_reports
from recsieve_recall.experiments.verdict import judge
from recsieve_recall.live.switching import alone, refuse_if_worse, warmed, writing
from recsieve_recall.live.worker import Worker
from recsieve_shared.errors import InputError
from recsieve_shared.schemas.experiments import Arm, Defaults, Design, Experiment, Experiments, Promotion, Report
from recsieve_shared.web.refusal import Refusal
from recsieve_shared.web.service import Service


def offer_experiments(service: Service, worker: Worker) -> None:
    steps = Experimenting(worker)
    service.offer("GET", "/v1/experiments", steps.list_experiments, admin=True)
    service.offer("POST", "/v1/experiments", steps.start_experiment, admin=True)
    service.offer("POST", "/v1/experiments/stop", steps.stop_experiment, admin=True)
    service.offer("POST", "/v1/experiments/promote", steps.promote, admin=True)
    service.offer("DELETE", "/v1/experiments/defaults", steps.reset_defaults, admin=True)


@dataclass(frozen=True)
class Experimenting:
    worker: Worker

    async def list_experiments(self) -> Experiments:
        """The running experiment's report, the latest finished ones', and what promotions have changed."""
        with writing():
            return Experiments(
                running=await self._report(),
                finished=read_reports(self.worker.counting.folder),
                defaults=self.worker.registry.read().defaults,
                scenarios=list(self.worker.settings.scenarios),
            )

    async def start_experiment(self, body: Design) -> Report:
        """Split users between the arms, once their models are warm. One experiment runs at a time."""
        worker = self.worker
        with alone(worker) as index:
            if index.experiment:
                raise Refusal(409, f"the experiment {index.experiment.name!r} is running; stop it first")
            if cause := why_unfit(body, index.models, index.active, worker.settings.scenarios):
                raise InputError(cause)
            async with warmed(worker, *{arm.model for arm in body.arms if arm.model}):
                experiment = Experiment(**body.model_dump(), id=secrets.token_hex(4), started=time.time())
                await worker.counting.begin(experiment)
                await asyncio.to_thread(worker.registry.set_experiment, experiment)
            return await self._running()

    async def stop_experiment(self) -> Report:
        """End the split and keep the report. Nothing else changes."""
        with alone(self.worker) as index:
            return await self._finish(await self._running(), index.defaults)

    async def promote(self, body: Promotion) -> Report:
        """Give every user one arm's model, ranker and scenario, and stop the experiment."""
        with alone(self.worker) as index:
            report = await self._running()
            arm = _chosen(report, body.arm)
            if arm.model and arm.model != index.active:
                if not body.force:
                    refuse_if_worse(index.models[arm.model], index)
                async with warmed(self.worker, arm.model):
                    await asyncio.to_thread(self.worker.registry.activate, arm.model)
            report.promoted = arm.name
            scenarios = {report.experiment.scenario or "": arm.scenario} if arm.scenario else {}
            ranker = arm.ranker or index.defaults.ranker
            return await self._finish(report, Defaults(ranker=ranker, scenarios=index.defaults.scenarios | scenarios))

    async def reset_defaults(self) -> Defaults:
        """Forget the ranker and the scenarios that were promoted. A rollback undoes a promoted model."""
        with alone(self.worker) as index:
            await asyncio.to_thread(self.worker.registry.set_experiment, index.experiment, Defaults())
        await self.worker.try_sync()
        return Defaults()

    async def _report(self) -> Report | None:
        counts = await self.worker.counting.settle()
        return counts and judge(*counts).model_copy(update={"paused": self.worker.assigner.paused})

    async def _running(self) -> Report:
        if report := await self._report():
            return report
        raise Refusal(409, "no experiment is running")

    async def _finish(self, report: Report, defaults: Defaults) -> Report:
        report.stopped, report.paused = time.time(), None
        await asyncio.to_thread(keep_report, self.worker.counting.folder, report)
        await asyncio.to_thread(self.worker.registry.set_experiment, None, defaults)
        await self.worker.try_sync()
        await self.worker.counting.end()
        return report


def _chosen(report: Report, name: str | None) -> Arm:
    arms = {arm.name: arm for arm in report.experiment.arms}
    name = name or report.winner
    if name is None:
        raise Refusal(409, f"there is no winner. {report.summary} To promote an arm all the same, name it")
    if name not in arms:
        raise InputError(f"arm: there is none named {name!r}; there are {', '.join(arms)}")
    return arms[name]
