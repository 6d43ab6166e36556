"""Finds how a model follows a parent, for `reconciles`, by comparing their recent periods."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from math import isclose

from pillars.suggest.assets import Asset
from pillars.suggest.rhythm import start_of
from pillars.suggest.tables import Column, Table
from pillars.suggest.times import Timeline, Times
from pillars.text import names

_COMPARED_DAYS = {"day": 14, "week": 56, "month": 120}
_MOST_MEASURES = 30
_MOST_COUNTED = 50
_MOST_LEARNED_SUMS = 2  # each is another chance of a false alarm, which an exact one is not
_SAME = 0.005
_MATCHING_SHARE = 0.8  # of periods; the others may have had a fault
_LEAST_KEPT = 0.5  # a table with fewer of a parent's rows is about something else
_ROWS = ""  # among the names of sums


@dataclass(frozen=True)
class Side:
    asset: Asset
    table: Table
    times: Times


@dataclass
class Tie:
    parent: Side
    time: str  # the parent's column
    kept: float = 1  # the model's rows over the parent's, where it filters them
    keeps_rows: bool = False
    sums: dict[str, str] = field(default_factory=dict)  # the model's columns, and the parent's
    has_equal_sums: bool = False
    filled: list[str] = field(default_factory=list)  # columns that are as often null in both
    count: str | None = None  # the column in which a summary counts its parent's rows

    @property
    def is_exact(self) -> bool:
        return self.keeps_rows or self.has_equal_sums or bool(self.count)


@dataclass
class _Totals:
    by_name: dict[str, Counter[date]]  # each period's
    sizes: set[str]  # the columns that hold fractions or negative numbers, and so name nothing
    filled: dict[str, Counter[date]]  # each period's rows in which a column is not null


def best_tie(model: Side, line: Timeline, parents: Sequence[Side], summed: set[str]) -> Tie | None:
    """Like is compared with like: never when rows happened with when they were loaded.

    `summed` has the names of the columns that the project's own SQL adds up.
    """
    ours = _totals(model, line, line)
    ties = []
    for parent in parents if ours.by_name else ():
        for other in parent.times.lines:
            is_namesake = other.name.lower() == line.name.lower()
            if not is_namesake and other.role != line.role:
                continue
            theirs = _totals(parent, other, line)
            tie = _tie(model.asset, Tie(parent, other.name), ours, theirs, summed)
            is_likely = is_namesake or other == parent.times.periods
            if tie and (tie.is_exact or is_likely):
                likeness = len(tie.sums), is_namesake, is_likely, -abs(tie.kept - 1)
                ties.append((tie.is_exact, tie.keeps_rows, likeness, tie))
    return max(ties, key=lambda ranked: ranked[:-1])[-1] if ties else None


def _tie(model: Asset, tie: Tie, ours: _Totals, theirs: _Totals, summed: set[str]) -> Tie | None:
    if not theirs.by_name:
        return None
    twins = {}
    for name, totals in ours.by_name.items():
        alike = [other for other, their in theirs.by_name.items() if _match(totals, their)]
        if alike:
            twins[name] = name if name in alike else alike[0]
    tie.keeps_rows = twins.pop(_ROWS, None) == _ROWS
    # A copied column of whole numbers may name things, as a flight's number does.
    amounts = [
        name
        for name in ours.by_name
        if name in ours.sizes or summed & {name.lower(), twins.get(name, name).lower()}
    ]
    tie.sums = {
        n: twin for n, twin in twins.items() if twin and (n in amounts or not tie.keeps_rows)
    }
    tie.has_equal_sums = bool(tie.sums)
    if tie.keeps_rows:
        shared = [name for name in ours.filled if name in theirs.filled and name not in tie.sums]
        tie.filled = [name for name in shared if _match(ours.filled[name], theirs.filled[name])]
    else:
        tie.count = next((name for name in twins if twins[name] == _ROWS), None)
    if tie.is_exact:
        return tie
    # It filters its parent. A summary's rows follow its groups, and not its parent's rows.
    tie.kept = ours.by_name[_ROWS].total() / theirs.by_name[_ROWS].total()
    is_most = _LEAST_KEPT <= tie.kept <= 1.02
    tie.sums = dict(
        [(name, name) for name in amounts if name in theirs.by_name][:_MOST_LEARNED_SUMS]
    )
    is_followed = is_most or model.materialized == "incremental"
    return tie if is_followed and not model.is_summary else None


def _match(ours: Counter[date], theirs: Counter[date]) -> bool:
    periods = [period for period in ours.keys() | theirs.keys() if ours[period] or theirs[period]]
    same = sum(isclose(ours[period], theirs[period], rel_tol=_SAME) for period in periods)
    return same >= max(2, _MATCHING_SHARE * len(periods))


def _totals(side: Side, line: Timeline, of_model: Timeline) -> _Totals:
    """Of the model's last whole periods."""
    calendar, period = side.table.calendar, of_model.rhythm.period or "day"
    end = start_of(period, calendar.day_of(of_model.rhythm.newest))
    start = start_of(period, date.fromordinal(end.toordinal() - _COMPARED_DAYS[period]))
    measures = [
        column
        for column in side.table.columns
        if column.is_number
        and column.is_plain
        and not (names.sounds_like_key(column.name) or side.asset.privacy.is_marked(column.name))
    ][:_MOST_MEASURES]
    counted = {
        Column(f"count({c.name})", f"case when {c.sql} is not null then 1 end", "integer"): c.name
        for c in side.table.columns[:_MOST_COUNTED]
        if c.is_plain and c.name != line.name
    }
    totals = _Totals(defaultdict(Counter), set(), defaultdict(Counter))
    days = (calendar.today - start).days + 1
    for stretch in side.table.activity(line.time, days, [*measures, *counted])[0]:
        if start <= (day := calendar.day_of(stretch.first)) < end:
            for count, name in counted.items():
                totals.filled[name].update({start_of(period, day): stretch.sums.pop(count.name)})
            for name, total in {_ROWS: stretch.rows, **stretch.sums}.items():
                totals.by_name[name].update({start_of(period, day): total})
                totals.sizes.update([name] * bool(total % 1 or total < 0))
    return totals
