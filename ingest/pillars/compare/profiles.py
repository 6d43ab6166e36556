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
    digest: object  # equal for the same values, whichever rows hold them
    unrounded: object  # of a float: the digest of its nulls, NaNs and infinities


@dataclass(frozen=True)
class Profile:
    rows: int
    columns: dict[str, ColumnProfile]
    # By key: the rows that repeat an earlier one's. The key () stands for the whole row.
    repeats: dict[tuple[str, ...], int]


def fingerprints(
    warehouse: Warehouse, before: Rows, after: Rows
) -> tuple[Fingerprint, Fingerprint]:
    sides = [(rows, _marks(warehouse, rows)) for rows in (before, after)]
    old, new = map(_fingerprint, warehouse.measure_each(sides))
    return old, new


def differing_columns(warehouse: Warehouse, first: Rows, second: Rows) -> list[str]:
    """Those whose values differ by more than rounding, in two sets of equally many rows."""
    digests = {("digest", c.name): warehouse.digest([c.sql]) for c in first.columns}
    old, new = (warehouse.measure(s, _marks(warehouse, s) | digests) for s in (first, second))
    return [
        column.name
        for column in (first.columns if old["rows", ""] == new["rows", ""] else ())
        if old["digest", column.name] != new["digest", column.name]
        and not (column.kind == "float" and sums_agree(column, *map(_fingerprint, (old, new))))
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


def profile(warehouse: Warehouse, rows: Rows, keys: Sequence[tuple[str, ...]] = ()) -> Profile:
    measures: dict[tuple[str, object], str] = {("rows", ""): "count(*)"}
    for column in rows.columns:
        measures["filled", column.name] = f"count({column.sql})"
        measures["distinct", column.name] = f"count(distinct {column.sql})"
        measures["digest", column.name] = warehouse.digest([column.sql])
        if column.kind == "float":
            measures["unrounded", column.name] = warehouse.digest([warehouse.unrounded(column)])
        if column.is_number:
            measures["sum", column.name] = f"sum({warehouse.finite(column.sql)})"
    for key in keys:
        if len(key) != 1:
            values = [column.sql for column in rows.columns if column.name in key or not key]
            measures["keys", key] = f"count(distinct {warehouse.hash(values)})"
    found = warehouse.measure(rows, measures)
    count = found["rows", ""]
    columns = {
        name: ColumnProfile(
            nulls=count - found["filled", name],
            distinct=found["distinct", name],
            sum=None if found.get(("sum", name)) is None else float(found["sum", name]),
            digest=found["digest", name],
            unrounded=found.get(("unrounded", name)),
        )
        for name in (column.name for column in rows.columns)
    }
    repeats = {
        key: found["filled", key[0]] - found["distinct", key[0]]
        if len(key) == 1
        else count - found["keys", key]
        for key in keys
    }
    return Profile(count, columns, repeats)
