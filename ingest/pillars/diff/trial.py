"""Runs production's code beside the pull request's, and tells a difference from chance."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pillars.compare.matching import Pair, compare
from pillars.compare.profiles import Fingerprint, differing_columns
from pillars.compare.warehouse import Warehouse
from pillars.diff.sql import are_alike, uses_of_row_numbers
from pillars.history.writers.base import DatabaseError

_ROW_NUMBER = re.compile(r"\brow_number\s*\(\s*\)", re.IGNORECASE)


@dataclass(frozen=True)
class Trial:
    pair: Pair
    is_untouched: bool = False  # whether both sides ran the same SQL
    restless: Sequence[str] = ()  # columns in which production's code differs from itself
    has_ties: bool = False  # whether only the choice among tied rows differs

    @property
    def agrees(self) -> bool:
        return self.pair.is_same or self.is_untouched


@dataclass
class Comparer:
    """Compares two forms of one model, but for what the user leaves out of it."""

    warehouse: Warehouse
    excluded: set[str]  # in lower case
    tolerance: float
    left_out: Sequence[str] = ()  # the excluded columns that the model has
    stored: Fingerprint | None = None  # of production's table

    def pair(self, relations: Sequence[str], without: Sequence[str] = ()) -> Pair:
        old, new = map(self.warehouse.rows_of, relations)
        self.left_out = sorted({n for n in old.names + new.names if n.lower() in self.excluded})
        old, new = (side.without(*self.left_out, *without) for side in (old, new))
        return compare(self.warehouse, old, new, self.tolerance)

    def trial(self, queries: Sequence[str]) -> Trial:
        trial = Trial(pair := self.pair(queries), are_alike(*queries))
        if pair.has_same_rows or trial.is_untouched:
            return trial
        if self._differ_only_in_ties(queries):
            return Trial(replace(pair, has_same_rows=True), has_ties=True)
        # Code that gives production's table again leaves nothing to chance.
        is_steady = self.stored and self.stored.equals(pair.prints[0])
        if is_steady or not (restless := differing_columns(self.warehouse, [pair.sides[0]] * 2)):
            return trial
        if restless == pair.sides[0].names:  # then even the count of its rows may be chance
            return Trial(replace(pair, has_same_rows=True), restless=restless)
        return Trial(self.pair(queries, restless), restless=restless)

    def _differ_only_in_ties(self, queries: Sequence[str]) -> bool:
        """Whether both use row numbers alike, and agree if tied rows get their first, or last."""
        old, new = map(uses_of_row_numbers, queries)
        try:
            return [] != old == new and all(
                self.pair([_ROW_NUMBER.sub(number, query) for query in queries]).has_same_rows
                for number in ("rank()", "count(*)")
            )
        except DatabaseError:
            return False
