"""Compares structs, arrays and JSON by their values, where their texts differ.

The order of a JSON object's keys does not count, nor does the rounding of a number inside.
"""

import json
import math
import re
from collections import defaultdict
from contextlib import suppress

from pillars.compare.warehouse import Rows, Warehouse

_MOST_ROWS = 200_000  # that are fetched; with more, the texts decide
_FRACTION = re.compile(r"(-?\d+\.\d+(?:[eE][-+]?\d+)?|(?<![\w.])-?\d+(?![\w.]))")
_DIGITS_OF_ROUNDING = 15  # a number that rounding has moved is written with at least so many


def nested_columns(rows: Rows) -> list[str]:
    return [column.name for column in rows.columns if column.kind == "other"]


def hold_same_values(warehouse: Warehouse, before: Rows, after: Rows) -> bool:
    """Whether the rows that are alike in their plain columns are alike in the nested ones."""
    nested = nested_columns(before)
    selects = []
    for sign, side in ((-1, before), (1, after)):
        plain = [warehouse.unrounded(column) for column in side.without(*nested).columns]
        texts = "".join(f", {side.column(name).sql} as text_{n}" for n, name in enumerate(nested))
        selects.append(
            f"select {sign} as net, {warehouse.hash(plain)} as plain{texts} from {side.sql}"
        )
    grouping = "plain" + "".join(f", text_{n}" for n in range(len(nested)))
    unmatched = warehouse.query(
        f"select sum(net), {grouping} from ({' union all '.join(selects)}) as both_sides"
        f" group by {grouping} having sum(net) <> 0 limit {_MOST_ROWS + 1}"
    )
    if len(unmatched) > _MOST_ROWS:
        return False
    groups: dict[object, tuple[list[list[str]], list[list[str]]]] = defaultdict(lambda: ([], []))
    for net, plain_key, *values in unmatched:
        pieces = _FRACTION.split("\n".join(map(_ordered, values)))
        groups[plain_key, tuple(pieces[::2])][net > 0].extend([pieces[1::2]] * abs(int(net)))
    return all(len(old) == len(new) and _pair_up(old, new) for old, new in groups.values())


def _ordered(text: str | None) -> str:
    with suppress(ValueError, RecursionError):
        return json.dumps(json.loads(text or "", parse_float=_marked), sort_keys=True)
    return repr(text)


def _marked(number: str) -> list[str]:
    """Keeps every digit of a fraction, and tells it from a text."""
    return ["number", number]


def _pair_up(old: list[list[str]], new: list[list[str]]) -> bool:
    old, new = (
        sorted(side, key=lambda row: [float(f"{float(x):.8g}") for x in row]) for side in (old, new)
    )
    return all(all(map(_are_close, *rows)) for rows in zip(old, new, strict=True))


def _are_close(one: str, other: str) -> bool:
    may_be_rounded = any("." in x and len(x) > _DIGITS_OF_ROUNDING for x in (one, other))
    return one == other or (
        may_be_rounded and math.isclose(float(one), float(other), rel_tol=1e-13)
    )
