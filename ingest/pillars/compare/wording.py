"""The words in which both commands give sizes, segments and values."""

import re
from collections.abc import Sequence

from pillars.compare.breakdowns import Values
from pillars.compare.segments import NULL, Segment
from pillars.dbt.artifacts.private_places import MASK
from pillars.text.terminal import counted, one_line

_MOST_NAMED = 5
_LONGEST_VALUE = 60
# A database's error may quote the value that it choked on, anywhere after its own words.
_QUOTATION = re.compile(r"""['"`].*|(?<=\w)(?<!reported)(?<!compiled): .*\d.*""")


def unquoted(error: str) -> str:
    return _QUOTATION.sub("...", error)


def as_sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def number(value: float) -> str:
    if 0 < abs(value) < 1 or abs(value) >= 1e18:
        return f"{value:.3g}"
    return f"{value:,.2f}".removesuffix(".00")


def percent(share: float, digits: int = 3) -> str:
    """Never 0% or 100% unless it is so."""
    size = abs(share) * 100
    if 0 < size < 0.01:
        return "under 0.01%"
    rounded = float(f"{size:.{digits}g}") if size < 1000 else round(size)
    return "over 99%" if rounded == 100 > size else f"{rounded:,.10g}%"


def rows_change(before: float, after: float) -> str:
    counts = f"({number(before)} to {number(after)})"
    if not before or not after:
        return f"{'rows where there were none' if after else 'no rows'} {counts}"
    return f"{percent(after / before - 1, 2)} {'more' if after > before else 'fewer'} rows {counts}"


def sum_change(column: str, before: float, after: float) -> str:
    if before <= 0 or after < 0:
        return f"sum of {column} from {number(before)} to {number(after)}"
    return f"sum of {column} {'up' if after > before else 'down'} {percent(after / before - 1)}"


def listing(names: Sequence[str], joint: str = "and", most: int = _MOST_NAMED) -> str:
    kept = [*names[:most], *([f"{len(names) - most:,} more"] if len(names) > most else [])]
    return f" {joint} ".join(filter(None, [", ".join(kept[:-1]), *kept[-1:]]))


def held_by(rows: str, segments: Sequence[Segment]) -> str:
    """`all of the lost rows have carrier = MQ or AA`"""
    share = segments[-1].share
    part = "all" if share >= 1 else percent(share, 2)
    return f"{part} of the {rows} have " + " and ".join(map(_where, segments))


def came_and_went(values: Values, may_name: bool) -> str:
    def named(found: Sequence[str]) -> str:
        if not may_name:
            return counted(len(found), "value")
        return f"the value{'s' * (len(found) > 1)} {listing([shown(value) for value in found])}"

    sides = (("lost", values.went), ("gained", values.came))
    return f"{values.column} " + " and ".join(f"{verb} {named(v)}" for verb, v in sides if v)


def _where(segment: Segment) -> str:
    column, values = segment.column, segment.values
    if values == (NULL,):
        return f"a null {column}"
    if MASK in values:
        count = len(values)
        what = "day" if segment.is_range else "value"
        return f"one {what} of {column}" if count == 1 else f"one of {count} {what}s of {column}"
    if segment.is_range:
        days = f"= {values[0]}" if len(values) == 1 else f"from {values[0]} to {values[-1]}"
        return f"{column} {days}"
    return f"{column} = {listing([shown(value) for value in values], 'or')}"


def shown(value: str) -> str:
    line = one_line(value)
    if len(line) > _LONGEST_VALUE:
        return f"{line[: _LONGEST_VALUE - 3]}..."
    # Quotes show a value that is empty, or differs from another only by its spaces.
    return line if line == value and value else repr(value[:_LONGEST_VALUE])
