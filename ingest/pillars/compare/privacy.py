"""The rule on private values, for what leaves the terminal. The checks follow the same one."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from pillars.dbt.artifacts.values import mapping, word
from pillars.dbt.package import call_macro
from pillars.text.names import words

EVERY_COLUMN = "*"
PRIVATE_MARKS = frozenset(["pii", "phi", "sensitive"])


@dataclass(frozen=True)
class Privacy:
    """Of one table. Names are in lower case."""

    is_private: bool = False
    private_columns: frozenset[str] = frozenset()
    listed_columns: frozenset[str] = frozenset()  # with `accepted_values`, or in `show_values`

    def is_marked(self, column: str) -> bool:
        return self.is_private or column.lower() in self.private_columns

    def may_name_values(self, column: str) -> bool:
        is_plain = column.isascii() and "_".join(words(column)) in _category_names()
        is_listed = not self.listed_columns.isdisjoint([column.lower(), EVERY_COLUMN])
        return (is_plain or is_listed) and not self.is_marked(column)


@cache
def _category_names() -> frozenset[str]:
    return frozenset(call_macro("arguments/category_names.sql", "_category_names"))


def is_marked(node: Mapping[str, Any]) -> bool:
    """Whether a table or a column of the manifest is tagged, or marked in its `meta`."""
    for holder in (node, mapping(node.get("config"))):
        marks = _marks([holder.get(key) for key in ("tags", "meta", "source_meta")])
        if any(PRIVATE_MARKS.intersection(words(mark)) for mark in marks):
            return True
    return False


def _marks(value: object) -> Iterator[str]:
    """Every text in it, and every key that is not denied, as in `pii: false`."""
    if isinstance(value, dict):
        for name, inner in value.items():
            if inner not in (None, False) and word(inner) not in ("false", "no", "none", "null"):
                yield from _marks([name, inner])
    elif isinstance(value, list):
        for inner in value:
            yield from _marks(inner)
    elif isinstance(value, str):
        yield value


def marked_columns(nodes: Iterable[Mapping[str, Any]]) -> frozenset[str]:
    return frozenset(
        bare_name(name)
        for node in nodes
        for name, column in mapping(node.get("columns")).items()
        if is_marked(mapping(column))
    )


def bare_name(column: str) -> str:
    return column.strip('"`').lower()
