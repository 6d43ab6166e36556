"""Pairs the columns of two sets of rows, and brings those whose type changed into one form."""

import re
from dataclasses import dataclass, replace

from pillars.compare.warehouse import Column, Rows, Warehouse

_EXACT = ("integer", "decimal", "date", "boolean", "text")
_MOST_PAIRS = 100  # of a dropped and an added column, each of which takes a scan


@dataclass(frozen=True)
class ColumnChanges:
    added: list[str]
    dropped: list[str]
    renamed: dict[str, str]  # from the old name to the new
    retyped: dict[str, tuple[str, str]]
    unreadable: list[str]  # on both sides, but of a type that cannot be compared

    def __bool__(self) -> bool:
        return bool(self.added or self.dropped or self.renamed or self.retyped)


def pair_columns(
    warehouse: Warehouse, before: Rows, after: Rows, tolerance: float = 0
) -> tuple[Rows, Rows, ColumnChanges]:
    """Both sides with only the columns that they share, in one order and under the new names."""
    old, new = ({column.name: column for column in side.columns} for side in (before, after))
    spellings = {name.lower(): name for name in new if name not in old}
    names = {name: name if name in new else spellings.get(name.lower()) for name in old}
    kept = {name: now for name, now in names.items() if now}
    renamed = _renamed(warehouse, before, after, kept)
    names |= renamed
    if warehouse.dialect.names_have_case:
        renamed |= {name: now for name, now in kept.items() if name != now}
    shared = [(replace(old[name], name=now), new[now]) for name, now in names.items() if now]
    changes = ColumnChanges(
        added=[name for name in new if name not in names.values()],
        dropped=[name for name in old if not names[name]],
        renamed=renamed,
        retyped={now.name: (was.type, now.type) for was, now in shared if was.type != now.type},
        unreadable=[now.name for was, now in shared if "unreadable" in (was.kind, now.kind)],
    )
    pairs = [pair for pair in shared if pair[1].name not in changes.unreadable]
    sides = pairs, [(now, was) for was, now in pairs]
    of_before, of_after = (
        tuple(_lenient(warehouse, _like(warehouse, *pair), tolerance) for pair in side)
        for side in sides
    )
    return replace(before, columns=of_before), replace(after, columns=of_after), changes


def _renamed(
    warehouse: Warehouse, before: Rows, after: Rows, kept: dict[str, str]
) -> dict[str, str]:
    """A column was renamed if a new one holds its values, beside the first that both sides have."""
    dropped, added = before.without(*kept).columns, after.without(*kept.values()).columns
    pairs = [(was, now) for was in dropped for now in added if was.kind == now.kind != "unreadable"]
    shared = ((before.column(name), after.column(now)) for name, now in kept.items())
    anchor = [(was, now) for was, now in shared if was.type == now.type and was.kind in _EXACT][:1]
    renamed: dict[str, str] = {}
    for was, now in pairs[:_MOST_PAIRS]:
        if was.name in renamed or now.name in renamed.values():
            continue
        keys = [warehouse.hash([pair[n].sql for pair in [*anchor, (was, now)]]) for n in (0, 1)]
        values = " union all ".join(
            f"select distinct {n} as side, {keys[n]} as pair_key from {rows.sql}"
            for n, rows in enumerate((before, after))
        )
        ((both, of_new, distinct),) = warehouse.query(
            f"select count(*), sum(side), count(distinct pair_key) from ({values}) as both_sides"
        )
        if both - distinct > max(0.9 * min(both - int(of_new or 0), int(of_new or 0)), 1):
            renamed[was.name] = now.name
    return renamed


def _lenient(warehouse: Warehouse, column: Column, tolerance: float) -> Column:
    """Whole numbers stay exact, since they count or name things."""
    if not tolerance or column.kind not in ("decimal", "float"):
        return column
    sql = warehouse.cast(column.sql, "double")
    return replace(column, kind="float", sql=sql, tolerance=tolerance)


def _like(warehouse: Warehouse, column: Column, other: Column) -> Column:
    """The column in a form that the other takes too."""
    dialect, kinds = warehouse.dialect, {column.kind, other.kind}
    if column.type == other.type:
        return column
    if kinds <= {"integer", "decimal"}:
        scale = max(map(int, re.findall(r", ?(\d+)\)", column.type + other.type)), default=0)
        sql = dialect.decimal.format(column.sql, scale)
        return replace(column, kind="decimal" if "decimal" in kinds else "integer", sql=sql)
    if column.is_number and other.is_number:
        coarser = max(column, other, key=lambda side: side.rounding)
        return Column(column.name, coarser.type, "float", warehouse.cast(column.sql, "double"))
    if column.is_time and other.is_time:
        return replace(column, kind="timestamp", sql=warehouse.cast(column.sql, "datetime"))
    return replace(column, kind="text", sql=warehouse.text(column.sql))
