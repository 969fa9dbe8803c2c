"""The page at /docs: an OpenAPI document as HTML that needs nothing from outside."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader

Json = dict[str, Any]

_BOUNDS = {
    "minimum": "at least {}",
    "maximum": "at most {}",
    "maxItems": "up to {} of them",
    "default": "by default {}",
}


class Operation(NamedTuple):
    method: str
    path: str
    key: str  # which key it needs
    description: str
    parameters: list[Json]
    body: Json | None
    answer: Json | None
    example: str | None  # a body


def reference_page(document: Json) -> str:
    environment = Environment(loader=PackageLoader(__name__, "."), autoescape=True, trim_blocks=True)
    schemas = document["components"]["schemas"]
    return environment.get_template("reference.html").render(
        info=document["info"], operations=list(_operations(document)), schemas=schemas, bounds=_bounds
    )


def _operations(document: Json) -> Iterator[Operation]:
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            body = _content(operation.get("requestBody", {}))
            name = (body or {}).get("$ref", "").rpartition("/")[2]
            examples = document["components"]["schemas"].get(name, {}).get("examples")
            yield Operation(
                method=method.upper(),
                path=path,
                key=operation["tags"][0],
                description=operation.get("description", ""),
                parameters=operation.get("parameters", []),
                body=body,
                answer=_content(operation["responses"]["200"]),
                example=json.dumps(examples[0]) if examples else None,
            )


def _content(message: Json) -> Json | None:
    return next((content["schema"] for content in message.get("content", {}).values()), None)


def _bounds(schema: Json) -> str:
    stated = {name: value for choice in (schema, *schema.get("anyOf", ())) for name, value in choice.items()}
    known = ((words, stated[name]) for name, words in _BOUNDS.items() if stated.get(name) is not None)
    return ", ".join(words.format(json.dumps(value).removesuffix(".0")) for words, value in known)
