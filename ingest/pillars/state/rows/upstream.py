"""What is wrong above each asset."""

from collections.abc import Iterable
from functools import lru_cache

from pillars.dbt.artifacts.graph import reachable
from pillars.state.engine import Engine
from pillars.state.model import Fault
from pillars.text.words import at_most

_MOST_NAMED = 50


class Upstream:
    """A table is in doubt below a severe fault, and while it holds an input's bad rows."""

    def __init__(self, engine: Engine) -> None:
        self._engine, lineage = engine, engine.evidence.lineage
        self._titles: dict[str, frozenset[str]] = {}
        own = {key: self._titles_of(self._known(key)) for key in engine.faults}
        severe = [key for key in engine.faults if any(f.is_severe for f in self._known(key))]
        self._below_severe = lineage.below(severe)
        for asset_id in lineage.in_order(lineage.below(own)):
            parents = lineage.parents[asset_id]
            above = {
                known.get(key, frozenset()) for key in parents for known in (own, self._titles)
            }
            self._titles[asset_id] = frozenset().union(*above)

    def is_in_doubt(self, asset_id: str) -> bool:
        return asset_id in self._below_severe or self._engine.holdings.holds_any(asset_id)

    def incidents(self, asset_id: str) -> str | None:
        return _listing(self._titles.get(asset_id, frozenset()))

    def take_deadline(self, asset_ids: Iterable[str]) -> set[str]:
        """Returns the assets that these are the first to put in doubt."""
        children, doubted = self._engine.evidence.lineage.children, set()
        for asset_id in asset_ids:
            if titles := self._titles_of(one for one in self._known(asset_id) if one.is_severe):
                below = reachable(children, [asset_id], lambda key: key not in self._below_severe)
                for key in below - self._below_severe:
                    self._titles[key] = self._titles.get(key, frozenset()) | titles
                    self._below_severe.add(key)
                    doubted.add(key)
        return doubted

    def _known(self, asset_id: str) -> list[Fault]:
        """Without a pipeline's silence that is yet to come, which the views judge from the log."""
        faults, until = self._engine.faults.get(asset_id, ()), self._engine.blame.logged_until
        return [fault for fault in faults if fault.since < until or not fault.is_from_log]

    def _titles_of(self, faults: Iterable[Fault]) -> frozenset[str]:
        return frozenset(self._engine.incidents.of(fault).title for fault in faults)


@lru_cache(maxsize=256)
def _listing(titles: frozenset[str]) -> str | None:
    return at_most(sorted(titles), _MOST_NAMED) or None
