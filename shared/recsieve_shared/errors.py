"""The error that users are meant to read."""

import json

from pydantic import ValidationError


class InputError(Exception):
    """A file, setting or request can't be used. The message says what was wrong, where, and what to do."""


def first_cause(error: ValidationError) -> str:
    """The first field that failed validation, and why."""
    # `error.errors()` would build a dict for every cause, and there may be one for each field of a huge body.
    causes = error.json(include_url=False, include_context=False, include_input=False)
    cause, _ = json.JSONDecoder().raw_decode(causes, len("["))
    return f"{'.'.join(map(str, cause['loc']))}: {cause['msg']}".removeprefix(": ")
