"""Reasons and effects as sentences."""

from recsieve_shared.schemas.reasons import Cause, Effect, Reason

_KINDS = {
    "item": "the user took {}",
    "tag": "the user likes what is tagged {}",
    "friend": "{} took it",
    "attribute": "it is popular with users of the same {}",
    "context": "it is popular for this {}",
}
_SOURCES = {"attribute": "The item's numeric attributes", "bursts": "What people are taking right now"}


def reason(route: str, place: int, because: list[Cause]) -> Reason:
    clauses = []
    for kind, clause in _KINDS.items():
        if names := dict.fromkeys(_name(cause) for cause in because if cause["kind"] == kind):
            clauses.append(clause.format(_listed(list(names))))
    why = f", because {', and '.join(clauses)}" if clauses else ""
    return Reason(route=route, place=place, because=because, text=f"The {route} route put it {ordinal(place)}{why}.")


def effect(cause: str, change: float) -> Effect:
    source = _SOURCES.get(cause, f"The {cause} route's evidence")
    return Effect(cause=cause, change=change, text=f"{source} {_moved(change)} its score by {abs(change):.2g}.")


def boost(score: float, factor: float) -> Effect:
    text = f"A boost in the scenario {_moved(factor - 1)} it: the page is ordered by {factor:.3g} times its score."
    return Effect(cause="boost", change=score * (factor - 1), text=text)


def pin(position: int) -> Effect:
    return Effect(cause="pin", change=0.0, text=f"The scenario pins it to position {position}.")


def ordinal(number: int) -> str:
    ending = "th" if 11 <= number % 100 <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number:,}{ending}"


def _name(cause: Cause) -> str:
    match cause["kind"], cause["value"]:
        case "friend", None:
            return "a friend"
        case "friend", friend:
            return f"the friend {friend}"
        case "item", None:
            return "an item that has since been deleted"
        case "item" | "tag", value:
            return f"“{cause.get('title', value)}”"
    return str(cause["value"])


def _listed(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]


def _moved(change: float) -> str:
    return "raised" if change > 0 else "lowered"
