"""Finds the segment that holds a fault, from counts alone.

If a fault were spread evenly, each value of a column would bear it in proportion to its size. A
segment is named if it bears far more than chance allows, and the other rows bear little.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from pillars.dbt.artifacts.private_places import MASK

NULL = "(null)"
_MOST_VALUES = 5
# Twice the log of a likelihood ratio, less the price of choosing among a column's values. Chance
# reaches it in about one column in two hundred.
_EVIDENCE = 8
_LEAST_SHARE = 0.5  # of the fault, in the segment
_MOST_OUTSIDE = 0.25  # the fault's rate in the other rows, against that in the segment


@dataclass(frozen=True)
class Tally:
    size: float = 0  # the rows that could have been struck
    expected: float = 0  # what was counted or summed: as it would be without the fault
    observed: float = 0  # and as it is

    @property
    def excess(self) -> float:
        return self.observed - self.expected

    @property
    def rate(self) -> float:
        return self.excess / max(self.size, 1)


Tallies = Mapping[str, Tally]  # by a column's value


@dataclass(frozen=True)
class Breakdown:
    column: str
    tallies: Tallies
    is_range: bool = False  # its values are days or hours, and a segment is a stretch of them
    # The same in periods with no fault, which show how much the column's values swing anyway.
    usual: Sequence[Tallies] = field(default=())


@dataclass(frozen=True)
class Segment:
    column: str
    values: tuple[str, ...]  # of a range: every one from the first to the last
    is_range: bool
    share: float  # of the fault
    tally: Tally

    def shown_if(self, may_name: bool) -> "Segment":
        masked = replace(self, values=(MASK,) * len(self.values), tally=Tally())
        return self if may_name or self.values == (NULL,) else masked


@dataclass(frozen=True)
class Fault:
    """What is known of it beforehand."""

    sign: int = 0  # whether it adds or takes away; 0 leaves that to the tallies
    slack: float = 0  # the rate by which a whole period is off anyway, as one day is from the next
    variance: float | None = None  # of one row, if the tallies are sums of numbers and not counts


def total(tallies: Iterable[Tally]) -> Tally:
    sums = map(sum, zip(*((t.size, t.expected, t.observed) for t in tallies), strict=True))
    return Tally(*sums)


def find_segment(breakdowns: Sequence[Breakdown], fault: Fault) -> Segment | None:
    """The best, or the first of equals."""
    best, most = None, 0.0
    for breakdown in breakdowns:
        whole, restlessness = total(breakdown.tallies.values()), None
        sign = fault.sign or math.copysign(1, whole.excess)
        for values, choices in _candidates(breakdown, whole, sign):
            inside, outside = _split(breakdown.tallies, values)
            held = sign * inside.excess
            beside = max(abs(outside.excess) - fault.slack * outside.size, 0)
            if held <= 0 or not outside.size:
                continue
            share = held / (held + beside * (sign * outside.excess > 0))
            if share < _LEAST_SHARE or beside / outside.size > _MOST_OUTSIDE * abs(inside.rate):
                continue
            if restlessness is None:
                restlessness = _restlessness(breakdown, fault)
            # A few periods say little about one segment, so its column's habit counts as well.
            habit = 1 + restlessness * _lumpiness(breakdown.tallies, values)
            swing = (habit + max(habit, _swing(breakdown, values, fault))) / 2
            score = _evidence(inside, outside, fault) / swing - 2 * math.log(choices)
            is_exact = not outside.excess and inside.excess == inside.size > len(values)
            score = max(score, 1) if is_exact or score > _EVIDENCE else 0
            if score > most * (1 + 1e-9) and sign * (inside.rate - outside.rate) > 0:
                most = score
                best = Segment(breakdown.column, values, breakdown.is_range, share, inside)
    return best


def is_even(breakdowns: Sequence[Breakdown], fault: Fault) -> bool:
    """Whether the fault is plain to see, and every large segment has its part of it."""
    for breakdown in breakdowns:
        whole = total(breakdown.tallies.values())
        noise = (
            whole.size * fault.variance if fault.variance else max(whole.expected, whole.observed)
        )
        if whole.excess**2 <= _EVIDENCE * noise or abs(whole.rate) <= fault.slack:
            return False
        large = [tally for tally in breakdown.tallies.values() if tally.size >= whole.size / 5]
        if any(tally.rate / whole.rate < 1 / 3 for tally in large):
            return False
    return bool(breakdowns)


def _candidates(
    breakdown: Breakdown, whole: Tally, sign: float
) -> Iterator[tuple[tuple[str, ...], int]]:
    """Sets of values, each with the number of such sets that there were to choose from."""
    tallies = breakdown.tallies
    struck = [value for value, tally in tallies.items() if tally.excess * sign > 0]
    if breakdown.is_range:
        ordered = sorted(tallies.keys() - {NULL})
        surplus = [(tallies[v].excess - whole.rate * tallies[v].size) * sign for v in ordered]
        if struck and NULL not in struck:
            for first, last in ((min(struck), max(struck)), _densest(ordered, surplus)):
                yield tuple(v for v in ordered if first <= v <= last), len(tallies) ** 2
        return
    # By rate, and then weighed by size too, since a rare value's rate is mostly chance.
    for weight in (0, 0.5):
        ranked = sorted(
            struck, key=lambda v: (-abs(tallies[v].rate) * tallies[v].size ** weight, v)
        )
        for count in range(1, min(len(ranked), _MOST_VALUES) + 1):
            values = sorted(ranked[:count], key=lambda value: (-abs(tallies[value].excess), value))
            # Each further value must earn its place nearly as the first did.
            yield tuple(values), math.comb(len(tallies), count) * 20 ** (count - 1)


def _densest(values: Sequence[str], surplus: Sequence[float]) -> tuple[str, str]:
    """The ends of the stretch with the greatest sum."""
    best, start, running = (0.0, values[0], values[0]), values[0], 0.0
    for value, amount in zip(values, surplus, strict=True):
        start, running = (value, amount) if running <= 0 else (start, running + amount)
        best = max(best, (running, start, value))
    return best[1:]


def _split(tallies: Tallies, values: Sequence[str]) -> tuple[Tally, Tally]:
    chosen = set(values)
    return (
        total(tally for value, tally in tallies.items() if value in chosen),
        total(tally for value, tally in tallies.items() if value not in chosen),
    )


def _swing(breakdown: Breakdown, values: Sequence[str], fault: Fault) -> float:
    """The evidence that these values give in a usual period."""
    swings = [_evidence(*_split(usual, values), fault) for usual in breakdown.usual]
    return sum(swings) / max(len(swings) - 1, 1)


def _restlessness(breakdown: Breakdown, fault: Fault) -> float:
    """How much a value of this column drifts from period to period, beyond the chance of rows."""
    tallies = breakdown.tallies
    largest = sorted(tallies, key=lambda value: -tallies[value].size)[:20]
    drift = sum(_swing(breakdown, [value], fault) - 1 for value in largest)
    return max(drift, 0) / (sum(_lumpiness(tallies, [value]) for value in largest) or 1)


def _lumpiness(tallies: Tallies, values: Sequence[str]) -> float:
    """How much such drift counts in a split: more, the more rows drift together."""
    chosen, drift, chance = set(values), 0.0, 0.0
    for is_inside in (True, False):
        sizes = [tally.size for value, tally in tallies.items() if (value in chosen) == is_inside]
        rows = sum(sizes) or 1
        drift, chance = drift + sum(size**2 for size in sizes) / rows**2, chance + 1 / rows
    return drift / chance


def _evidence(inside: Tally, outside: Tally, fault: Fault) -> float:
    """Against an even spread. Under one, it is about 1."""
    if not inside.size or not outside.size:
        return 0
    if variance := fault.variance:
        return (inside.rate - outside.rate) ** 2 / variance / (1 / inside.size + 1 / outside.size)
    rate = (inside.excess + outside.excess) / (inside.size + outside.size)
    evidence = 0.0
    for part in (inside, outside):
        even = max(part.expected + rate * part.size, 1e-9)
        surprise = part.observed * math.log(part.observed / even) if part.observed > 0 else 0
        evidence += 2 * (surprise - part.observed + even)
    return evidence
