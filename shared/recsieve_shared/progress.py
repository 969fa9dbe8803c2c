"""How long work tells whoever started it where it is."""

from collections.abc import Callable

Progress = Callable[[str, float], None]  # a step's name, and the share of it that is done


def silent(step: str, done: float) -> None:
    """Report to no one."""
