"""Sets each changed row beside its old self, to say from what to what its values went."""

from collections.abc import Sequence

from pillars.compare.breakdowns import label
from pillars.compare.segments import NULL
from pillars.compare.warehouse import Rows, Warehouse

_MOST_EXAMPLES = 3
_MOST_COLUMNS = 5
_MOST_MOVES = 3

Example = tuple[dict[str, str], dict[str, tuple[str, str]]]  # a key, and values before and after
Move = tuple[str, str, int]  # from one value, to another, in so many rows


def examples(
    warehouse: Warehouse, sides: Sequence[Rows], key: Sequence[str], changed: Sequence[str]
) -> list[Example]:
    """The first few rows, in the order of their key."""
    changed = [name for name in changed if name not in key][:_MOST_COLUMNS]
    if not changed:
        return []
    paired, differs = _paired(warehouse, sides, key, changed)
    keys = [f"key_{n}" for n in range(len(key))]
    values = [f"{side}_{n}" for n in range(len(changed)) for side in ("old", "new")]
    texts = [f"coalesce({warehouse.text(name)}, '{NULL}')" for name in [*keys, *values]]
    found = []
    for row in warehouse.query(
        f"select {', '.join(f'{text} as text_{n}' for n, text in enumerate(texts))} from {paired}"
        f" where {' or '.join(differs)} order by {', '.join(keys)} limit {_MOST_EXAMPLES}"
    ):
        pairs = zip(changed, row[len(key) :: 2], row[len(key) + 1 :: 2], strict=True)
        moved = {name: (old, new) for name, old, new in pairs if old != new}
        found.append((dict(zip(key, row, strict=False)), moved))
    return found


def moves(
    warehouse: Warehouse, sides: Sequence[Rows], key: Sequence[str], column: str
) -> list[Move]:
    """The commonest, if they are most of the column's changes. `key` need not be unique."""
    paired, (differs,) = _paired(warehouse, sides, key, [column])
    old, new = (f"coalesce({warehouse.text(name)}, '{NULL}')" for name in ("old_0", "new_0"))
    rows = warehouse.query(
        f"select {old}, {new}, count(*) from {paired} where {differs}"
        " group by 1, 2 order by 3 desc, 1, 2"
    )
    counts = [count for _, _, count in rows]
    return rows[:_MOST_MOVES] if 2 * sum(counts[:_MOST_MOVES]) > sum(counts) else []


def _paired(
    warehouse: Warehouse, sides: Sequence[Rows], key: Sequence[str], columns: Sequence[str]
) -> tuple[str, list[str]]:
    """Rows with key_0, old_0 and new_0 and so on, and for each column the test that it differs."""
    selects = []
    for side, prefix in zip(sides, ("old", "new"), strict=True):
        keys, values = ([side.column(name).sql for name in names] for names in (key, columns))
        identity = warehouse.hash(keys)
        order = label(warehouse, side.column(columns[0]))
        selected = [
            f"{identity} as {prefix}_key",
            f"row_number() over (partition by {identity} order by {order}) as {prefix}_place",
            *(f"{sql} as {prefix}_{n}" for n, sql in enumerate(values)),
            *(f"{sql} as key_{n}" for n, sql in enumerate(keys) if prefix == "new"),
        ]
        selects.append(f"(select {', '.join(selected)} from {side.sql}) as {prefix}_rows")
    differs = []
    for n, column in enumerate(map(sides[0].column, columns)):
        share = column.rounding + column.tolerance
        far = f" and not coalesce(abs(new_{n} - old_{n}) < {share:e} * abs(old_{n}), false)"
        differs.append(f"(old_{n} is distinct from new_{n}{far * (column.kind == 'float')})")
    return f"{' join '.join(selects)} on old_key = new_key and old_place = new_place", differs
