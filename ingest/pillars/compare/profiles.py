"""What a set of rows comes to: a cheap fingerprint, and a profile of each column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any

from pillars.compare.warehouse import Column, Rows, Warehouse


@dataclass(frozen=True)
class Fingerprint:
    rows: int
    digest: object  # equal for the very same rows
    starts: dict[str, datetime]  # the first value of each column of time
    floats: dict[str, tuple[float, float]]  # of each such column: its sum, and that without signs

    def equals(self, other: "Fingerprint") -> bool:
        return (self.rows, self.digest) == (other.rows, other.digest)


@dataclass(frozen=True)
class ColumnProfile:
    nulls: int
    distinct: int
    sum: float | None


@dataclass(frozen=True)
class Profile:
    rows: int
    columns: dict[str, ColumnProfile]
    # By key: the rows that repeat an earlier one's. The key () stands for the whole row.
    repeats: dict[tuple[str, ...], int]


def fingerprints(warehouse: Warehouse, sides: Sequence[Rows]) -> list[Fingerprint]:
    return [*map(_fingerprint, warehouse.measure_each(sides, lambda s: _marks(warehouse, s)))]


def differing_columns(
    warehouse: Warehouse, sides: Sequence[Rows], beside: Sequence[str] = ()
) -> list[str]:
    """Those whose values differ by more than rounding, or stand `beside` other values."""

    def digests(rows: Rows) -> dict[tuple[str, str], str]:
        others = [warehouse.unrounded(rows.column(name)) for name in beside]
        return _marks(warehouse, rows) | {
            ("digest", column.name): warehouse.digest([warehouse.unrounded(column), *others])
            for column in rows.columns
        }

    old, new = warehouse.measure_each(sides, digests)
    return [
        column.name
        for column in sides[0].columns
        if old["digest", column.name] != new["digest", column.name]
        or (column.kind == "float" and not sums_agree(column, *map(_fingerprint, (old, new))))
    ]


def sums_agree(column: Column, before: Fingerprint, after: Fingerprint) -> bool:
    (old, size), (new, _) = before.floats[column.name], after.floats[column.name]
    return abs(new - old) <= 4 * (column.rounding + column.tolerance) * size


def _marks(warehouse: Warehouse, rows: Rows) -> dict[tuple[str, str], str]:
    measures = {
        ("rows", ""): "count(*)",
        ("digest", ""): warehouse.digest([column.sql for column in rows.columns]),
    }
    for column in rows.columns:
        if column.is_time:
            measures["first", column.name] = f"min({column.sql})"
        elif column.kind == "float":
            measures["sum", column.name] = f"sum({warehouse.finite(column.sql)})"
            measures["size", column.name] = f"sum(abs({warehouse.finite(column.sql)}))"
    return measures


def _fingerprint(found: Mapping[tuple[str, str], Any]) -> Fingerprint:
    starts = {
        name: first if isinstance(first, datetime) else datetime.combine(first, time())
        for (measure, name), first in found.items()
        if measure == "first" and isinstance(first, date)
    }
    floats = {
        name: (float(total or 0), float(found["size", name] or 0))
        for (measure, name), total in found.items()
        if measure == "sum"
    }
    return Fingerprint(found["rows", ""], found["digest", ""], starts, floats)


def profile(warehouse: Warehouse, rows: Rows, keys: Sequence[tuple[str, ...]]) -> Profile:
    measures: dict[tuple[str, object], str] = {("rows", ""): "count(*)"}
    for column in rows.columns:
        measures["nulls", column.name] = f"count(*) - count({column.sql})"
        measures["distinct", column.name] = f"count(distinct {column.sql})"
        if column.is_number:
            measures["sum", column.name] = f"sum({warehouse.finite(column.sql)})"
    for key in keys:
        values = [column.sql for column in rows.columns if column.name in key or not key]
        value = values[0] if len(key) == 1 else warehouse.hash(values)
        measures["repeats", key] = f"count({value}) - count(distinct {value})"
    found = warehouse.measure(rows, measures)
    columns = {
        name: ColumnProfile(found["nulls", name], found["distinct", name], found.get(("sum", name)))
        for name in rows.names
    }
    return Profile(found["rows", ""], columns, {key: found["repeats", key] for key in keys})
