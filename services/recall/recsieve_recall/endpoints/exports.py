"""What `recsieve export` and `recsieve retrain` download."""

from fastapi.responses import FileResponse

from recsieve_recall.endpoints.models import Models
from recsieve_recall.live.worker import Worker
from recsieve_shared.web.service import Service


def offer_exports(service: Service, worker: Worker) -> None:
    service.offer("GET", "/v1/models/{version}", Models(worker).download, admin=True, response_class=FileResponse)
