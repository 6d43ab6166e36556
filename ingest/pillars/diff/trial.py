"""One run of production's code beside the pull request's, and what of its outcome is chance."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from pillars.compare.matching import Pair
from pillars.compare.profiles import Fingerprint, differing_columns
from pillars.compare.warehouse import Warehouse
from pillars.diff.sql import are_alike, uses_of_row_numbers
from pillars.history.writers.base import DatabaseError

Compare = Callable[[Sequence[str], Sequence[str]], Pair]  # two relations, without these columns
_ROW_NUMBER = re.compile(r"\brow_number\s*\(\s*\)", re.IGNORECASE)


@dataclass(frozen=True)
class Trial:
    queries: Sequence[str]
    pair: Pair
    restless: Sequence[str] = ()  # columns in which production's code differs from itself
    has_ties: bool = False  # whether only the choice among tied rows differs

    @property
    def is_untouched(self) -> bool:
        return are_alike(*self.queries)

    @property
    def agrees(self) -> bool:
        return self.pair.is_same or self.is_untouched


def run_trial(
    warehouse: Warehouse,
    compare: Compare,
    queries: Sequence[str],
    stored: Fingerprint | None = None,
) -> Trial:
    """`stored` is of production's table. Code that gives it again leaves nothing to chance."""
    trial = Trial(queries, pair := compare(queries, ()))
    if pair.has_same_rows or trial.is_untouched:
        return trial
    if _differ_only_in_ties(compare, queries):
        return Trial(queries, replace(pair, has_same_rows=True), has_ties=True)
    is_steady = stored and stored.equals(pair.prints[0])
    if is_steady or not (restless := differing_columns(warehouse, [pair.sides[0]] * 2)):
        return trial
    if restless == pair.sides[0].names:  # then even the count of its rows may be chance
        return Trial(queries, replace(pair, has_same_rows=True), restless)
    return Trial(queries, compare(queries, restless), restless)


def _differ_only_in_ties(compare: Compare, queries: Sequence[str]) -> bool:
    """Whether both use row numbers alike, and agree if tied rows get their first, or last."""
    old, new = map(uses_of_row_numbers, queries)
    try:
        return [] != old == new and all(
            compare([_ROW_NUMBER.sub(number, query) for query in queries], ()).has_same_rows
            for number in ("rank()", "count(*)")
        )
    except DatabaseError:
        return False
