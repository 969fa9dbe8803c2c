"""The metrics at one moment, and what happened between two such moments."""

import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from prometheus_client.samples import Sample

from recsieve_recall.console.schemas import Stretch
from recsieve_shared.web import metrics

_LIST_ENDPOINTS = {"/v1/recommend", "/v1/similar", "/v1/recall", "/v1/rank", "/v1/predict"}


@dataclass
class Reading:
    """Counts since the service started, over all its workers."""

    time: float
    failed: int = 0
    events: int = 0
    clicks: float = 0
    answered_within: Counter[float] = field(default_factory=Counter)  # by a bound in seconds; the last is infinite
    degraded: Counter[str] = field(default_factory=Counter)
    route_items: Counter[str] = field(default_factory=Counter)
    stage_calls: Counter[str] = field(default_factory=Counter)
    stage_seconds: dict[str, float] = field(default_factory=dict)

    @classmethod
    def now(cls) -> Self:
        reading = cls(time.time())
        for metric in metrics.everything().collect():
            for sample in metric.samples:
                reading._add(sample)
        return reading

    def _add(self, sample: Sample) -> None:
        labels, count = sample.labels, int(sample.value)
        match sample.name.removeprefix("recsieve_"):
            case "request_seconds_bucket" if labels["endpoint"] in _LIST_ENDPOINTS and labels["status"] == "200":
                self.answered_within[float(labels["le"])] += count
            case "request_seconds_count" if labels["endpoint"] in _LIST_ENDPOINTS and labels["status"] != "200":
                self.failed += count
            case "events_total" if labels["outcome"] == "accepted":
                self.events = count
            case "clicks_total":
                self.clicks = sample.value
            case "degraded_total":
                self.degraded[labels["part"]] = count
            case "route_items_total":
                self.route_items[labels["route"]] = count
            case "stage_seconds_count":
                self.stage_calls[labels["stage"]] = count
            case "stage_seconds_sum":
                self.stage_seconds[labels["stage"]] = sample.value

    def since(self, before: "Reading") -> Stretch:
        bounds = sorted(self.answered_within)
        within = [self.answered_within[bound] - before.answered_within[bound] for bound in bounds]
        return Stretch(
            start=before.time,
            end=self.time,
            answered=within[-1] if within else 0,
            failed=self.failed - before.failed,
            median_ms=_quantile_ms(0.5, bounds, within),
            p99_ms=_quantile_ms(0.99, bounds, within),
            degraded=self.degraded - before.degraded,
            events=self.events - before.events,
            clicks=self.clicks - before.clicks,
        )

    def stage_ms_since(self, before: "Reading") -> dict[str, float]:
        return {
            stage: 1000 * (self.stage_seconds[stage] - before.stage_seconds.get(stage, 0)) / calls
            for stage, calls in (self.stage_calls - before.stage_calls).items()
        }


def _quantile_ms(share: float, bounds: list[float], within: list[int]) -> float | None:
    """Interpolated within its bucket, as Prometheus does. Past the last finite bound, it is that bound."""
    if not any(within):
        return None
    return 1000 * float(np.interp(share * within[-1], [0, *within[:-1]], [0, *bounds[:-1]]))
