"""Takes a value of the wanted type from JSON, or nothing: any key may be missing or odd."""

import hashlib
import re
from typing import Any

from pillars.text.dates import moment as moment
from pillars.text.terminal import plain

Row = dict[str, Any]

MAX_TEXT = 8000
# What a check calls a private group while there is no key for digests.
NUMBERED_GROUP = re.compile(r"\A#\d{1,5}\Z")
# Postgres cannot index a longer value, and dbt's test ids spell out every argument.
_MAX_ID_BYTES = 2000
_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?")


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def listed(value: object) -> list[Any]:
    """A list as it is, and a single value as a list of one."""
    return value if isinstance(value, list) else [] if value is None else [value]


def strings(value: object) -> list[str]:
    return [item for item in listed(value) if isinstance(item, str)]


def text(value: object, limit: int = MAX_TEXT) -> str | None:
    """Without control codes. A long text keeps its start and its end, where causes stand."""
    if not isinstance(value, str):
        return None
    value = plain(value)
    if len(value) <= limit:
        return value
    head, tail = limit * 3 // 4, limit // 5
    return f"{value[:head]}\n[truncated: {len(value) - head - tail:,} characters]\n{value[-tail:]}"


def word(value: object) -> str:
    return (text(value) or "").strip().lower()


def identifier(value: str) -> str:
    value = plain(value).replace("\n", " ")
    return value if len(value.encode()) <= _MAX_ID_BYTES else f"{value[:400]}.{digest(value)}"


def digest(value: str) -> str:
    return hashlib.sha256(value.encode(errors="replace")).hexdigest()[:20]


def lines(items: list[str]) -> str | None:
    return "\n".join(map(identifier, items)) or None


def items(stored: str | None) -> list[str]:
    """The items of a list that is stored one a line."""
    return stored.split("\n") if stored else []


def number(value: object) -> float | None:
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        value = float(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if abs(value) < 1e308 else None


def count(value: object) -> int | None:
    amount = number(value)
    return int(amount) if amount is not None and 0 <= amount < 2**63 else None


def present(row: Row) -> Row:
    return {name: value for name, value in row.items() if value is not None}
