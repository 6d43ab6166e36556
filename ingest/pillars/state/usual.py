"""What is usual for a run's duration or its rows: the median of the last five, with some room."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import exp, expm1, log1p
from statistics import median
from typing import NamedTuple

_KEPT = 35
_ROOM = 1.5
_ROOM_ON_A_NEW_WEEKDAY = 20
_OUTAGE_ROWS = 10  # a series that usually has fewer may be empty by chance


class Band(NamedTuple):
    low: float
    expected: float
    high: float


@dataclass
class Series:
    """A pipeline's rows, or its pauses."""

    levels: list[float] = field(default_factory=list)  # their logarithms
    weekdays: list[int] = field(default_factory=list)

    def band(self, weekday: int) -> Band | None:
        """It spans the last runs and those of that weekday, so a weekend and a new level pass."""
        if not (recent := _band(self.levels[-5:])):
            return None
        if not (alike := self._on(weekday)):
            room = _ROOM_ON_A_NEW_WEEKDAY
            return Band(recent.expected / room, recent.expected, recent.expected * room)
        weekly = _band(alike, fewest=1) or recent
        return Band(min(recent.low, weekly.low), weekly.expected, max(recent.high, weekly.high))

    def is_outage(self, rows: float, weekday: int) -> bool:
        """A zero where there reliably was something. It must never be learned."""
        alike = self._on(weekday)
        return rows == 0 and bool(alike) and all(alike) and expm1(median(alike)) >= _OUTAGE_ROWS

    def learn(self, rows: float, weekday: int) -> None:
        self.levels = [*self.levels, round(log1p(max(rows, 0)), 6)][-_KEPT:]
        self.weekdays = [*self.weekdays, weekday][-_KEPT:]

    def _on(self, weekday: int) -> list[float]:
        pairs = zip(self.levels, self.weekdays, strict=True)
        return [level for level, day in pairs if day == weekday]


def longest_usual(durations: Sequence[float]) -> Band | None:
    """A slow run is outside the band, and 30 seconds longer than expected."""
    band = _band([log1p(max(duration, 0)) for duration in durations[-5:]])
    return band and band._replace(high=max(band.high, band.expected + 30))


def _band(levels: Sequence[float], fewest: int = 3) -> Band | None:
    """The more the values differ, the more room there is."""
    if len(levels) < fewest:
        return None
    middle = median(levels)
    # Of two, one may have been an incident, which must not make room for the next.
    spread = median(abs(level - middle) for level in levels) if len(levels) > 2 else 0
    expected, room = expm1(middle), _ROOM * exp(3 * spread)
    return Band(expected / room, expected, expected * room)
