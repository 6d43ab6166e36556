"""What two builds differ by without any pull request: their build times, and the days they hold."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta, timezone

from pillars.compare.profiles import Fingerprint
from pillars.compare.warehouse import Column, Rows, Warehouse
from pillars.dbt.artifacts.values import moment
from pillars.text.names import likeness_to_event, role_of

CLOCK = re.compile(
    r"current_(timestamp|date)|localtimestamp|\b(now|today|getdate|\w+_timestamp)\(\)|sysdate"
    r"|run_started_at|invocation_id",
    re.IGNORECASE,
)
DATES = re.compile(r"\d{4}-\d\d-\d\d|interval\s+'?\d+|current_date", re.IGNORECASE)
_DAY = timedelta(days=1)  # also covers a build time that was written in any zone
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MOST_TIME_COLUMNS = 3


@dataclass(frozen=True)
class Window:
    """The stretch of a time column that both builds hold whole. Rows with no time are in it."""

    column: str
    first: datetime | None
    last: datetime | None
    has_edges: bool  # whether the first and the last themselves are in it

    def around(self, warehouse: Warehouse, rows: Rows) -> Rows:
        sql, equal = rows.column(self.column).sql, "=" if self.has_edges else ""
        bounds = [
            f"{sql} {operator}{equal} {warehouse.literal(bound)}"
            for operator, bound in ((">", self.first), ("<", self.last))
            if bound
        ]
        return rows.where(f"{sql} is null or {' and '.join(bounds)}")


@dataclass(frozen=True)
class Excuses:
    """The ways in which the sides may hold other days through no fault of the pull request."""

    starts_later: bool  # this target may build only recent days
    ends_later: bool  # production is older, and its inputs have grown since
    ends_earlier_from: datetime | None  # production is read live, and this is the build's time
    # Production's table, if it is no view. What it held already did not come after this build.
    stored: Fingerprint | None = None


def time_columns(table: str, rows: Rows, named: Sequence[str]) -> list[str]:
    """Those that tell when a row came about, the likeliest first."""

    def rank(name: str) -> tuple[bool, int, int]:
        role = ["event", "load", "update", None].index(role_of(name))
        return name.lower() not in named, role, -likeness_to_event(table, name)

    names = [column.name for column in rows.columns if column.is_time]
    return sorted((name for name in names if role_of(name) or name.lower() in named), key=rank)


def build_stamps(
    warehouse: Warehouse,
    sides: tuple[Rows, Rows],
    prints: tuple[Fingerprint, Fingerprint],
    built_at: datetime,
    code: str,
    is_incremental: bool,
) -> list[str]:
    """The columns that say when, or in which run, a row was built. `code` is production's."""
    if not CLOCK.search(code):
        return []
    old, new = (dict(side.spans) for side in prints)
    stamps = []
    if re.search("run_started_at|invocation_id", code):
        was, now = (_text_ends(warehouse, side) for side in sides)
        for name in was.keys() & now.keys():
            for spans, (least, most) in ((old, was[name]), (new, now[name])):
                if (first := moment(least)) and (last := moment(most)):
                    spans[name] = first, last
            is_one_run = len(set(now[name])) == 1 and was[name] != now[name]
            if is_one_run and all(map(_UUID.fullmatch, was[name] + now[name])):
                stamps += [name] if "invocation_id" in code else []
    for name in old.keys() & new.keys():
        (old_first, old_last), (first, last) = old[name], new[name]
        is_apart = old_last < first or last < old_first
        is_brief = is_incremental or old_last - old_first < _DAY
        if is_apart and is_brief and built_at - 2 * _DAY < first <= last < _now() + _DAY:
            stamps.append(name)
    return [column.name for column in sides[1].columns if column.name in stamps]


def windows(
    columns: Sequence[str], old: Fingerprint, new: Fingerprint, excuses: Excuses
) -> Iterator[Window]:
    """Those worth trying. Of daily totals, the day on which a build ran or began is incomplete."""
    for name in [name for name in columns if name in old.spans and name in new.spans][
        :_MOST_TIME_COLUMNS
    ]:
        (old_first, old_last), (new_first, new_last) = old.spans[name], new.spans[name]
        is_daily = {bound.time() for bound in (*old.spans[name], *new.spans[name])} == {time()}
        first = new_first if excuses.starts_later and new_first - old_first > _DAY else None
        last = None
        if excuses.ends_later and new_last >= old_last:
            last = old_last
        elif excuses.ends_earlier_from and old_last > new_last > excuses.ends_earlier_from - _DAY:
            held = excuses.stored.spans.get(name) if excuses.stored else None
            last = None if held and new_last < held[1] else new_last
        edged_last = last if old_last != new_last else None
        if first or edged_last:
            yield Window(name, first, edged_last, has_edges=True)
        if is_daily and (first or last):
            yield Window(name, first, last, has_edges=False)


def _text_ends(warehouse: Warehouse, rows: Rows) -> dict[str, tuple[str, str]]:
    texts: list[Column] = [column for column in rows.columns if column.kind in ("text", "other")]
    measures = {(c.name, end): f"{end}({c.sql})" for c in texts for end in ("min", "max")}
    ends = warehouse.measure(rows, measures)
    return {c.name: (ends[c.name, "min"] or "", ends[c.name, "max"] or "") for c in texts}


def _now() -> datetime:
    return datetime.now(timezone.utc).replace(tzinfo=None)
