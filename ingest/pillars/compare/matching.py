"""Matches the rows of two sides with no key: by all their values.

Rows that are the same bit for bit cancel first. What is left is matched by its other columns, and
counts as the same if its floating-point numbers differ only as the order of additions makes them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pillars.compare.columns import ColumnChanges, pair_columns
from pillars.compare.nested import hold_same_values, nested_columns
from pillars.compare.profiles import Fingerprint, fingerprints, sums_agree
from pillars.compare.warehouse import Column, Rows, Warehouse

COUNTS = ("before_rows", "after_rows", "lost", "gained")
# A sum that should be zero is off by a share of its terms, for which the column's mean stands in.
_SHARE_OF_MEAN = 1e-3


@dataclass(frozen=True)
class Pair:
    """Two sets of rows, before and after, with the columns that they share."""

    sides: Sequence[Rows]
    prints: Sequence[Fingerprint]
    columns: ColumnChanges
    has_same_rows: bool

    @property
    def is_same(self) -> bool:
        return self.has_same_rows and not self.columns


def compare(warehouse: Warehouse, before: Rows, after: Rows, tolerance: float = 0) -> Pair:
    """It asks the database twice only if rounding, or a nested value's form, may be all."""
    before, after, columns = pair_columns(warehouse, before, after, tolerance)
    old, new = fingerprints(warehouse, [before, after])
    floats, nested = float_columns(before), nested_columns(before)
    pair = Pair([before, after], [old, new], columns, old.equals(new))
    is_close = (old.rows, old.starts) == (new.rows, new.starts)
    if pair.has_same_rows or not is_close or not all(sums_agree(c, old, new) for c in floats):
        return pair
    if nested:
        rest = replace(pair, sides=[side.without(*nested) for side in pair.sides])
        is_same = not any(unmatched(warehouse, rest)) and hold_same_values(warehouse, before, after)
        return replace(pair, has_same_rows=is_same)
    return replace(pair, has_same_rows=bool(floats) and not any(unmatched(warehouse, pair)))


def unmatched(warehouse: Warehouse, pair: Pair) -> tuple[int, int]:
    """How many rows only the first side has, and only the second."""
    found = warehouse.measure(match(warehouse, pair, ((), ())), {0: "sum(lost)", 1: "sum(gained)"})
    return int(found[0] or 0), int(found[1] or 0)


def float_columns(rows: Rows) -> list[Column]:
    return [column for column in rows.columns if column.kind == "float"]


def match(warehouse: Warehouse, pair: Pair, labels: Sequence[Sequence[str]]) -> Rows:
    """Groups of rows, with their COUNTS. `labels` are expressions to keep, for each side.

    They come out as label_0 and so on. moved_0 counts the rows in which the first float changed.
    """
    (before, after), old = pair.sides, pair.prints[0]
    floats = float_columns(before)
    kept = "".join(f"label_{n}, " for n in range(len(labels[0])))
    numbers = [f"float_{n}" for n in range(len(floats))]
    grouping = kept + ", ".join([*numbers, "row_key"])
    cancelled = (
        f"select {grouping}, sum(1 - is_after) as before_rows, sum(is_after) as after_rows from"
        f" ({_side(warehouse, before, labels[0], 0)} union all"
        f" {_side(warehouse, after, labels[1], 1)}) as both_sides group by {grouping}"
    )
    means = [old.floats[column.name][1] / max(old.rows, 1) for column in floats]
    moves = [
        _moves(number, column, mean)
        for number, column, mean in zip(numbers, floats, means, strict=True)
    ]
    if floats:  # changes that cancel in each column's sum do not cancel in this
        mixed = " + ".join(f"{n + 1} * coalesce(abs({x}), 0)" for n, x in enumerate(numbers))
        loosest = max(floats, key=lambda column: column.rounding + column.tolerance)
        moves.append(_moves(f"sqrt({mixed} + {sum(means):e})", loosest, 0))
    paired = (
        f"select {kept}sum(before_rows) as before_rows, sum(after_rows) as after_rows,"
        " sum(greatest(before_rows - after_rows, 0)) as gone,"
        " sum(greatest(after_rows - before_rows, 0)) as come"
        + "".join(f", {sql} as moves_{n}" for n, sql in enumerate(moves))
        + f" from ({cancelled}) as cancelled"
        f" group by {kept}case when before_rows <> after_rows then row_key end"
    )
    differs = " or ".join(["gone <> come", *(f"moves_{n}" for n in range(len(moves)))])
    moved = "".join(
        f", case when gone = come and moves_{n} then gone else 0 end as moved_{n}"
        for n in range(len(floats))
    )
    return Rows(
        f"(select {kept}before_rows, after_rows, case when {differs} then gone else 0 end as lost,"
        f" case when {differs} then come else 0 end as gained{moved} from ({paired}) as paired)",
        (),
    )


def _side(warehouse: Warehouse, rows: Rows, labels: Sequence[str], is_after: int) -> str:
    selected = [
        f"{is_after} as is_after",
        f"{warehouse.hash([warehouse.unrounded(column) for column in rows.columns])} as row_key",
        *(f"{sql} as label_{n}" for n, sql in enumerate(labels)),
        *(f"{warehouse.finite(c.sql)} as float_{n}" for n, c in enumerate(float_columns(rows))),
    ]
    return f"select {', '.join(selected)} from {rows.sql}"


def _moves(number: str, column: Column, mean: float) -> str:
    net = "(after_rows - before_rows)"
    allowed = f"{column.rounding:e} * (sum(abs({net} * {number})) + {mean * _SHARE_OF_MEAN:e})"
    if column.tolerance:  # of one row, or a large group could hide a row that is far off
        allowed += f" + {column.tolerance:e} * max(abs({number}))"
    return f"abs(sum({net} * {number})) > {allowed}"
