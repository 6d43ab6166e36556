"""What differs between two sets of rows with the same columns, and where."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pillars.compare import changed_rows, matching
from pillars.compare.breakdowns import (
    Cells,
    Values,
    count_by,
    is_among,
    label,
    narrowed,
    segment_columns,
)
from pillars.compare.profiles import Profile, differing_columns, profile
from pillars.compare.segments import NULL, Breakdown, Fault, Segment, Tally, find_segment
from pillars.compare.warehouse import Warehouse
from pillars.text.names import sounds_like_key

_MOST_MOVED = 3  # columns for which it says from what to what
# From a group's rows before, after, lost and gained: its rows that could be struck, and that were.
_VIEWS: dict[str, Callable[[float, float, float, float], Tally]] = {
    "lost": lambda before, after, lost, gained: Tally(before, 0, lost),
    "new": lambda before, after, lost, gained: Tally(after, 0, gained),
    # Where a column changed too, no row is matched, but the counts still tell.
    "fewer": lambda before, after, lost, gained: Tally(before, 0, max(before - after, 0)),
    "more": lambda before, after, lost, gained: Tally(after, 0, max(after - before, 0)),
}


@dataclass(frozen=True)
class Difference:
    before: Profile
    after: Profile
    lost: int  # rows that only the old side has, as they are
    gained: int
    changed_columns: list[str]  # whose values differ; every one, if rows came or went
    only_moved: bool  # each column has the values that it had, but in other rows
    duplicates: dict[tuple[str, ...], tuple[int, int]]  # by key; () is the whole row
    values: list[Values]
    struck: str  # the rows that the segments hold: lost, new or changed
    segments: list[Segment]  # none, one, or a pair
    time_column: str | None
    moves: dict[str, list[changed_rows.Move]]
    examples: list[changed_rows.Example]


def find_difference(
    warehouse: Warehouse,
    pair: matching.Pair,
    keys: Sequence[tuple[str, ...]] = (),
    time_column: str | None = None,
) -> Difference:
    """`keys` are declared. A column that is named like a key and was unique is one too."""
    sides, columns, names = pair.sides, pair.sides[0].columns, pair.sides[0].names
    declared = [key for key in keys if set(key) <= set(names)]
    likely = [(name,) for name in names if sounds_like_key(name)]
    old, new = (profile(warehouse, side, [*declared, *likely, ()]) for side in sides)
    unique = [*declared, *(key for key in likely if old.rows > 1 and not old.repeats[key])]

    distinct = {n: max(old.columns[n].distinct, new.columns[n].distinct) for n in names}
    segmented = segment_columns(columns, distinct, max(old.rows, new.rows))
    segmented += [time_column] if time_column else []
    of_sides = [[label(warehouse, side.column(name)) for name in segmented] for side in sides]
    matched = matching.match(warehouse, pair, of_sides)
    labels = {name: f"label_{n}" for n, name in enumerate(segmented)}
    floats = matching.float_columns(sides[0])
    amounts = [*matching.COUNTS, *(f"moved_{n}" for n in range(len(floats)))]
    cells = count_by(warehouse, matched, labels, amounts)
    _, _, lost, gained, *moved = cells.pop("").get(("", 0), [0] * len(amounts))

    moved_floats = [column.name for column, count in zip(floats, moved, strict=True) if count]
    differing = differing_columns(warehouse, sides)
    only_moved = not differing and old.rows == new.rows
    if only_moved and not moved_floats:
        differing = differing_columns(warehouse, sides, unique[0] if unique else names[:1])
    changed = [name for name in names if name in differing or name in moved_floats]

    def locate(view: str, counted: Cells) -> Segment | None:
        return find_segment(
            [
                Breakdown(
                    name,
                    {value: _VIEWS[view](*counts[:4]) for (value, _), counts in by_value.items()},
                    is_range=name == time_column,
                )
                for name, by_value in counted.items()
                if name
            ],
            Fault(),
        )

    view, struck = _view(lost, gained, old.rows, new.rows)

    def within(segment: Segment) -> Segment | None:
        rows = matched.where(is_among(warehouse, labels[segment.column], segment))
        others = {name: sql for name, sql in labels.items() if name != segment.column}
        return locate(view, count_by(warehouse, rows, others, matching.COUNTS)) if others else None

    repeated = [key for key in dict.fromkeys(unique) if new.repeats[key] > old.repeats[key]]
    if new.repeats[()] > old.repeats[()] and new.rows > old.rows:
        repeated = repeated or [()]
    # Without a key, a row is known by the columns that did not change.
    key = next((key for key in unique if not old.repeats[key] and not new.repeats[key]), ())
    steady = key or [c.name for c in columns if c.name not in changed and c.kind != "float"]
    recurring = [name for name in changed if name in segmented and name not in (time_column, *key)]
    is_paired = lost and gained and (key or old.rows == new.rows)
    moving = recurring[:_MOST_MOVED] if is_paired else []
    return Difference(
        old,
        new,
        int(lost),
        int(gained),
        changed,
        only_moved,
        {key: (old.repeats[key], new.repeats[key]) for key in repeated},
        _values({name: cells[name] for name in cells if name != time_column}) if new.rows else [],
        struck,
        narrowed(locate(view, cells), within),
        time_column,
        {name: changed_rows.moves(warehouse, sides, steady, name) for name in moving},
        changed_rows.examples(warehouse, sides, key, changed) if is_paired and key else [],
    )


def _view(lost: float, gained: float, before: int, after: int) -> tuple[str, str]:
    if before == after:
        return "lost", "changed"
    if before > after:
        return "fewer" if gained else "lost", "lost"
    return "more" if lost else "new", "new"


def _values(cells: Cells) -> list[Values]:
    found = []
    for name, by_value in cells.items():
        ranked = sorted(by_value.items(), key=lambda cell: (-sum(cell[1][:2]), cell[0]))
        went = [value for (value, _), counts in ranked if not counts[1] and value != NULL]
        came = [value for (value, _), counts in ranked if not counts[0] and value != NULL]
        if went or came:
            found.append(Values(name, went, came))
    return found
