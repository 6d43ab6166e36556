"""What must be unique beside a table's own key: the columns that are joined on, and a grain."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from pillars.history.writers.base import DatabaseError
from pillars.suggest.assets import Asset
from pillars.suggest.survey import PLAIN_NAME, ROWS_TO_TRUST_A_GUESS
from pillars.suggest.tables import Column, Table
from pillars.text import names

_MOST_TRIED = 12
_NEARLY_UNIQUE = 0.98  # such a column is meant to be; the replay says what is wrong with it


def joined_keys(asset: Asset, table: Table, columns: Sequence[Column]) -> dict[str, str]:
    """What other models join on and has no repeats now, each with the first such model."""
    readers: dict[tuple[Column, ...], str] = {}
    for reader, words in asset.joins:
        named = tuple(column for column in columns if column.name.lower() in words)
        for key in [*((column,) for column in named), named]:
            readers.setdefault(key, reader)
    # Amounts and times differ from row to row by chance, and so does anything in a few rows.
    likely = [key for key in readers if len(key) > 1 or (key and _can_identify(key[0], columns))]
    found: list[tuple[Column, ...]] = []
    for key, rows in _unique_among(table, sorted(likely, key=len)):
        is_trusted = rows >= ROWS_TO_TRUST_A_GUESS or (key == (columns[0],) and not asset.groupings)
        if is_trusted and not any(set(shorter) < set(key) for shorter in found):
            found.append(key)
    return {_sql(table, key): readers[key] for key in found}


def grain(asset: Asset, table: Table, columns: Sequence[Column]) -> str | None:
    """What the model groups by, if that has no repeats."""
    keys = []
    for words in asset.groupings:
        if words[:1] == ["all"]:
            keys.append(tuple(column for column in columns if not _is_measure(column)))
        else:
            places = enumerate(columns, start=1)
            keys.append(tuple(c for n, c in places if c.name.lower() in words or str(n) in words))
    unique = _unique_among(table, list(dict.fromkeys(filter(None, keys))), share=1)
    return next((_sql(table, key) for key, rows in unique if rows >= ROWS_TO_TRUST_A_GUESS), None)


def _unique_among(
    table: Table, keys: Sequence[tuple[Column, ...]], share: float = _NEARLY_UNIQUE
) -> Iterator[tuple[tuple[Column, ...], int]]:
    """Each with its number of values."""
    plain = [key for key in keys if all(PLAIN_NAME.fullmatch(column.name) for column in key)]
    tried = {
        key: key[0] if len(key) == 1 else Column(_sql(table, key), _sql(table, key), "text")
        for key in plain[:_MOST_TRIED]
    }
    if not tried:
        return
    with suppress(DatabaseError):  # a type that cannot be compared, or be made text
        first = table.first_rows([], list(tried.values()))
        for key, column in tried.items():
            if first.distinct[column] >= max(2, share * first.filled[column]):
                yield key, first.filled[column]


def _sql(table: Table, key: Sequence[Column]) -> str:
    return table.as_one_column([column.name for column in key])


def _is_measure(column: Column) -> bool:
    return column.is_number and not names.sounds_like_key(column.name)


def _can_identify(column: Column, columns: Sequence[Column]) -> bool:
    return column.type in ("text", "integer", "date") or column == columns[0]
