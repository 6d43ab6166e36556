"""Counts rows by the values of many columns in one query, and narrows a fault down to a pair."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pillars.compare.segments import NULL, Segment
from pillars.compare.warehouse import Column, Rows, Warehouse

_MOST_VALUES = {"text": 200, "other": 200, "boolean": 2, "integer": 50}
_MOST_COLUMNS = 30

# By column, then by value and period: the measures, in the order in which they were asked for.
Cells = dict[str, dict[tuple[str, Any], list[float]]]


@dataclass(frozen=True)
class Values:
    """Those of a column that only one side has, the commonest first."""

    column: str
    went: list[str]
    came: list[str]


def segment_columns(columns: Sequence[Column], distinct: Mapping[str, int], rows: int) -> list[str]:
    """The columns whose few values recur. Of too many, those with the fewest values."""
    names = [
        column.name
        for column in columns
        if 0 < distinct.get(column.name, 0) <= min(_MOST_VALUES.get(column.kind, 0), rows * 0.75)
    ]
    kept = sorted(names, key=distinct.__getitem__)[:_MOST_COLUMNS]
    return [name for name in names if name in kept]


def label(warehouse: Warehouse, column: Column) -> str:
    """A column's value as text that is never null. Of a time, its day."""
    value = f"cast({column.sql} as date)" if column.is_time else column.sql
    return f"coalesce({warehouse.text(value)}, '{NULL}')"


def count_by(
    warehouse: Warehouse,
    rows: Rows,
    labels: Mapping[str, str],
    amounts: Sequence[str],
    period: str = "0",
) -> Cells:
    """Sums each amount by each label's values and by period. The column "" has the totals."""
    names = ["", *labels]
    aliases = [f"by_{n}" for n in range(len(names))]
    inner = [
        f"{period} as period_number",
        *(
            f"{sql} as {alias}"
            for sql, alias in zip(["''", *labels.values()], aliases, strict=True)
        ),
        *(f"{sql} as amount_{n}" for n, sql in enumerate(amounts)),
    ]
    sums = ", ".join(f"sum(amount_{n})" for n in range(len(amounts)))
    sets = ", ".join(f"(period_number, {alias})" for alias in aliases)
    cells: Cells = {name: {} for name in names}
    for number, *found in warehouse.query(
        f"select period_number, {', '.join(aliases)}, {sums}"
        f" from (select {', '.join(inner)} from {rows.sql}) as labelled"
        f" group by grouping sets ({sets})"
    ):
        place = next(n for n, value in enumerate(found) if value is not None)
        cells[names[place]][found[place], number] = [float(x or 0) for x in found[len(names) :]]
    return cells


def is_among(warehouse: Warehouse, label_sql: str, segment: Segment) -> str:
    first, last = map(warehouse.dialect.literal, (segment.values[0], segment.values[-1]))
    if segment.is_range:
        return f"{label_sql} between {first} and {last}"
    return f"{label_sql} in ({', '.join(map(warehouse.dialect.literal, segment.values))})"


def narrowed(first: Segment | None, within: Callable[[Segment], Segment | None]) -> list[Segment]:
    """The segment, and the part of it that holds the fault if there is one."""
    if not first:
        return []
    is_wholly_struck = 0.98 <= abs(first.tally.rate) <= 1
    second = None if is_wholly_struck else within(first)
    if not second or second.share < 0.8:
        return [first]
    return [first, replace(second, share=first.share * second.share)]
