"""Write the reference pages from the code. A test fails while they are stale.

python -m docs.reference.generate
"""

import inspect
import json
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, get_args, get_origin

import typer

from recsieve.cli import app
from recsieve_rank.endpoints import read_rankers
from recsieve_recall.endpoints import recall_service
from recsieve_recall.live.worker import Worker
from recsieve_shared.keys import Keys
from recsieve_shared.settings import Settings

FOLDER = Path(__file__).parent

Schema = dict[str, Any]

_NOTICE = "<!-- Written by `python -m docs.reference.generate`. Change the code, not this page. -->"
_TYPES = {"string": "text", "array": "list", "object": "map"}
_SHORTER = {"text or number or boolean": "value", "text or integer": "id"}


def pages() -> dict[str, str]:
    parts = {"commands.md": commands(), "settings.md": settings(), "http.md": http()}
    return {name: "\n\n".join([_NOTICE, *filter(None, blocks)]) + "\n" for name, blocks in parts.items()}


def commands() -> Iterator[str]:
    yield "# Commands"
    yield "`recsieve COMMAND --help` prints the same."
    for name, command in _leaves("recsieve", typer.main.get_command(app)):
        yield f"## {name}"
        yield inspect.cleandoc(command.help or "")
        declared = inspect.signature(command.callback).parameters
        options = sorted(command.params, key=lambda option: (not option.required, bool(option.rich_help_panel)))
        rows = [_option(option, declared[option.name].annotation) for option in options if not option.hidden]
        yield _table(("", "Default", "Meaning"), rows)


def _leaves(name: str, command: Any) -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from _leaves(f"{name} {word}", inner)


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in _choices(part)]


def _option(option: Any, annotation: Any) -> tuple[str, str, str]:
    if option.param_type_name == "argument":
        spelling = option.metavar or option.name.upper()
    else:
        value = "" if option.is_flag else option.metavar or "|".join(_choices(annotation))
        spelling = f"{', '.join(option.opts + option.secondary_opts)} {value}".strip()
    default = "" if str(option.default) in ("None", "False", "") else f"`{option.default}`"
    variable = f" Also `{option.envvar}`." if option.envvar else ""
    return f"`{spelling}`", "required" if option.required else default, (option.help or "") + variable


def settings() -> Iterator[str]:
    yield "# Settings"
    yield (
        "Flags come first, then `RECSIEVE_*` variables, then the TOML file that `--config` names. `RECSIEVE_PORT` sets "
        "`port`, and `RECSIEVE_STORE__TIMEOUT` sets `timeout` under `[store]`. A misspelt key is an error."
    )
    schema = Settings.model_json_schema()
    yield from _section("The top level", "", schema, schema["$defs"])


def _section(title: str, prefix: str, schema: Schema, schemas: dict[str, Schema]) -> Iterator[str]:
    """A table of its own keys, and then its inner tables."""
    inner = {}
    for key, field in schema["properties"].items():
        if "$ref" in field:
            inner[key] = f"[{prefix}{key}]", field
        elif "$ref" in field.get("items", {}):
            inner[key] = f"[[{prefix}{key}]]", field["items"]
        elif "$ref" in (field.get("additionalProperties") or {}):
            inner[key] = f"[{prefix}{key}.NAME]", field["additionalProperties"]
    yield f"## {title}"
    yield _fields(schema, [key for key in schema["properties"] if key not in inner], linked=False)
    for key, (heading, field) in inner.items():
        blocks = _section(f"`{heading}`", heading.strip("[]") + ".", schemas[_name(field)], schemas)
        yield from (next(blocks), schema["properties"][key].get("description", ""), *blocks)


