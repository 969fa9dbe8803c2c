"""The recall service, which is the front door."""

from recsieve_recall.console import offer_console
from recsieve_recall.endpoints.experiments import offer_experiments
from recsieve_recall.endpoints.exports import offer_exports
from recsieve_recall.endpoints.lists import Lists
from recsieve_recall.endpoints.models import Models
from recsieve_recall.endpoints.reasons import offer_reasons
from recsieve_recall.endpoints.users import Users
from recsieve_recall.endpoints.writes import Writes
from recsieve_recall.live.worker import Worker
from recsieve_shared.web.endpoint import BINARY_BODY
from recsieve_shared.web.service import Service


def recall_service(worker: Worker) -> Service:
    lists, writes, models = Lists(worker), Writes(worker), Models(worker)
    service = Service("recsieve", worker.lifespan)

    service.offer("POST", "/v1/recommend", lists.recommend)
    service.offer("GET", "/v1/recommend", lists.recommend_by_query)
    service.offer("POST", "/v1/events", writes.send_events)
    service.offer("POST", "/v1/similar", lists.similar)
    service.offer("POST", "/v1/recall", lists.recall)
    service.offer("POST", "/v1/rank", lists.rank)
    service.offer("POST", "/v1/predict", lists.predict)

    service.offer("PUT", "/v1/items", writes.put_items, admin=True)
    service.offer("PUT", "/v1/users", writes.put_users, admin=True)
    service.offer("PUT", "/v1/links", writes.put_links, admin=True)
    service.offer("DELETE", "/v1/items/{item_id:id}", writes.delete_item, admin=True)
    service.offer("DELETE", "/v1/users/{user_id:id}", writes.erase_user, admin=True)
    service.offer("GET", "/v1/users/sample", Users(worker).sample, admin=True)

    service.offer("POST", "/v1/models", models.upload, admin=True, openapi_extra=BINARY_BODY)
    service.offer("GET", "/v1/models", models.list_models, admin=True)
    service.offer("POST", "/v1/models/rollback", models.rollback, admin=True)
    service.offer("POST", "/v1/models/{version}/activate", models.activate, admin=True)

    offer_reasons(service, worker)
    offer_experiments(service, worker)
    offer_exports(service, worker)
    offer_console(service, worker)
    service.offer_health(worker.serving_version)
    return service
