"""Chooses a table's key and time columns, by what dbt knows, by their names and by their rows."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from pillars.history.writers.base import DatabaseError
from pillars.suggest.assets import Asset
from pillars.suggest.calendar import Calendar
from pillars.suggest.rhythm import Rhythm
from pillars.suggest.tables import Column, FirstRows, Form, Table
from pillars.text import names

_RECENT_DAYS = 84
_DAYS_FOR_SLOW_TABLES = 400  # read only where the recent ones show too little
_DAYS_OF_ARRIVALS = 21
_ENOUGH_DAYS = 8
_MOST_CANDIDATES = 3  # for each role
_FILLED_SHARE = 0.8
_AHEAD_SHARE = 0.02  # with more rows dated ahead, a column holds plans
ROWS_TO_TRUST_A_GUESS = 20
# dbt would run Jinja in a name, and the checks would read one with symbols as SQL.
PLAIN_NAME = re.compile(r"[\w ]+")


@dataclass(frozen=True)
class Timeline:
    column: Column
    form: Form
    reason: str  # why this column
    rhythm: Rhythm


@dataclass
class Survey:
    is_whole_table: bool
    has_times: bool
    key: list[str] = field(default_factory=list)
    key_reason: str = ""
    events: Timeline | None = None  # divides the table into periods
    loads: Timeline | None = None  # says best whether it still moves
    load_time: Column | None = None  # where another column says when a row happened
    arrivals: list[tuple[datetime, datetime, int]] = field(default_factory=list)
    why_timeless: str = "no column says when a row happened or arrived"


@dataclass(frozen=True)
class Candidate:
    column: Column
    role: names.Role
    setting: str | None = None  # in which the user has named it


def time_candidates(asset: Asset, table: Table, columns: Sequence[Column]) -> list[Candidate]:
    """The likeliest first."""
    if asset.kind == "snapshot":  # its rows are versions, which appear only when something changes
        return []
    found: dict[Column, Candidate] = {}
    for text, setting in (asset.event_columns | asset.load_columns).items():
        role: names.Role = (
            "event" if text in asset.event_columns else _role_of_load_column(asset, text)
        )
        with suppress(DatabaseError):
            column = _named(text, columns) or table.columns(text)[0]
            found.setdefault(column, Candidate(column, role, setting))

    times = {
        column.name: column
        for column in columns
        if PLAIN_NAME.fullmatch(column.name)
        and column not in found
        and (
            column.type in ("date", "timestamp")
            or (column.type in ("integer", "text") and names.sounds_like_time(column.name))
        )
    }
    likeliest = sorted(times, key=lambda name: -names.likeness_to_event(asset.name, name))
    for name in sorted(likeliest, key=names.dates_a_cohort):
        if guess := names.role_of(name):
            found[times[name]] = Candidate(times[name], guess)
    return list(found.values())


def _role_of_load_column(asset: Asset, text: str) -> names.Role:
    """A `loaded_at_field` is often the time at which a row happened, or last changed."""
    role = names.role_of(text)
    if role == "event" and names.likeness_to_event(asset.name, text):
        return "event"
    return "update" if role == "update" else "load"


def survey(
    asset: Asset,
    table: Table,
    columns: Sequence[Column],
    candidates: Sequence[Candidate],
    calendar: Calendar,
) -> Survey:
    keys = [] if asset.unique_key else _key_candidates(asset, columns)
    first = table.first_rows([candidate.column for candidate in candidates], list(dict(keys)))
    found = Survey(first.is_whole_table, has_times=bool(first.forms))
    found.key, found.key_reason = _key(asset, columns, keys, first)
    if not first.count:
        found.why_timeless = "it is empty"
    usable = [
        candidate
        for candidate in candidates
        if candidate.column in first.forms
        and first.count
        and (candidate.setting or first.filled[candidate.column] >= _FILLED_SHARE * first.count)
    ]

    doubts: list[str] = []

    def first_moving(role: names.Role) -> Timeline | None:
        fallback = None
        for candidate in [c for c in usable if c.role == role][:_MOST_CANDIDATES]:
            line = _timeline(candidate, first.forms[candidate.column], table, calendar)
            if isinstance(line, str):
                doubts.append(f"{candidate.column.name} {line}")
            elif line.rhythm.period:
                return line
            else:
                doubts.append(f"{candidate.column.name} has too few or too irregular days")
                fallback = fallback or (line if len(line.rhythm.by_day) >= _ENOUGH_DAYS else None)
        return fallback

    events, loads = first_moving("event"), first_moving("load")
    # An update moves a row to another period, so such a time is good for freshness alone.
    is_named = any(candidate.setting and candidate.role == "update" for candidate in usable)
    updates = first_moving("update") if is_named or not (events or loads) else None
    found.loads = updates or loads or events
    for line in filter(None, (events, loads, updates)):
        if line is updates or _is_last_update(asset, line):
            doubts.insert(0, f"{line.column.name} moves when a row is updated")
        elif names.dates_a_cohort(line.column.name) and line.column.name not in asset.event_columns:
            doubts.insert(0, f"{line.column.name} dates rows that go on changing")
        elif line.rhythm.period and not found.events:
            found.events = line
    if events and loads and not loads.rhythm.piles_up:
        found.load_time = loads.column
    if events and loads and not loads.rhythm.is_dates:
        found.arrivals = table.arrivals(events.column, loads.column, first.forms, _DAYS_OF_ARRIVALS)
    if first.count:
        doubts += _passed_over(asset, columns, [c for c in candidates if c not in usable], first)
    found.why_timeless = next(iter(doubts), found.why_timeless)
    return found


def _passed_over(
    asset: Asset, columns: Sequence[Column], unusable: Sequence[Candidate], first: FirstRows
) -> Iterator[str]:
    """Why the columns that look like times were not tried."""
    if asset.kind == "snapshot":
        yield "a snapshot gains rows only when something changes"
    for column in (candidate.column for candidate in unusable):
        if column in first.forms or not first.filled[column]:
            yield f"{column.name} is null in over a fifth of the rows"
        else:
            yield f"{column.name} holds no times in a form that it knows"
    for column in columns:
        if column.type in ("date", "timestamp") and not PLAIN_NAME.fullmatch(column.name):
            yield f"{column.name} has symbols in its name"


def _is_last_update(asset: Asset, line: Timeline) -> bool:
    """A loader that merges rows stamps them anew, whatever it calls the column."""
    name = line.column.name
    if name in asset.event_columns or names.likeness_to_event(asset.name, name):
        return False
    return "airbyte" in names.words(name) or line.rhythm.piles_up


def _timeline(candidate: Candidate, form: Form, table: Table, calendar: Calendar) -> Timeline | str:
    """The column's recent past, or else what is wrong with the column."""
    for days in (_RECENT_DAYS, _DAYS_FOR_SLOW_TABLES):
        stretches, ahead = table.activity(candidate.column, form, days)
        rhythm = Rhythm(stretches, calendar)
        if len(rhythm.by_day) >= _ENOUGH_DAYS:
            break
    if ahead > _AHEAD_SHARE * sum(stretch.rows for stretch in stretches) and not candidate.setting:
        return "holds dates in the future"
    if not stretches:
        return f"has no row in the last {_DAYS_FOR_SLOW_TABLES} days"
    if rhythm.has_stopped:
        return f"has no row since {calendar.day_of(rhythm.newest)}"
    meaning = {"event": "happened", "load": "arrived", "update": "changed"}[candidate.role]
    reason = f"is its {candidate.setting}" if candidate.setting else f"says when a row {meaning}"
    column = candidate.column
    return Timeline(column, form, f"{column.name} {reason}", rhythm)


