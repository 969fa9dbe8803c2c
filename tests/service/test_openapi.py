"""Every endpoint in the OpenAPI schema, called with what the schema allows, and with what it doesn't."""

import json
from random import Random
from urllib.parse import quote

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis_jsonschema import from_schema
from jsonschema import Draft202012Validator

from tests.fuzz.rounds import ROUNDS
from tests.service.calls import ok

EXAMPLES, REWORKINGS = 4 * ROUNDS, 4  # for each endpoint, and of each example; drawing from a schema is the slow part

# Random text names nothing that the service knows, so it would never get past the first check.
KNOWN = {
    "user_id": ["7", 42],
    "friend_id": ["8"],
    "item_id": ["5", 17],
    "ranker": ["deepfm"],
    "scenario": [None],
    "cursor": [None],
    "timestamp": [0, "2026-03-01", "0001-01-01T00:00+14:00", "9999-12-31T23:59-14:00"],
    "fields": [["title", "created_at", "tags"]],
    "filter": [{"brand": "Alder"}, {"price": {"lt": 9}}, {"tags": []}],
    "recent_items": [["5", "6"]],
    "item_ids": [["5", "6", "unknown"]],
    "n": [1, 3],
}
ODD = [None, True, -1, 0, 2**63, 10**30, -1e300, "", "\0", "/", "..", "é" * 2000, [], [[]], [None], {}, {"": {}}]


def inlined(node, schemas):
    if isinstance(node, list):
        return [inlined(part, schemas) for part in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return inlined(schemas[node["$ref"].rpartition("/")[2]], schemas)
    return {key: inlined(value, schemas) for key, value in node.items()}


def json_schema(part):
    return part.get("content", {}).get("application/json", {}).get("schema")


def request_schema(operation):
    """One object, with the path's parts, the query and the body."""

    def fields(properties, required):
        return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}

    parts = {"body": json_schema(operation.get("requestBody", {})) or {"type": "null"}}
    for place in ("path", "query"):
        here = [one for one in operation.get("parameters", ()) if one["in"] == place]
        required = [one["name"] for one in here if one["required"]]
        parts[place] = fields({one["name"]: one["schema"] for one in here}, required)
    return fields(parts, list(parts))


def reworked(value, known, random):
    """With values that the service knows in most places, and now and then an odd one."""
    if isinstance(value, list):
        return [reworked(part, known, random) for part in value]
    if not isinstance(value, dict):
        return random.choice(ODD) if random.random() < 0.1 else value
    return {
        name: random.choice(known[name]) if name in known and random.random() < 0.8 else reworked(part, known, random)
        for name, part in value.items()
    }


def call(service, method, path, request):
    def text(value):
        return value if isinstance(value, str) else json.dumps(value)

    parts = {name: quote(text(value), safe="").replace(".", "%2E") or "x" for name, value in request["path"].items()}
    query = {
        name: list(map(text, value)) if isinstance(value, list) else text(value)
        for name, value in request["query"].items()
        if value is not None
    }
    body = None if request["body"] is None else json.dumps(request["body"])
    return service.admin.request(method, path.format(**parts), params=query, content=body)


def try_endpoint(service, method, path, operation, known):
    responses, statuses, random = operation["responses"], set(), Random(0)
    answer, problem = (Draft202012Validator(json_schema(responses[status]) or {}) for status in ("200", "4XX"))

    @settings(
        max_examples=EXAMPLES,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],  # writes change the service, so a failure can't be replayed to shrink it
        suppress_health_check=list(HealthCheck),
    )
    @given(from_schema(request_schema(operation)))
    def answers_within_the_schema(request):
        for _ in range(REWORKINGS):
            response = call(service, method, path, reworked(request, known, random))
            statuses.add(response.status_code)
            assert response.status_code < 500, f"{method} {response.url} {response.request.content}: {response.text}"
            if not response.is_success:
                problem.validate(response.json())
            elif json_schema(responses["200"]):
                answer.validate(response.json())

    answers_within_the_schema()
    return statuses


def test_no_endpoint_fails_or_answers_outside_its_schema(service, caplog):
    document = ok(service.admin.get("/openapi.json"))
    known = KNOWN | {"version": [service.recommend()["model"]], "store": [ok(service.admin.get("/v1/export"))["store"]]}
    statuses = {
        f"{method} {path}": try_endpoint(service, method, path, operation, known)
        for path, operations in inlined(document["paths"], document["components"]["schemas"]).items()
        for method, operation in operations.items()
    }
    assert [record.exc_text or record.message for record in caplog.records if record.levelname == "ERROR"] == []
    assert service.recommend(user_id="7")["degraded"] == []
    never_answered = [endpoint for endpoint, seen in statuses.items() if 200 not in seen]
    assert len(never_answered) < len(statuses) / 3, never_answered


def test_the_schema_allows_every_form_of_a_filter(reader):
    schemas = ok(reader.admin.get("/openapi.json"))["components"]["schemas"]
    request = {"filter": {"brand": "Alder", "tags": ["Rug"], "price": {"gte": 2}, "title": {"not": "x"}}}
    Draft202012Validator(inlined(schemas["RecommendRequest"], schemas)).validate(request)
    reader.recommend(**request)
