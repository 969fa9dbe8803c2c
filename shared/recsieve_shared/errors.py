"""The error that users are meant to read."""

from pydantic import ValidationError


class InputError(Exception):
    """A file, setting or request can't be used. The message says what was wrong, where, and what to do."""


def first_cause(error: ValidationError) -> str:
    """The first field that failed validation, and why."""
    cause = error.errors(include_url=False, include_input=False)[0]
    return f"{'.'.join(map(str, cause['loc']))}: {cause['msg']}".removeprefix(": ")
