"""An asset's `config.meta.pillars`. A wrong value is described, and never stops an ingest."""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from typing import Any

from pillars.dbt.artifacts.values import Row, listed, mapping, moment, number, text
from pillars.errors import PillarsError
from pillars.text.dates import dates_in, weekdays_in
from pillars.text.durations import seconds_in


def owner_of(value: object) -> str | None:
    """A name, a list of names, or dbt's `{name, email}`."""
    people = (
        person.get("name") or person.get("email") if isinstance(person, dict) else person
        for person in listed(value)
    )
    names = (text(name) for person in people for name in listed(person))
    return text(", ".join(name.strip() for name in names if name and name.strip())) or None


def read_settings(settings: object) -> Row:
    if not isinstance(settings, dict):
        return {"config_error": "meta.pillars must hold settings such as `run_every: 1 day`."}
    row: Row = {}
    problems = []
    for key, value in settings.items():
        try:
            if key not in _READERS:
                raise PillarsError(f"there is no such setting; there are {', '.join(_READERS)}.")
            if value is not None:
                row |= _READERS[key](value)
        except PillarsError as error:
            problems.append(f"meta.pillars.{key}: {error}")
    return row | {"config_error": text(" ".join(problems)) or None}


def read_diff_settings(settings: object) -> tuple[list[str], float | None]:
    """The columns that `pillars diff` leaves out, and its tolerance if one is set."""
    given = mapping(settings)
    if (settings and not given) or given.keys() - {"exclude_columns", "tolerance"}:
        raise PillarsError("it takes `exclude_columns` and `tolerance`.")
    columns = [str(name) for name in listed(given.get("exclude_columns"))]
    tolerance = given.get("tolerance")
    return column_names(columns), None if tolerance is None else share_in(tolerance)


def column_names(texts: Iterable[str]) -> list[str]:
    """Each text holds one name, or several with commas between them."""
    return [name.strip(' "`') for text in texts for name in text.split(",") if name.strip()]


def share_in(value: object) -> float:
    written = str(value).strip()
    share = number(written.removesuffix("%").strip())
    if share is None or not 0 <= (share := share / (100 if "%" in written else 1)) < 1:
        raise PillarsError(f"the tolerance '{value}' is not a share such as 0.001 or 0.1%.")
    return share


def _diff(value: object) -> Row:
    read_diff_settings(value)
    return {}


def _owner(value: object) -> str:
    if owner := owner_of(value):
        return owner
    raise PillarsError("give a name or a list of names.")


def _days(value: object) -> str:
    return "".join(map(str, weekdays_in(value)))


def _holidays(value: object) -> str | None:
    return "\n".join(map(str, dates_in(value))) or None


def _time(value: object) -> datetime:
    if parsed := moment(value):
        return parsed
    raise PillarsError(f"'{value}' is not a date such as 2024-03-04.")


def _flag(value: object) -> bool:
    spelled = str(value).strip().lower()
    if spelled not in ("true", "yes", "false", "no"):
        raise PillarsError(f"'{value}' is not true or false.")
    return spelled in ("true", "yes")


def _default_column(value: object) -> Row:
    """The checks read it from the manifest themselves."""
    if not isinstance(value, str) or not value.strip():
        raise PillarsError("give a column's name.")
    return {}


def _intended(value: object) -> Row:
    if isinstance(value, bool | dict | list) or not str(value).strip():
        raise PillarsError('say what is meant to change, as in "revenue is now net of tax".')
    return {"intended": text(str(value).strip(), 1000)}


def _mute(value: object) -> Row:
    until = mapping(value).get("until")
    if until is None:
        raise PillarsError("say when it ends, as in {until: 2024-03-04, reason: backfill}.")
    whole_day = timedelta(days=0 if ":" in str(until) else 1)
    return {
        "muted_until": _time(until) + whole_day,
        "mute_reason": text(mapping(value).get("reason")),
    }


_READERS: dict[str, Callable[[Any], Row]] = {
    "run_every": lambda value: {"run_every_seconds": seconds_in(value)},
    "max_duration": lambda value: {"max_duration_seconds": seconds_in(value)},
    "days": lambda value: {"days": _days(value)},
    "holidays": lambda value: {"holidays": _holidays(value)},
    "pipeline_owner": lambda value: {"pipeline_owner": _owner(value)},
    "quality_owner": lambda value: {"quality_owner": _owner(value)},
    "monitoring_required": lambda value: {"monitoring_required": _flag(value)},
    "mute": _mute,
    "intended": _intended,
    "timestamp_column": _default_column,
    "diff": _diff,
}
