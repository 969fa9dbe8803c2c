"""`recsieve loadtest`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from recsieve.commands.service_options import LOCAL_URL, Url
from recsieve.terminal import console, print_table
from recsieve_shared.errors import InputError
from recsieve_shared.files import check_writable, replacing

if TYPE_CHECKING:
    from recsieve.loadtest.record import Record


def loadtest(
    url: Url = LOCAL_URL,
    rate: Annotated[float, typer.Option(help="Requests a second, whatever the answers do.")] = 300,
    duration: Annotated[float, typer.Option(help="Seconds of sending.")] = 20,
    budget: Annotated[
        list[str] | None, typer.Option(metavar="[STAGE:]pN=TIME", help="Such as p99=20ms or rank:p50=1ms. Repeatable.")
    ] = None,
    search: Annotated[bool, typer.Option("--search", help="From --rate, find the highest rate that holds.")] = False,
    guests: Annotated[float, typer.Option(help="The share of lists that have no user.")] = 0.1,
    filters: Annotated[float, typer.Option(help="The share of lists that are filtered by a tag.")] = 0,
    writes: Annotated[float, typer.Option(help="The share of requests that send an event. These are stored.")] = 0,
    body: Annotated[
        list[str] | None, typer.Option(metavar="JSON", help='Fields for each list: {"n": 20}. Several share the lists.')
    ] = None,
    timeout: Annotated[float, typer.Option(help="Seconds after which a request has failed.")] = 5,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="An HTML report to write.")] = None,
    json_output: Annotated[Path | None, typer.Option("--json", help="A JSON file of the figures to write.")] = None,
    state: Annotated[Path | None, typer.Option(help="The service's state folder, for keys that aren't set.")] = None,
) -> None:
    """Load a running service at a fixed rate. Exits 1 if a budget is missed or a request fails."""
    from recsieve.loadtest.budgets import Budget
    from recsieve.loadtest.plan import Plan, carry_out
    from recsieve.loadtest.traffic import Mix, Traffic

    plan = Plan(rate, duration, timeout, [Budget.read(text) for text in budget or ()], search)
    mix = Mix(guests, filters, writes, [_fields(text) for text in body or ()])
    for path in filter(None, (output, json_output)):
        check_writable(path)
    if output and json_output and output.resolve() == json_output.resolve():
        raise InputError(f"{output}: is named for both the report and the JSON; name two files")

    result = carry_out(plan, Traffic.scout(url, *_keys(state), mix), _print_progress)
    if sys.stderr.isatty():
        print(file=sys.stderr)
    for table in result.tables():
        print_table(*table)
    console.print("", *result.remarks(), result.verdict(), sep="\n")
    if json_output:
        with replacing(json_output) as file:
            file.write(result.model_dump_json(indent=2).encode())
    if output:
        from recsieve.loadtest.report import report

        with replacing(output) as file:
            file.write(report(result).encode(errors="replace"))
    raise typer.Exit(0 if result.passed else 1)


def _fields(text: str) -> dict[str, Any]:
    import orjson

    try:
        fields = orjson.loads(text)
    except orjson.JSONDecodeError:
        fields = None
    if not isinstance(fields, dict):
        raise InputError(f'--body {text}: should be one JSON object of a request\'s fields, such as {{"n": 20}}')
    return fields


def _keys(state: Path | None) -> tuple[str | None, str | None]:
    from recsieve_shared.keys import find_key
    from recsieve_shared.settings import load_settings

    settings = load_settings(state=state)
    keys = find_key(settings, "api"), find_key(settings, "admin")
    if not any(keys):
        raise InputError(f"there is no key in {settings.state}; set RECSIEVE_ADMIN_KEY, or name a --state folder")
    return keys


def _print_progress(record: "Record", due: int) -> None:
    """A bare line, since drawing a bar would hold up the requests."""
    from recsieve.loadtest.summary import percentile

    last_second = slice(max(due - int(record.rate) - 1, 0), due)
    delays = record.delays[last_second][record.timed[last_second]]
    times = f"p50 {percentile(delays, 50):.2f} ms, max {delays.max():.2f} ms" if len(delays) else "no answers"
    counts = f"{due - record.settled:,} waiting, {record.failures.total():,} failed"
    line = f"{record.rate:,g}/s {due / len(record):4.0%}  {times}; {counts}"
    print(f"{line:79}" if sys.stderr.isatty() else line, end="\r" if sys.stderr.isatty() else "\n", file=sys.stderr)
