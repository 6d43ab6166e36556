"""Times and lists as people say them."""

from collections.abc import Sequence
from datetime import datetime

# Each unit with its minutes. It is used from two of it on.
_UNITS = {"year": 525_960, "day": 1440, "hour": 60}


def age(minutes: float) -> str:
    """Such as `5 minutes`, `3.5 hours` or `8.7 years`."""
    minutes = max(float(minutes), 0)
    for unit, size in _UNITS.items():
        if minutes >= 2 * size:
            return f"{round(minutes / size, 1):g} {unit}s"
    return f"{minutes:.0f} minute{'' if round(minutes) == 1 else 's'}"


def minute(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"


def and_joined(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def at_most(names: Sequence[str], most: int) -> str:
    """Such as `a, b and 40 more`."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
