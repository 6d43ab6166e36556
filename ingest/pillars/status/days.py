"""Which days of each table can be used, from its bad periods and from how up to date it is."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from enum import Enum
from typing import NamedTuple

from pillars.dbt.artifacts.graph import reachable, reversed_edges
from pillars.status.assets import Row, items
from pillars.text.words import and_joined

DAY = timedelta(days=1)
_MOST_RANGES = 3
_MOST_REASONS = 3
_VERDICTS = {"pass", "warn", "fail", "accepted"}
_DOUBTFUL = {"error", "outdated", "expired"}
# What a table has, for each symptom. `{}` is the column that the symptom names.
_SYMPTOMS = {
    "no_rows": "missing rows",
    "too_few_rows": "too few rows",
    "too_many_rows": "too many rows",
    "late_rows": "rows that arrived late",
    "changed_past": "past figures that changed",
    "nulls": "missing values in {}",
    "empty": "missing values in {}",
    "distribution": "an unexpected mix of values in {}",
    "sum": "an unexpected total of {}",
}


class Mark(str, Enum):
    """What can be said of a day, the worst first."""

    WRONG = "wrong"
    ABSENT = "not there yet"
    UNUSUAL = "unusual"
    UNKNOWN = "cannot tell"
    GOOD = "good"

    @property
    def rank(self) -> int:
        return list(Mark).index(self)


@dataclass(frozen=True)
class Span:
    """Days of which the same can be said. Without dates it stands for every day."""

    mark: Mark
    first: date | None = None
    last: date | None = None
    reason: str | None = None  # a clause, such as "it has too few rows"
    lack: str | None = None  # of days that are overdue: "missing", "incomplete" or the like

    def days(self) -> list[date]:
        return _from_to(self.first, self.last) if self.first and self.last else []

    @property
    def is_fault(self) -> bool:
        return self.mark in (Mark.WRONG, Mark.UNUSUAL) or bool(self.lack)


@dataclass(frozen=True)
class Calendar:
    """Names days as the project's people do. Its arguments are in UTC, as history is."""

    now: datetime
    zone: tzinfo = timezone.utc

    @property
    def today(self) -> date:
        return self.local(self.now).date()

    def local(self, moment: datetime) -> datetime:
        return moment.replace(tzinfo=timezone.utc).astimezone(self.zone)

    def midnight(self, day: date) -> datetime:
        return (
            datetime.combine(day, time(), self.zone).astimezone(timezone.utc).replace(tzinfo=None)
        )

    def days_of(self, start: datetime, end: datetime) -> list[date]:
        # A check may count days in a zone of its own. The date is then that of its afternoon.
        is_whole_days = end - start >= timedelta(hours=23)
        shift = timedelta(hours=13 if is_whole_days else 0)
        first = self.local(start + shift).date()
        last = self.local(end + shift - (DAY if is_whole_days else timedelta.resolution)).date()
        return _from_to(first, max(first, last))

    def name(self, day: date) -> str:
        year = f" {day.year}" if abs((self.today - day).days) > 300 else ""
        return f"{day.day} {day:%B}{year}"

    def name_moment(self, moment: datetime) -> str:
        local = self.local(moment)
        if local.time() == time():  # a row with only a date counts until the end of that day
            return self.name(local.date() - DAY)
        return f"{self.name(local.date())} at {local:%H:%M %Z}"

    def name_days(self, days: Iterable[date]) -> str:
        """Such as `3 March and 7 March to 9 March`."""
        ranges = _ranges(days)
        if len(ranges) > _MOST_RANGES:
            count = sum((last - first).days + 1 for first, last in ranges)
            return f"{count} days between {self.name(ranges[0][0])} and {self.name(ranges[-1][1])}"
        names = []
        for first, last in ranges:
            ends = list(dict.fromkeys([self.name(first), self.name(last)]))
            names += ends if last - first <= DAY else [" to ".join(ends)]
        return and_joined(names)


class _Stop(NamedTuple):
    """Since when a table has lacked the data that it should have got."""

    since: datetime
    asset_name: str
    words: str  # "has had no new rows"
    is_whole: bool = True  # and not only some of its partitions


