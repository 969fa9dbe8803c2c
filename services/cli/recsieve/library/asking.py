"""The questions that a recommender in this process and a client of the service both answer."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, Literal, Protocol, TypedDict, TypeVar, Unpack

from pydantic_core import PydanticSerializationError, to_json

from recsieve_shared.errors import InputError
from recsieve_shared.schemas.lists import Page, Recalled, Verdict

Id = str | int
Question = Literal["recommend", "similar", "recall", "rank", "why-not"]
Answer = TypeVar("Answer")


class PandasFrame(Protocol):
    """Known by a method that only it has, since recsieve doesn't depend on pandas."""

    def iterrows(self) -> Any: ...


class VisitOptions(TypedDict, total=False):
    """The fields of a request, as docs/reference/http.md describes them."""

    recent_items: Iterable[Id] | None
    context: Mapping[str, Any] | None
    timestamp: datetime | str | float | None
    fields: Iterable[str] | None
    ranker: str | None
    explain: bool


class ListOptions(VisitOptions, total=False):
    exclude: Iterable[Id] | None
    exclude_seen: bool | None
    filter: Mapping[str, Any] | None
    cursor: str | None
    scenario: str | None


class Asking(ABC):
    """Each answer is the JSON of the endpoint of that name, as a typed dictionary."""

    def recommend(self, /, user_id: Id | None = None, n: int = 10, **options: Unpack[ListOptions]) -> Page:
        """The user's best items. A guest or a stranger gets a full list too."""
        return self._ask("recommend", Page, as_json({"user_id": user_id, "n": n, **options}))

    def similar(self, item_id: Id, n: int = 10, user_id: Id | None = None, **options: Unpack[ListOptions]) -> Page:
        """Items like this one. The user only says what to leave out."""
        return self._ask("similar", Page, as_json({"item_id": item_id, "n": n, "user_id": user_id, **options}))

    def recall(self, user_id: Id | None = None, n: int | None = None, **options: Unpack[ListOptions]) -> Recalled:
        """The candidates, before they are ranked."""
        return self._ask("recall", Recalled, as_json({"user_id": user_id, "n": n, **options}))

    def rank(self, user_id: Id | None, item_ids: Iterable[Id], **options: Unpack[VisitOptions]) -> Page:
        """The given items, sorted for the user."""
        return self._ask("rank", Page, as_json({"user_id": user_id, "item_ids": item_ids, **options}))

    def why_not(self, user_id: Id | None, item_id: Id, n: int = 10, **options: Unpack[ListOptions]) -> Verdict:
        """The stage that keeps the item out of the list that `recommend` gives for the same arguments."""
        return self._ask("why-not", Verdict, as_json({"user_id": user_id, "item_id": item_id, "n": n, **options}))

    @abstractmethod
    def _ask(self, question: Question, kind: type[Answer], body: bytes) -> Answer: ...


def as_json(body: object) -> bytes:
    """Takes times, sets, and numpy's, pandas' and polars' values too. NaN is a missing value."""
    try:
        return to_json(body, inf_nan_mode="null", fallback=_plain)
    except (PydanticSerializationError, TypeError) as error:
        raise InputError(f"the request can't be written as JSON: {error}") from error


def with_named_index(frame: Any) -> Any:
    """A pandas index that has a name counts as a column. It often holds the ids or the times."""
    return frame.reset_index() if set(frame.index.names) - {None, *frame.columns} else frame


def _plain(value: Any) -> Any:
    """By their methods, so that a client imports none of these libraries."""
    if hasattr(value, "to_dicts"):  # a polars frame
        return value.to_dicts()
    if hasattr(value, "iterrows"):  # a pandas frame, whose NaT and NA are missing values too
        frame = with_named_index(value)
        return frame.astype(object).where(frame.notna(), None).to_dict("records")
    if hasattr(value, "tolist"):
        return value.tolist()
    return dict(value) if isinstance(value, Mapping) else list(value)
