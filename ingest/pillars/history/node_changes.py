"""Node definitions are stored only when they change."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property

from pillars.dbt.artifacts.graph import name_in
from pillars.dbt.artifacts.manifest import Manifest
from pillars.dbt.artifacts.runs import Run
from pillars.dbt.artifacts.values import Row, present
from pillars.history.check_ids import assign_check_ids
from pillars.history.layout import NODES
from pillars.history.markers import counted_loads, counted_markers
from pillars.history.store import History

# Dates what is known only from a run's results, so that any manifest overrides it.
BEFORE_ANY_MANIFEST = datetime(1970, 1, 1)
_ENABLED, _DISABLED, _REMOVED = "enabled", "disabled", "removed"
_COMPARED = ("definition_hash", "check_id")
_BRIEFLY = "node_id, is_removed, is_disabled, definition_hash, defined_at, check_id"


def stored_nodes(history: History, columns: str = "*") -> dict[str, Row]:
    """Each node's newest row."""
    rows = history.rows(f"""
        select * from (
            select {columns}, row_number() over (
                partition by node_id order by defined_at desc, load_id desc
            ) as place
            from {history.relation(NODES)}
            where load_id in ({counted_loads(history)})
        ) as definitions
        where place = 1""")
    return {row["node_id"]: present(row) for row in rows}


class NodeChanges:
    def __init__(self, history: History, newest_manifest: datetime | None) -> None:
        self._known = stored_nodes(history, _BRIEFLY)
        self._newest = newest_manifest or BEFORE_ANY_MANIFEST
        self._history = history
        self._definitions: dict[str, Row] | None = None

    def from_manifest(self, manifest: Manifest) -> list[Row]:
        self.assign_check_ids(manifest)
        at = manifest.artifact.generated_at
        if at <= self._newest:
            return self._from_late_manifest(manifest) if at < self._newest else []
        self._newest = at
        return self._remembered(self._changes(manifest, self._known))

    def assign_check_ids(self, manifest: Manifest) -> None:
        nodes = (manifest.nodes | manifest.disabled).values()
        assign_check_ids([node for node in nodes if "check_id" in node], self._known)

    def credit(self, run: Run) -> None:
        """Give the run's results the ids that history has for their checks."""
        described = run.manifest.nodes if run.manifest else {}
        for result in run.results:
            node = described.get(result["node_id"]) or self._known.get(result["node_id"], {})
            if "check_id" in node:
                result["check_id"] = node["check_id"]

    def _changes(self, manifest: Manifest, known: dict[str, Row]) -> list[Row]:
        rows = [
            node | {"is_removed": False, "is_disabled": False}
            for node_id, node in manifest.nodes.items()
            if _state(known.get(node_id)) != _ENABLED
            or any(known[node_id].get(name) != node.get(name) for name in _COMPARED)
        ]
        rows += self._disabled(manifest, known)
        rows += [
            self._in_full(node) | {"is_removed": True, "is_disabled": False}
            for node_id, node in known.items()
            if node_id not in manifest.nodes and node_id not in manifest.disabled
            if _state(node) != _REMOVED
        ]
        return [row | {"defined_at": manifest.artifact.generated_at} for row in rows]

    def _from_late_manifest(self, manifest: Manifest) -> list[Row]:
        """What it changed at its time, and what the next manifest then changed back."""
        at = manifest.artifact.generated_at
        following = min(time for time in self._manifest_times if time >= at)
        if following == at:
            return []
        self._manifest_times.append(at)
        timeline = sorted(self._timeline, key=lambda row: row["defined_at"])
        before = {row["node_id"]: row for row in timeline if row["defined_at"] <= at}
        redefined = {row["node_id"] for row in timeline if row["defined_at"] == following}
        rows = self._changes(manifest, before)
        for row in [row for row in rows if row["node_id"] not in redefined]:
            gone = row | {"is_removed": True, "is_disabled": False}
            rows.append(before.get(row["node_id"], gone) | {"defined_at": following})
        self._timeline += rows
        for row in rows:
            if row["defined_at"] >= self._known.get(row["node_id"], row)["defined_at"]:
                self._known[row["node_id"]] = row
        return rows

    @cached_property
    def _timeline(self) -> list[Row]:
        history = self._history
        rows = history.rows(f"""
            select * from {history.relation(NODES)}
            where load_id in ({counted_loads(history)}) order by load_id""")
        return list(map(present, rows))

    @cached_property
    def _manifest_times(self) -> list[datetime]:
        query = f"select finished_at from {counted_markers(self._history)} where kind = 'manifest'"
        return [self._newest, *(row["finished_at"] for row in self._history.rows(query))]

    def _disabled(self, manifest: Manifest, known: dict[str, Row]) -> Iterator[Row]:
        """A node that no job has been seen to enable is only noted, so that no view shows it."""
        current = {row.get("check_id") for row in known.values() if not row["is_removed"]}
        for node_id, node in manifest.disabled.items():
            before = known.get(node_id, {})
            is_described = "definition_hash" in before
            is_successor = "check_id" in node and node["check_id"] in current
            is_removed = not (is_described or is_successor or not before.get("is_removed", True))
            state = {"is_removed": is_removed, "is_disabled": True}
            state |= present({"check_id": node.get("check_id")})
            if any(before.get(name) != value for name, value in state.items()):
                yield (self._in_full(before) if is_described else node) | state

    def from_results(self, results: list[Row]) -> list[Row]:
        """Assets that no manifest has described yet."""
        unknown = {
            row["asset_id"]: row
            for row in results
            if row.get("asset_id") == row["node_id"] and row["node_id"] not in self._known
        }
        return self._remembered(
            [
                {
                    "node_id": node_id,
                    "resource_type": row["resource_type"],
                    "name": name_in(node_id),
                    "defined_at": BEFORE_ANY_MANIFEST,
                    "is_removed": row["run_at"] < self._newest,
                }
                for node_id, row in unknown.items()
            ]
        )

    def _in_full(self, node: Row) -> Row:
        """So that a removed node keeps its name and owner in history."""
        if "name" not in node:
            self._definitions = self._definitions or stored_nodes(self._history)
            node = self._definitions[node["node_id"]]
        return {name: value for name, value in node.items() if name != "place"}

    def _remembered(self, rows: list[Row]) -> list[Row]:
        self._known.update((row["node_id"], row) for row in rows)
        return rows


def _state(node: Row | None) -> str:
    if node and node.get("is_disabled"):
        return _DISABLED
    return _ENABLED if node and not node["is_removed"] else _REMOVED