class Days:
    """Built from rows of pillars_asset_status, pillars_checks and pillars_bad_periods.

    A check that is late may also have its `partition_by`, and its table's `last_full_period`.
    """

    def __init__(
        self,
        status: Sequence[Row],
        checks: Sequence[Row],
        bad_periods: Sequence[Row],
        calendar: Calendar,
    ) -> None:
        self.calendar = calendar
        self.assets = {row["asset_id"]: row for row in status}
        self._bad_periods = _by_asset(bad_periods)
        self._checks = _by_asset(checks)
        self._origins: dict[str, list[Row]] = {}  # for each incident, the rows where it began
        for row in bad_periods:
            if not row["is_inherited"]:
                self._origins.setdefault(row["incident_id"], []).append(row)
        self._stops = {key: stop for key, row in self.assets.items() if (stop := self._stop(row))}
        self._stops_upstream = self._earliest_stops_upstream()

    def of(self, asset_id: str) -> list[Span]:
        """Worst first. The first span that holds a day speaks for it, and one holds every day."""
        asset = self.assets[asset_id]
        spans = self._bad_spans(self._bad_periods[asset_id])
        spans += self._absent_spans(asset, spans)
        spans.append(self._other_days(asset, any(span.is_fault for span in spans)))
        spans.sort(key=lambda span: span.mark.rank)
        return spans[: [span.first for span in spans].index(None) + 1]

    def data_until(self, asset: Row) -> datetime | None:
        """The time of its newest row, or else of the build after which it can have none."""
        checks = [c for c in self._checks[asset["asset_id"]] if c["status"] in _VERDICTS]
        newest = [check["max_event_time"] for check in checks if check["max_event_time"]]
        is_built = _is_stored(asset) and asset["resource_type"] != "seed"
        return max(newest, default=asset["last_successful_run_at"] if is_built else None)

    def _bad_spans(self, rows: Sequence[Row]) -> list[Span]:
        rows = sorted(rows, key=lambda row: (row["grade"] != "wrong", row["is_inherited"]))
        worst = {day: row for row in reversed(rows) for day in self._days_of(row)}
        reasons = {day: self._reason(row) for day, row in worst.items()}
        if len(set(reasons.values())) > _MOST_REASONS:
            reasons = dict.fromkeys(reasons, "it has several faults")
        alike = defaultdict(list)
        for day in sorted(worst):
            alike[Mark(worst[day]["grade"]), reasons[day]].append(day)
        spans = [
            Span(mark, first, last, reason)
            for (mark, reason), days in alike.items()
            for first, last in _ranges(days)
        ]
        whole = [row for row in rows if not row["period_start"]]
        return spans + [Span(Mark(row["grade"]), reason=self._reason(row)) for row in whole[:1]]

    def _days_of(self, row: Row) -> list[date]:
        start, end = row["period_start"], row["period_end"]
        return self.calendar.days_of(start, end) if start else []

    def _reason(self, row: Row) -> str:
        if not row["is_inherited"]:
            return f"it has {_fault(row)}"
        origins = self._origins.get(row["incident_id"])
        if not origins:  # it has been mended since, or was only late
            return "it was built from a table that had a fault"
        origin = next((o for o in origins if o["period_start"] == row["period_start"]), origins[0])
        days = [] if row["period_start"] else [day for o in origins for day in self._days_of(o)]
        when = f" on {self.calendar.name_days(days)}" if days else ""
        return f"it was built from {origin['asset_name']}, which had {_fault(origin)}{when}"

    def _stop(self, asset: Row) -> _Stop | None:
        stops = [
            self._stop_of_rows(check, asset["asset_name"])
            for check in self._checks[asset["asset_id"]]
            if is_late(check)
        ]
        health, built_at = asset["pipeline_health"], asset["last_successful_run_at"]
        has_missed_a_run = health in ("failed", "skipped") and asset["last_run_at"] != built_at
        if built_at and _is_stored(asset) and (health == "overdue" or has_missed_a_run):
            stops.append(_Stop(built_at, asset["asset_name"], "has not been updated"))
        return min(stops, default=None)

    def _stop_of_rows(self, check: Row, name: str) -> _Stop:
        since, due = check["max_event_time"], check["expected_by"]
        if check.get("partition_by"):
            return _Stop(since, name, "has had no new rows in some partitions", is_whole=False)
        # Its last day is whole if no more rows were due on it, and it has as many as expected.
        day = self.calendar.local(since).date()
        start, end = self.calendar.midnight(day), self.calendar.midnight(day + DAY)
        is_complete = check.get("last_full_period") == start < since and due and due >= end
        return _Stop(end if is_complete else since, name, "has had no new rows")

    def _earliest_stops_upstream(self) -> dict[str, _Stop]:
        inputs = {
            key: items(row["parent_ids"]) + items(row["loaded_by"])
            for key, row in self.assets.items()
        }
        readers = reversed_edges(inputs)
        found: dict[str, _Stop] = {}
        for key, stop in sorted(self._stops.items(), key=lambda pair: pair[1]):
            below = reachable(readers, [key], lambda reader: reader not in found)
            found.update(dict.fromkeys(below - found.keys(), stop))
        return found

    def _absent_spans(self, asset: Row, bad: Sequence[Span]) -> Iterator[Span]:
        calendar, last = self.calendar, self.calendar.today
        own = self._stops.get(asset["asset_id"])
        if own and (start := calendar.local(own.since)).date() <= last:
            first = start.date()
            is_partial = start.time() != time()
            if is_partial and first < last and any(_is_wrong_on(first, span) for span in bad):
                first, is_partial = first + DAY, False
            partly = "incomplete" if first == last else "missing or incomplete"
            reason = f"the table {own.words} since {calendar.name_moment(own.since)}"
            lack = partly if is_partial or not own.is_whole else "missing"
            yield Span(Mark.ABSENT, first, last, reason, lack)
            last = start.date() - DAY
        elif until := self.data_until(asset):
            first = calendar.local(until - timedelta.resolution).date() + DAY
            if first <= last:
                yield Span(Mark.ABSENT, first, last)
        above = self._stops_upstream.get(asset["asset_id"])
        if above and asset["data_contract_status"] != "certified":
            first, since = calendar.local(above.since).date(), calendar.name_moment(above.since)
            reason = f"it is built from {above.asset_name}, which {above.words} since {since}"
            if first <= last:
                yield Span(Mark.ABSENT, first, last, reason, "possibly incomplete")

    def _other_days(self, asset: Row, has_faults: bool) -> Span:
        """They are good only on evidence, and only if the faults explain the table's state."""
        contract = asset["data_contract_status"]
        checks = self._checks[asset["asset_id"]]
        statuses = {check["status"] for check in checks}
        has_verdict = any(_has_judged(check, asset) for check in checks)
        if contract == "certified":
            return Span(Mark.GOOD)
        if asset["data_quality_status"] == "failed" and not self._bad_periods[asset["asset_id"]]:
            return Span(Mark.WRONG, reason="one of its checks fails")
        if contract == "blocked" and not has_faults:
            return Span(Mark.WRONG, reason="its last update failed")
        if not statuses:
            return Span(Mark.UNKNOWN, reason="nothing checks it")
        if contract == "unknown" or statuses & _DOUBTFUL or not has_verdict:
            return Span(Mark.UNKNOWN, reason="no check has confirmed its present data")
        if not has_faults and asset["pipeline_health"] != "degraded":
            return Span(Mark.UNKNOWN, reason="there is a warning about it or its inputs")
        return Span(Mark.GOOD)


