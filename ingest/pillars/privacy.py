"""Which of a table's values may be stored or printed. The rule is the checks' own macros."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pillars.dbt.artifacts.values import listed, mapping, strings
from pillars.dbt.package import call_macro

_MACROS = "arguments/privacy.sql"


@dataclass(frozen=True)
class Privacy:
    """Of one table, by what these manifests say of it. `Privacy()` hides nothing."""

    node_id: str = ""
    manifests: Sequence[Mapping[str, Any]] = field(default=(), repr=False)

    def may_name_values(self, column: str) -> bool:
        found = self.of(column)
        return not found or ("shown" in found and not self.is_marked(column))

    def is_marked(self, column: str) -> bool:
        """Whether even its sums and its days are private."""
        return bool(self.of(column) - {"shown", "unnamed"})

    @property
    def has_marks(self) -> bool:
        """Whether anything in the table or upstream has one."""
        return any(marks["table"] or marks["columns"] for marks in self._marks)

    def hides_groups(self, column: str) -> bool:
        """Whether `partition_by` on this column names no group."""
        return any(call_macro(_MACROS, "_hides_groups", marks, column) for marks in self._marks)

    def of(self, column: str) -> set[str]:
        """What the macro `_privacy_of` says of the column, under each manifest."""
        return {call_macro(_MACROS, "_privacy_of", marks, column) for marks in self._marks}

    @cached_property
    def _marks(self) -> list[Any]:
        return [_marks_in(manifest, self.node_id) for manifest in self.manifests]


def privacy_of(node_id: str, *manifests: Mapping[str, Any]) -> Privacy:
    """A mark in any manifest counts. A table that none describes may have any mark."""
    knowing = [
        manifest
        for manifest in manifests
        if any(node_id in mapping(manifest.get(part)) for part in ("nodes", "sources"))
    ]
    return Privacy(node_id, knowing or [{"nodes": {node_id: {"tags": ["private"]}}}])


def personal_values() -> str:
    """A pattern for what `partition_by` does not name in any column that is not `shown`."""
    return str(call_macro(_MACROS, "_personal_values"))


def shows_all(is_asked_to: bool) -> bool:
    """Whoever sits at a terminal can query the table. A pipe may lead to a CI log."""
    return is_asked_to or sys.stdout.isatty()


def _marks_in(manifest: Mapping[str, Any], node_id: str) -> object:
    nodes, sources = mapping(manifest.get("nodes")), mapping(manifest.get("sources"))
    shown = [
        name
        for test in nodes.values()
        if (arguments := mapping(mapping(test.get("test_metadata")).get("kwargs")))
        and node_id in strings(test.get("attached_node") or test["depends_on"]["nodes"])
        for name in listed(arguments.get("show_values"))
    ]
    return call_macro(_MACROS, "_privacy_marks", nodes, sources, node_id, shown)