def http() -> Iterator[str]:
    with TemporaryDirectory() as state:
        api = recall_service(Worker(Settings(state=Path(state)), Keys("api", "admin"), read_rankers)).openapi()
    operations = [
        (f"{method.upper()} {path}", operation)
        for path, methods in api["paths"].items()
        for method, operation in methods.items()
        if not path.startswith("/v1/console/")  # the console's own, which change with it
    ]
    yield "# HTTP"
    yield (
        "[The guide](../http.md) explains filters, paging, scenarios, writes and errors, and [limits](../limits.md) "
        "has the largest input. An id is text or an integer, and a value is text, a number or a boolean. A running "
        "service has the same as OpenAPI, at `/docs` and `/openapi.json`."
    )
    yield "## Endpoints"
    yield _table(("Endpoint", "Key", "Takes", "Gives", "Job"), (_endpoint(*pair) for pair in operations))
    yield "## Bodies"
    schemas, written = api["components"]["schemas"], {}
    for name in _reached([(one.get("requestBody"), one["responses"]["200"]) for _, one in operations], schemas, []):
        yield from _body(name, schemas[name], written)
        written[name] = schemas[name]["properties"]


def _endpoint(name: str, operation: Schema) -> Sequence[str]:
    def body(part: Schema) -> list[str]:
        schemas = [media["schema"] for media in part.get("content", {}).values()]
        return ["bytes" if schema.get("format") == "binary" else _type(schema, linked=True) for schema in schemas]

    query = [f"`{one['name']}`" for one in operation.get("parameters", ()) if one["in"] == "query"]
    takes = ", ".join(body(operation.get("requestBody", {})) + query)
    key = operation["tags"][0].removesuffix(" key").replace("no", "none")
    return f"`{name}`", key, takes, "".join(body(operation["responses"]["200"])), operation.get("description", "")


def _reached(node: Any, schemas: dict[str, Schema], names: list[str]) -> list[str]:
    """The names of the schemas that `node` leads to, in the order in which a reader meets them."""
    if isinstance(node, dict) and "$ref" in node and _name(node) not in names:
        names.append(_name(node))
        node = schemas[_name(node)]
    for inner in node.values() if isinstance(node, dict) else node if isinstance(node, list | tuple) else ():
        _reached(inner, schemas, names)
    return names


def _body(name: str, schema: Schema, written: dict[str, Schema]) -> Iterator[str]:
    """One that only adds to an earlier one lists what it adds."""
    fields = schema["properties"]
    bases = (other for other, theirs in written.items() if len(theirs) > 3 and theirs.keys() <= fields.keys())
    base = next(bases, None)
    yield f"### {name}"
    yield schema.get("description", "")
    if base:
        yield f"As [{base}](#{base.lower()}), with:"
    yield _fields(schema, [key for key in fields if not base or fields[key] != written[base].get(key)], linked=True)


def _fields(schema: Schema, keys: Iterable[str], *, linked: bool) -> str:
    def row(key: str) -> Sequence[str]:
        field = schema["properties"][key]
        default = "" if field.get("default") is None else f"`{json.dumps(field['default'])}`"
        kind, required = _type(field, linked=linked), key in schema.get("required", ())
        if required and {"type": "null"} in field.get("anyOf", ()):
            kind += " or null"
        return f"`{key}`", kind, "required" if required else default, field.get("description", "")

    return _table(("Field", "Type", "Default", "Meaning"), map(row, keys))


def _type(schema: Schema, *, linked: bool) -> str:
    if "$ref" in schema:
        return f"[{_name(schema)}](#{_name(schema).lower()})" if linked else _name(schema).lower()
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    if isinstance(schema.get("type"), list):
        schema = {"anyOf": [{"type": kind} for kind in schema["type"]]}
    if "anyOf" in schema:
        kinds = " or ".join(_type(one, linked=linked) for one in schema["anyOf"] if one.get("type") != "null")
        return reduce(lambda text, pair: text.replace(*pair), _SHORTER.items(), kinds)
    inner = schema.get("items") or schema.get("additionalProperties")
    kind = _TYPES.get(schema.get("type", ""), schema.get("type", ""))
    if isinstance(inner, dict) and (held := _type(inner, linked=linked)):
        return f"{kind} of ({held})" if " or " in held else f"{kind} of {held}"
    return kind


def _name(reference: Schema) -> str:
    return reference["$ref"].rpartition("/")[2]


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    cells = [[" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *cells)) if cells else ""


if __name__ == "__main__":
    for file_name, text in pages().items():
        (FOLDER / file_name).write_text(text)
