"""What dbt's artifacts say about production's build and about this one."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from pillars.dbt.artifacts.files import identify, read_artifact
from pillars.dbt.artifacts.graph import reachable, reversed_edges
from pillars.dbt.artifacts.manifest import read_manifest
from pillars.dbt.artifacts.values import Row, listed, mapping, moment, strings, word
from pillars.errors import PillarsError
from pillars.text.names import bare_name

HOOKS = ("pre-hook", "post-hook")
_BUILDING_COMMANDS = ("build", "run", "seed", "snapshot", "retry")


class Build:
    """One manifest, with the run_results.json beside it if there is one."""

    def __init__(self, path: Path) -> None:
        artifact = identify(path)
        if not artifact or artifact.kind != "manifest":
            raise PillarsError(f"{path} is not a dbt manifest.")
        self.folder = path.parent
        self.document = read_artifact(artifact)
        manifest = read_manifest(artifact, self.document)
        self.project_name = manifest.project_name
        self.invocation_id = artifact.invocation_id
        metadata = mapping(self.document.get("metadata"))
        self.started_at = moment(metadata.get("run_started_at") or metadata.get("generated_at"))
        self.codes = manifest.codes
        # Its models, seeds, snapshots, sources and exposures.
        self.assets = {key: row for key, row in manifest.nodes.items() if "check_id" not in row}
        parents = {
            key: row.get("parent_ids", "").split("\n") for key, row in manifest.nodes.items()
        }
        self.parents = {key: list(filter(None, parents[key])) for key in self.assets}
        self.children = reversed_edges(self.parents)
        self._tests = reversed_edges({k: parents[k][:1] for k in parents if k not in self.assets})
        self.nodes: dict[str, Row] = {
            key: mapping(node)
            for section in ("nodes", "sources", "functions", "macros")
            for key, node in mapping(self.document.get(section)).items()
        }

        file = self.folder / "run_results.json"
        results = identify(file) if file.is_file() else None
        run = read_artifact(results) if results else {}
        self.arguments = mapping(run.get("args"))
        self.target: str | None = self.arguments.get("target") or None
        self.variables = mapping(self.arguments.get("vars"))  # those of --vars
        self.is_building = self.arguments.get("which") in _BUILDING_COMMANDS
        # After a later `dbt parse`, they may be the results of other code.
        is_own = results and manifest.is_of(results)
        self.statuses = {
            str(result.get("unique_id")): word(result.get("status"))
            for result in map(mapping, listed(run.get("results")))
            if self.is_building and is_own
        }

    def node(self, node_id: str) -> Row:
        return self.nodes.get(node_id, {})

    def config(self, node_id: str) -> Row:
        return mapping(self.node(node_id).get("config"))

    def settings(self, node_id: str) -> Row:
        """Its `meta.pillars`."""
        meta = mapping(self.node(node_id).get("meta")) | mapping(self.config(node_id).get("meta"))
        return mapping(meta.get("pillars"))

    def name(self, node_id: str) -> str:
        return str((self.assets.get(node_id) or self.node(node_id))["name"])

    def relation(self, node_id: str) -> str | None:
        """As SQL. An ephemeral model has none."""
        return self.node(node_id).get("relation_name") or None

    def materialized(self, node_id: str) -> str:
        return str(self.config(node_id).get("materialized") or "")

    def is_fresh(self, node_id: str) -> bool:
        """Whether this run built it whole. An incremental table may hold an earlier run's rows."""
        is_refreshed = self.config(node_id).get("full_refresh")
        is_refreshed = self.arguments.get("full_refresh") if is_refreshed is None else is_refreshed
        is_whole = is_refreshed or self.materialized(node_id) != "incremental"
        return bool(is_whole) and self.statuses.get(node_id) == "success"

    def lineage(self, *node_ids: str) -> set[str]:
        """The nodes and their ancestors."""
        return {*node_ids, *reachable(self.parents, node_ids)}

    def inlined(self, node_id: str) -> list[str]:
        """The node, and the ephemeral models that become part of its SQL."""
        above = reachable(self.parents, [node_id], lambda key: not self.relation(key))
        return [node_id, *sorted(key for key in above if not self.relation(key))]

    def inputs(self, node_id: str) -> set[str]:
        """The nodes whose relations its SQL reads."""
        parents = (key for node in self.inlined(node_id) for key in self.parents.get(node, []))
        return set(filter(self.relation, parents))

    def jinja(self, *node_ids: str) -> str:
        """Their code as it was written, with its hooks and its macros, except dbt's own."""
        macros = (key for key in reachable(self._calls, node_ids) if ".dbt." not in key)
        texts = [self.node(key).get("raw_code") for key in node_ids]
        texts += [self.node(key).get("macro_sql") for key in sorted(macros)]
        for config in map(self.config, node_ids):
            texts += [hook["sql"] for name in HOOKS for hook in listed(config.get(name))]
        return "\n".join(map(str, texts))

    def keys(self, node_id: str) -> list[tuple[str, ...]]:
        """Those that its tests and its config call unique."""
        keys = [strings(self.config(node_id).get("unique_key"))]
        for name, arguments, config in self._generic_tests(node_id):
            if name == "unique" and not config.get("where"):
                keys.append(strings(arguments.get("column_name")))
            keys.append(strings(arguments.get("combination_of_columns")))
        return [tuple(map(bare_name, key)) for key in keys if key]

    def timestamp_columns(self, node_id: str) -> list[str]:
        """Those that its config and its checks name."""
        holders = [self.settings(node_id), *(test[1] for test in self._generic_tests(node_id))]
        names = [holder.get("timestamp_column") for holder in holders]
        return [bare_name(n) for n in strings([*names, self.config(node_id).get("event_time")])]

    def _generic_tests(self, node_id: str) -> Iterator[tuple[str, Row, Row]]:
        for test in map(self.node, self._tests.get(node_id, [])):
            generic = mapping(test.get("test_metadata"))
            arguments = mapping(generic.get("kwargs"))
            yield word(generic.get("name")), arguments, mapping(test.get("config"))

    @cached_property
    def _calls(self) -> dict[str, list[str]]:
        needs = {key: mapping(node.get("depends_on")) for key, node in self.nodes.items()}
        return {key: strings(need.get("macros")) for key, need in needs.items()}


def read_state(state: Path) -> Build:
    files = [state, state / "manifest.json", state / "manifest.json.gz"]
    if not (file := next((file for file in files if file.is_file()), None)):
        raise PillarsError(
            f"There is no manifest.json in {state}: --state takes the folder of production's "
            "artifacts, as it does for dbt."
        )
    return Build(file)


def read_own_build(folder: Path) -> Build:
    if not (folder / "manifest.json").is_file():
        raise PillarsError(f"There is no manifest.json in {folder}: run `dbt build` first.")
    build = Build(folder / "manifest.json")
    if build.is_building and build.arguments.get("empty"):
        raise PillarsError("The last build had --empty, so it made no rows to compare.")
    return build
