"""What dbt's artifacts say about production's build and about this one."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from pillars.dbt.artifacts.files import identify, read_artifact
from pillars.dbt.artifacts.graph import reachable, reversed_edges
from pillars.dbt.artifacts.manifest import read_manifest
from pillars.dbt.artifacts.values import Row, listed, mapping, moment, strings, word
from pillars.errors import PillarsError
from pillars.privacy import Privacy, privacy_of
from pillars.text.names import bare_name

_BUILDING_COMMANDS = ("build", "run", "seed", "retry")
# These configs describe a model, and cannot change its rows.
_DESCRIPTIVE = ("meta", "tags", "docs", "persist_docs", "group", "access", "grants")


class Build:
    """One manifest. `assets` are its models, seeds, snapshots, sources and exposures."""

    def __init__(self, path: Path) -> None:
        artifact = identify(path)
        if not artifact or artifact.kind != "manifest":
            raise PillarsError(f"{path} is not a dbt manifest.")
        self.document = document = read_artifact(artifact)
        manifest = read_manifest(artifact, document)
        self.project_name = manifest.project_name
        self.written_at = artifact.generated_at
        self.assets = {key: row for key, row in manifest.nodes.items() if "check_id" not in row}
        self.parents = {key: _lines(row.get("parent_ids")) for key, row in self.assets.items()}
        self.children = reversed_edges(self.parents)
        self._tests = reversed_edges(
            {
                key: _lines(row.get("parent_ids"))[:1]
                for key, row in manifest.nodes.items()
                if "check_id" in row
            }
        )
        self._raw = mapping(document.get("nodes")) | mapping(document.get("sources"))
        self._macros = mapping(document.get("macros"))

    def node(self, node_id: str) -> Row:
        return mapping(self._raw.get(node_id))

    def relation(self, node_id: str) -> str | None:
        """As SQL. An ephemeral model has none."""
        return self.node(node_id).get("relation_name") or None

    def materialized(self, node_id: str) -> str:
        return str(self.assets.get(node_id, {}).get("materialized") or "")

    def lineage(self, node_id: str) -> list[str]:
        """The node and its ancestors."""
        return [node_id, *sorted(reachable(self.parents, [node_id]))]

    def code(self, node_id: str) -> str:
        """As it was written, with the macros that it calls."""
        return f"{self.node(node_id).get('raw_code') or ''}\n{self._macro_code(node_id)}"

    def edit_since(self, old: "Build", node_id: str) -> str | None:
        """What was done to the node's own definition, in words."""
        was, now = old.node(node_id), self.node(node_id)
        if not was:
            return "new"
        if was.get("checksum") != now.get("checksum"):
            return "file changed" if now.get("resource_type") == "seed" else "SQL changed"
        if old._macro_code(node_id) != self._macro_code(node_id):
            return "macro changed"
        return "config changed" if _settings(was) != _settings(now) else None

    def keys(self, node_id: str) -> list[tuple[str, ...]]:
        """Those that its tests and its config call unique."""
        keys = [strings(mapping(self.node(node_id).get("config")).get("unique_key"))]
        for name, arguments, config in self._generic_tests(node_id):
            if name == "unique" and not config.get("where"):
                keys.append(strings(arguments.get("column_name")))
            keys.append(strings(arguments.get("combination_of_columns")))
        return [tuple(map(bare_name, key)) for key in keys if key]

    def timestamp_columns(self, node_id: str) -> list[str]:
        """Those that its config and its checks name."""
        config = mapping(self.node(node_id).get("config"))
        holders = [mapping(mapping(config.get("meta")).get("pillars"))]
        holders += [arguments for _, arguments, _ in self._generic_tests(node_id)]
        names = [holder.get("timestamp_column") for holder in holders]
        return [bare_name(name) for name in strings([*names, config.get("event_time")])]

    def privacy(self, old: "Build", node_id: str) -> Privacy:
        return privacy_of(node_id, self.document, old.document)

    def _generic_tests(self, node_id: str) -> Iterator[tuple[str, Row, Row]]:
        for test in map(self.node, self._tests.get(node_id, [])):
            generic = mapping(test.get("test_metadata"))
            arguments = mapping(generic.get("kwargs"))
            yield word(generic.get("name")), arguments, mapping(test.get("config"))

    def _macro_code(self, node_id: str) -> str:
        called = _macros_of(self.node(node_id))
        macros = sorted({*called, *reachable(self._macro_calls, called)})
        # dbt's own differ with its version, which is no part of a pull request.
        own = (key for key in macros if not key.startswith("macro.dbt."))
        return "\n".join(str(mapping(self._macros.get(key)).get("macro_sql")) for key in own)

    @cached_property
    def _macro_calls(self) -> dict[str, list[str]]:
        return {key: _macros_of(mapping(macro)) for key, macro in self._macros.items()}


@dataclass(frozen=True)
class Run:
    """This target's last dbt command. A later `dbt test` leaves nothing known of the build."""

    arguments: Row
    statuses: dict[str, str]
    started_at: datetime | None

    @property
    def target(self) -> str | None:
        return self.arguments.get("target") or None


def read_state(state: Path) -> Build:
    files = [state, state / "manifest.json", state / "manifest.json.gz"]
    if not (file := next((file for file in files if file.is_file()), None)):
        raise PillarsError(
            f"There is no manifest.json in {state}: --state takes the folder of production's "
            "artifacts, as it does for dbt."
        )
    return Build(file)


def read_own_build(folder: Path) -> tuple[Build, Run]:
    if not (folder / "manifest.json").is_file():
        raise PillarsError(f"There is no manifest.json in {folder}: run `dbt build` first.")
    path = folder / "run_results.json"
    artifact = identify(path) if path.is_file() else None
    document = read_artifact(artifact) if artifact else {}
    arguments = mapping(document.get("args"))
    is_build = arguments.get("which") in _BUILDING_COMMANDS
    if is_build and arguments.get("empty"):
        raise PillarsError("The last build had --empty, so it made no rows to compare.")
    results = [mapping(result) for result in listed(document.get("results")) if is_build]
    steps = (mapping(step) for result in results for step in listed(result.get("timing")))
    return Build(folder / "manifest.json"), Run(
        arguments,
        {str(result.get("unique_id")): word(result.get("status")) for result in results},
        min(filter(None, (moment(step.get("started_at")) for step in steps)), default=None),
    )


def _lines(stored: str | None) -> list[str]:
    return stored.split("\n") if stored else []


def _macros_of(node: Row) -> list[str]:
    return strings(mapping(node.get("depends_on")).get("macros"))


def _settings(node: Row) -> dict[str, Any]:
    written = mapping(node.get("unrendered_config"))
    return {name: value for name, value in written.items() if name not in _DESCRIPTIVE}