def is_late(check: Row) -> bool:
    """Whether it finds the table's newest row too old."""
    return bool(check["max_event_time"]) and check["status"] in ("warn", "fail")


def _fault(row: Row) -> str:
    kind, _, column = (row["symptom"] or "").partition(":")
    otherwise = "unexpected values in {}" if column else "rows that fail a check"
    return _SYMPTOMS.get(kind, otherwise).format(column or "a column")


def _by_asset(rows: Sequence[Row]) -> defaultdict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row["asset_id"]].append(row)
    return groups


def _from_to(first: date, last: date) -> list[date]:
    return [first + step * DAY for step in range((last - first).days + 1)]


def _ranges(days: Iterable[date]) -> list[tuple[date, date]]:
    ranges: list[tuple[date, date]] = []
    for day in sorted(set(days)):
        follows = ranges and ranges[-1][1] + DAY == day
        ranges.append((ranges.pop()[0] if follows else day, day))
    return ranges


def _is_wrong_on(day: date, span: Span) -> bool:
    return span.mark is Mark.WRONG and (span.first or day) <= day <= (span.last or day)


def _has_judged(check: Row, asset: Row) -> bool:
    """A check that dbt skipped has judged the present rows if it ran after they were built."""
    if check["status"] == "skipped" and check["age_minutes"] is not None:
        return bool(check["checked_at"] >= (asset["last_successful_run_at"] or datetime.min))
    return check["status"] in _VERDICTS


def _is_stored(asset: Row) -> bool:
    """A view is as new as its inputs, whenever it was built."""
    return asset["materialized"] not in ("view", "ephemeral")
