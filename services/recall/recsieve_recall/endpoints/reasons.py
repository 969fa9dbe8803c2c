"""The endpoints for looking into lists."""

from recsieve_recall.endpoints.lists import Lists
from recsieve_recall.live.worker import Worker
from recsieve_shared.web.service import Service


def offer_reasons(service: Service, worker: Worker) -> None:
    lists = Lists(worker)
    service.offer("POST", "/v1/why-not", lists.why_not)
    service.offer("POST", "/v1/models/{version}/recommend", lists.recommend_by_version, admin=True)
    service.offer("POST", "/v1/models/{version}/why-not", lists.why_not_by_version, admin=True)
