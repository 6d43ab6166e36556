"""Finds what must stay unique in a table: its own key, and the columns that are joined on."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from pillars.history.writers.base import DatabaseError
from pillars.suggest.assets import Asset
from pillars.suggest.tables import Column, Table
from pillars.text import names

_MOST_TRIED = 12
_ROWS_TO_TRUST_A_GUESS = 20  # in fewer, anything may be unique by chance
_NEARLY_UNIQUE = 0.98  # such a column is meant to be; the replay says what is wrong with it


@dataclass(frozen=True)
class Key:
    columns: tuple[Column, ...]
    reason: str
    is_guess: bool = True
    is_joined_on: bool = False


def keys_of(asset: Asset, table: Table) -> list[Key]:
    """At most one key of its own, and the narrowest of those that are joined on."""
    found: dict[tuple[Column, ...], Key] = {}
    if asset.unique_key:
        declared = tuple(c for name in asset.unique_key if (c := table.plain_column(name)))
        if len(declared) == len(asset.unique_key):
            found[declared] = Key(declared, "it is the unique_key")
    likely = list(_likely_keys(asset, table))[:_MOST_TRIED]
    tried = {key: table.as_one_column(key.columns) for key in likely}
    with suppress(DatabaseError):  # a type that cannot be compared, or be made text
        first = table.first_rows([], list(dict.fromkeys(tried.values())))
        for key, column in tried.items():
            rows = first.filled[column]
            is_unique = first.distinct[column] >= max(1, _NEARLY_UNIQUE * rows)
            is_needless = any(set(other) < set(key.columns) for other in found) or (
                not key.is_joined_on and bool(found)
            )
            if is_unique and not is_needless and rows >= _ROWS_TO_TRUST_A_GUESS * key.is_guess:
                found[key.columns] = key
    return list(found.values())


def _likely_keys(asset: Asset, table: Table) -> Iterator[Key]:
    # Amounts and times differ from row to row by chance.
    plain = {c.name: c for c in table.columns if c.is_plain and c.type not in ("number", "other")}
    first = table.columns[0]
    if not asset.unique_key:
        for name in names.named_keys(asset.name, list(plain)):
            yield Key((plain[name],), "it is named as the key", is_guess=False)
        if first.name in plain and (names.sounds_like_key(first.name) or first.type == "date"):
            yield Key((first,), "it is the first column, and no value repeats")
    readers: dict[tuple[Column, ...], str] = {}
    for reader, words in asset.joins:
        named = tuple(c for c in table.columns if c.is_plain and c.name.lower() in words)
        alone = [(c,) for c in named if c.type in ("text", "integer", "date") or c == first]
        for columns in [*alone, *([named] if named[1:] else [])]:
            readers.setdefault(columns, reader)
    for columns in sorted(readers, key=len):
        reason = f"{readers[columns]} joins on it, and a repeat would multiply its rows"
        yield Key(columns, reason, columns != (first,) or asset.is_summary, is_joined_on=True)
