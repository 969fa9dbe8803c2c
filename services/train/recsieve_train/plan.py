"""What training decides once, and fits anew at every cut."""

from collections.abc import Iterable
from dataclasses import dataclass

from recsieve_recall.features import Features
from recsieve_recall.funnel import Funnel
from recsieve_recall.merge import Quota
from recsieve_recall.past import Past
from recsieve_recall.routes import ROUTES
from recsieve_recall.routes.route import Route, Unfed


@dataclass(frozen=True)
class Plan:
    quotas: dict[str, Quota]
    candidates: int
    numbers: tuple[str, ...] | None = None  # the item numbers that the ranker reads; by default, all

    @property
    def routes(self) -> list[str]:
        return [name for name in ROUTES if name == "popular" or name in self.quotas]

    def funnel(self, past: Past, fitted: dict[str, Route] | None = None) -> Funnel:
        """Raises Unfed if this past can't feed one of the routes. Those in `fitted` are used as they are."""
        routes = {name: (fitted or {}).get(name) or ROUTES[name].fit(past) for name in self.routes}
        return Funnel(
            clock=past.clock,
            last_time=float(past.clock.times[-1]) if past.clock.ticks else None,
            rules=past.rules,
            catalogue=past.catalogue,
            people=past.people,
            traits=past.traits,
            context=past.context,
            routes=routes,
            quotas=self.quotas,
            candidates=self.candidates,
            features=Features.fit(past, self.routes, self.numbers),
        )


def fit_routes(past: Past, names: Iterable[str]) -> tuple[dict[str, Route], dict[str, str]]:
    """The routes that this past can feed, and what each of the others needs."""
    fitted, unfed = {}, {}
    for name in names:
        try:
            fitted[name] = ROUTES[name].fit(past)
        except Unfed as need:
            unfed[name] = str(need)
    return fitted, unfed
