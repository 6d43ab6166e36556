"""Finds the parent whose rows or sums a model carries on, for `reconciles`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from math import isclose

from pillars.history.writers.base import DatabaseError
from pillars.suggest.assets import Asset
from pillars.suggest.rhythm import start_of
from pillars.suggest.survey import PLAIN_NAME, Timeline, time_candidates
from pillars.suggest.tables import Column, Table
from pillars.text import names

_COMPARED = {"day": 14, "week": 56, "month": 120}  # days
_MOST_TIMES = 3
_MOST_MEASURES = 30
_MOST_SUMS = 3
_SAME = 0.02  # two totals this close are of one thing; a zone or a bad day moves them a little
_LEAST_KEPT = 0.5  # a table with fewer of a parent's rows is about something else


@dataclass(frozen=True)
class MainParent:
    asset: Asset
    time: str  # its column
    kept: float  # the model's rows over the parent's
    sums: dict[str, str]  # the model's columns, each with the parent's

    @property
    def keeps_rows(self) -> bool:
        return isclose(self.kept, 1, rel_tol=_SAME)


def main_parent(
    asset: Asset, line: Timeline, parents: Sequence[Asset], table_of: Callable[[Asset], Table]
) -> MainParent | None:
    """By the totals of the last whole periods, up to the model's newest."""
    rhythm = line.rhythm
    period = rhythm.period or "day"
    end = start_of(period, rhythm.calendar.day_of(rhythm.newest))
    days = start_of(period, end - timedelta(_COMPARED[period])), end
    table = table_of(asset)
    rows, sums = table.totals(line.column, line.form, _measures(asset, table), *days)
    found = []
    for parent in parents if rows else ():
        with suppress(DatabaseError):  # its own plan says that it cannot be read
            other = table_of(parent)
            times = _times(parent, other, line.column.name)
            for time, form in other.first_rows(times, []).forms.items():
                their_rows, theirs = other.totals(time, form, _measures(parent, other), *days)
                if their_rows:
                    kept = rows / their_rows
                    pairs = dict(list(_pairs(sums, theirs, kept))[:_MOST_SUMS])
                    found.append(MainParent(parent, time.name, kept, pairs))
    best = max(found, key=lambda match: _likeness(match, line.column.name), default=None)
    if best and (asset.materialized == "incremental" or best.sums or _has_most_rows(best.kept)):
        return best
    return None


def _has_most_rows(kept: float) -> bool:
    return _LEAST_KEPT <= kept <= 1 + _SAME


def _likeness(match: MainParent, time: str) -> tuple[bool, int, bool, float]:
    is_namesake = match.time.lower() == time.lower()
    return match.keeps_rows, len(match.sums), is_namesake, -abs(match.kept - 1)


def _times(parent: Asset, table: Table, name: str) -> list[Column]:
    """The column of that name, or else those that it may have been made from."""
    columns = table.columns()
    namesakes = [column for column in columns if column.name.lower() == name.lower()]
    others = [each.column for each in time_candidates(parent, table, columns)]
    return namesakes or others[:_MOST_TIMES]


def _measures(asset: Asset, table: Table) -> list[Column]:
    return [
        column
        for column in table.columns()
        if column.is_number
        and column.name.lower() not in asset.private_columns
        and PLAIN_NAME.fullmatch(column.name)
        and not (names.sounds_like_key(column.name) or names.sounds_like_time(column.name))
    ][:_MOST_MEASURES]


def _pairs(
    ours: dict[str, float], theirs: dict[str, float], kept: float
) -> Iterator[tuple[str, str]]:
    """Columns with the same total, and under a filter those with the same name. Money first."""
    is_filtered = _LEAST_KEPT <= kept < 1 - _SAME
    for name in sorted(ours, key=lambda name: not names.sounds_like_amount(name)):
        alike = [other for other in theirs if isclose(theirs[other], ours[name], rel_tol=_SAME)]
        if name in alike or (is_filtered and name in theirs):
            yield name, name
        elif alike and not is_filtered and names.sounds_like_amount(name):
            yield name, min(alike, key=lambda other: abs(theirs[other] - ours[name]))
