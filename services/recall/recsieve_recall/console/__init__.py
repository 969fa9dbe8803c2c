"""The console: the page in static/, and the endpoints that only it needs."""

from pathlib import Path

from recsieve_recall.console.lookups import Lookups
from recsieve_recall.console.traffic import TrafficLog
from recsieve_recall.live.worker import Worker
from recsieve_shared.web.service import Service


def offer_console(service: Service, worker: Worker) -> None:
    lookups, traffic_log = Lookups(worker), TrafficLog(worker.settings.workers)
    service.offer_home(Path(__file__).with_name("static"))
    service.offer("GET", "/v1/console/overview", lookups.overview, admin=True)
    service.offer("GET", "/v1/console/items", lookups.find_items, admin=True)
    service.offer("GET", "/v1/console/user", lookups.profile, admin=True)
    service.offer("GET", "/v1/console/traffic", traffic_log.traffic, admin=True)
    service.loops.append(traffic_log.keep)
