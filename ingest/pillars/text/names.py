"""What a column's name says about it."""

import re
from collections.abc import Sequence
from typing import Literal

# When a row happened, when it was loaded, or when it last changed.
Role = Literal["event", "load", "update"]

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
# Times that belong to a person or a plan, or to a later stage that only some rows reach.
_OTHER_TIMES = re.compile(
    r"birth\w*|born|dob|death|due|deadline|expir\w*|expected|estimated|eta|planned|scheduled"
    r"|promised|target|renew\w*|next|until|to|thru|end|ends|matur\w*|deleted|cancel\w*|refunded"
    r"|returned|closed|churn\w*|last|latest|recent|max|prev\w*"
)
# A row that sums up events changes with each later one, and a merging loader stamps it anew.
_RESTLESS = re.compile(r"first|earliest|last|latest|recent|max|airbyte")
_UPDATES = re.compile(r"updated?|modified|changed|edited|synced|refreshed|lastmodified\w*")
_LOADS = re.compile(r"load(ed)?|ingest\w*|insert\w*|extracted|emitted|imported|etl|batch\w*|sdc")
_EVENTS = re.compile(r"event|occurred|happened|created?|creation|timestamp|ts|placed")
_LABELS = re.compile(r"no|number|hash|ssn|phone|zip|postcode|pin|card|diagnosis")
_DATE_PARTS = re.compile(r"(year|quarter|month|week|weekday|day|hour)(_of_.*)?")
_TIME_WORDS = {
    "at",
    "on",
    "date",
    "day",
    "dt",
    "ds",
    "time",
    "timestamp",
    "ts",
    "datetime",
    "epoch",
}
_KEY_WORDS = {"id", "key", "pk", "sk", "uuid", "guid", "sku", "code"}
_LAYERS = {"raw", "src", "stg", "base", "int", "dim", "fct", "fact", "mart"}


def words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def bare_name(column: str) -> str:
    return column.strip('"`').lower()


def role_of(column: str) -> Role | None:
    """None for a time such as a birth date or a due date, which says nothing about loads."""
    if _has(column, _UPDATES):
        return "update"
    if _has(column, _LOADS):
        return "load"
    return None if _has(column, _OTHER_TIMES) else "event"


def goes_on_changing(column: str) -> bool:
    """Whether a time's past periods will change, as those of `first_ordered_at` do."""
    return _has(column, _RESTLESS)


def sounds_like_time(column: str) -> bool:
    return bool(_TIME_WORDS.intersection(words(column))) or _has(column, _EVENTS)


def likeness_to_event(table: str, column: str) -> int:
    """2 for `ordered_at` in `orders`, 1 for `created_at`, and else 0."""
    stems = tuple(_singular(word).rstrip("e")[:5] for word in _subject(table)[-1:])
    if any(word.startswith(stems) for word in words(column)):
        return 2
    return int(_has(column, _EVENTS))


def named_keys(table: str, columns: Sequence[str]) -> list[str]:
    """The columns that are named as this table's own key: `id`, or `order_id` in `orders`."""
    subject = [_singular(word) for word in _subject(table)]
    owners = ["".join(subject[start:]) for start in range(len(subject) + 1)]
    names = [owner + ending for owner in owners for ending in ("id", "key", "pk", "sk", "uuid")]
    squeezed = {"".join(map(_singular, words(column))): column for column in reversed(columns)}
    return [squeezed[name] for name in names if name in squeezed and name != "key"]


def sounds_like_label(column: str) -> bool:
    """Whether `table_anomalies` takes a number of this name to have no size."""
    parts = words(column) or [""]
    is_label = _LABELS.fullmatch(parts[-1]) or _DATE_PARTS.fullmatch("_".join(parts))
    return bool(is_label) or sounds_like_key(column)


def sounds_like_key(column: str) -> bool:
    return bool(_KEY_WORDS.intersection(words(column)[-1:]))


def _has(column: str, pattern: re.Pattern[str]) -> bool:
    return any(map(pattern.fullmatch, words(column)))


def _subject(table: str) -> list[str]:
    return [word for word in words(table) if word not in _LAYERS and not word.isdigit()]


def _singular(word: str) -> str:
    return re.sub(r"(?<=ss|ch|sh)es$|(?<=x)es$|(?<!s)s$", "", re.sub(r"ies$", "y", word))