def _key_candidates(asset: Asset, columns: Sequence[Column]) -> list[tuple[Column, bool]]:
    """Each with whether its name makes it the key. Otherwise it is only the first column."""
    plain = {
        c.name: c
        for c in columns
        if c.type not in ("number", "other") and PLAIN_NAME.fullmatch(c.name)
    }
    found = [(plain[name], True) for name in names.named_keys(asset.name, list(plain))]
    first = columns[0]
    if first.name in plain and (names.sounds_like_key(first.name) or first.type == "date"):
        found.append((first, False))
    return found


def _key(
    asset: Asset, columns: Sequence[Column], keys: list[tuple[Column, bool]], first: FirstRows
) -> tuple[list[str], str]:
    if asset.unique_key:
        declared = [_named(text, columns) for text in asset.unique_key]
        plain = [column.name for column in declared if column and PLAIN_NAME.fullmatch(column.name)]
        reason = "it identifies a version" if asset.kind == "snapshot" else "it is the unique_key"
        return (plain if len(plain) == len(declared) else []), reason
    for column, is_named in keys:
        is_distinct = first.distinct[column] == first.count
        if is_distinct and is_named:
            return [column.name], "it is named as the key"
        if is_distinct and first.count >= ROWS_TO_TRUST_A_GUESS:
            return [column.name], "it is the first column, and no value repeats"
    # A key with a few repeats or nulls is still the key. The replay says what is wrong with it.
    for column, is_named in keys:
        if is_named and first.distinct[column] >= _FILLED_SHARE * first.count:
            return [column.name], "it is named as the key"
    return [], ""


def _named(text: str, columns: Sequence[Column]) -> Column | None:
    name = text.strip('"')
    exact = (column for column in columns if column.name == name)
    alike = (column for column in columns if column.name.lower() == name.lower())
    return next(exact, None) or next(alike, None)
