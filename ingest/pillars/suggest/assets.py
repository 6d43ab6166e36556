"""What dbt knows of each of the project's sources, seeds, snapshots and models."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import chain
from pathlib import Path
from typing import Any

from pillars.dbt.options import DbtOptions
from pillars.errors import PillarsError
from pillars.privacy import Privacy
from pillars.suggest import model_sql
from pillars.suggest.dbt_runs import Dbt

_KINDS = ("source", "seed", "snapshot", "model")
_DEFAULT_TIMESTAMP = "meta.pillars.timestamp_column"


@dataclass(eq=False)
class Asset:
    id: str
    kind: str
    name: str
    relation: str = ""  # as SQL
    source_name: str | None = None
    version: str | None = None
    package: str | None = None  # that declares it, if the project itself does not
    materialized: str | None = None
    parents: list[str] = field(default_factory=list)
    is_pass_through: bool = False  # a view that only renames, casts or filters one table
    yaml_file: Path = Path()  # in the project; it need not exist
    is_described: bool = True  # whether that file has an entry for it
    # The columns that the user has named, each with the setting that names it.
    event_columns: dict[str, str] = field(default_factory=dict)
    load_columns: dict[str, str] = field(default_factory=dict)
    unique_key: list[str] = field(default_factory=list)
    tests: set[tuple[str, str]] = field(default_factory=set)  # name and lower-case column, or ""
    as_source: dict[str, Any] = field(default_factory=dict)  # its table, as a source's YAML
    suggestible_tests: list[str] = field(default_factory=list)  # enabled, of the kinds proposed
    other_test_count: int = 0
    privacy: Privacy = field(default_factory=Privacy)
    is_summary: bool = False  # its SQL groups rows
    summed: set[str] = field(default_factory=set)  # the names that its SQL adds up
    joins: list[tuple[str, list[str]]] = field(default_factory=list)  # in its children's, by name
    is_exposed: bool = False  # whether an exposure reads it directly
    feeds_an_exposure: bool = False
    feeds_an_incremental: bool = False
    descendant_count: int = 0

    @property
    def label(self) -> str:
        version = f".v{self.version}" if self.version else ""
        return f"{self.source_name}.{self.name}" if self.source_name else self.name + version

    @property
    def has_default_timestamp(self) -> bool:
        """Then a check without `timestamp_column` still judges periods."""
        return _DEFAULT_TIMESTAMP in self.event_columns.values()

    @property
    def reference(self) -> str:
        """As a test's argument."""
        if self.source_name:
            return f"source({self.source_name!r}, {self.name!r})"
        return f"ref({self.name!r}, v={self.version!r})" if self.version else f"ref({self.name!r})"

    def has_test(self, *names: str) -> bool:
        return any(name in names for name, _ in self.tests)


def read_assets(manifest: Any, options: DbtOptions, credentials: Any) -> list[Asset]:
    """Each after its parents."""
    tests = defaultdict(list)
    # A disabled test counts, so that disabling one declines it for good.
    for node in chain(manifest.nodes.values(), *manifest.disabled.values()):
        if metadata := getattr(node, "test_metadata", None):
            tests[metadata.kwargs.get("model")].append(node)
    assets = {
        node.unique_id: _asset(node, tests[_as_tests_name_it(node)], options)
        for node in chain(manifest.sources.values(), manifest.nodes.values())
        if node.resource_type in _KINDS and node.package_name != "pillars"
    }
    manifest.build_flat_graph()
    for asset in assets.values():
        asset.privacy = Privacy(asset.id, [manifest.flat_graph])
        if asset.materialized == "external" and getattr(credentials, "path", "") == ":memory:":
            _read_from_file(asset, manifest.nodes[asset.id], credentials.external_root)
    graph = {name: assets[name].parents for name in sorted(assets)}
    ordered = [assets[name] for name in TopologicalSorter(graph).static_order() if name in assets]
    _look_downstream(ordered, manifest)
    return ordered


def _read_from_file(asset: Asset, node: Any, root: str) -> None:
    """A DuckDB in memory forgets the view on an external model's file when dbt ends."""
    config = node.config.to_dict()
    file_format = config.get("format") or "parquet"
    is_partitioned = "partition_by" in (config.get("options") or {})
    usual_path = f"{root}/{node.alias}" + ("" if is_partitioned else f".{file_format}")
    path = config.get("location") or usual_path
    path += f"/**/*.{file_format}" * is_partitioned
    asset.relation = "'" + path.replace("'", "''") + "'"
    asset.as_source["table"]["config"]["meta"] |= {"external_location": asset.relation}


def _look_downstream(ordered: Sequence[Asset], manifest: Any) -> None:
    assets = {asset.id: asset for asset in ordered}
    exposed = {name for each in manifest.exposures.values() for name in each.depends_on.nodes}
    descendants: dict[str, set[str]] = defaultdict(set)
    for asset in reversed(ordered):
        asset.is_exposed = asset.id in exposed
        asset.feeds_an_exposure |= asset.is_exposed
        asset.descendant_count = len(descendants[asset.id])
        code = manifest.nodes[asset.id].raw_code if asset.parents else ""
        joins = [(asset.label, words) for words in model_sql.joins(code)]
        if asset.materialized == "ephemeral":  # it has no table, so its parents answer for it
            joins += asset.joins
        for parent in (assets[name] for name in asset.parents if name in assets):
            descendants[parent.id] |= {asset.id, *descendants[asset.id]}
            parent.joins += joins
            parent.feeds_an_exposure |= asset.feeds_an_exposure
            parent.feeds_an_incremental |= (
                asset.feeds_an_incremental or asset.materialized == "incremental"
            )


def selected(assets: list[Asset], selectors: Sequence[str], dbt: Dbt, manifest: Any) -> list[Asset]:
    """By dbt's selectors. As in `pillars status`, a source needs no `source:` before its name,
    an exposure stands for its ancestors, and `owner:` is understood."""
    if not selectors:
        return [asset for asset in assets if not asset.package]
    words = []
    for word in " ".join(selectors).split():
        if word.startswith("-"):
            raise PillarsError(f"`{word}` is not a selector.")
        words.append(re.sub("^owner:", "config.meta.owner:", re.sub("^(?=exposure:)", "+", word)))
        name = word.strip("+")
        words += [
            word.replace(name, f"source:{asset.label}")
            for asset in assets
            if asset.kind == "source" and name in (asset.name, asset.label)
        ]
    ids = dbt.select(manifest, words)
    chosen = [asset for asset in assets if asset.id in ids]
    if not chosen:
        raise PillarsError(f"`{' '.join(selectors)}` selects no source or model.")
    return chosen


def _as_tests_name_it(node: Any) -> str:
    if node.resource_type == "source":
        call = f"source('{node.source_name}', '{node.name}')"
    elif getattr(node, "version", None):
        call = f"ref('{node.name}', version='{node.version}')"
    else:
        call = f"ref('{node.name}')"
    return f"{{{{ get_where_subquery({call}) }}}}"


def _asset(node: Any, test_nodes: list[Any], options: DbtOptions) -> Asset:
    tests = [test.test_metadata for test in test_nodes]
    enabled = [test for test in test_nodes if test.config.enabled]
    suggestible = [_name_of(test.test_metadata) for test in enabled if _is_suggestible(test)]
    is_source = node.resource_type == "source"
    config = node.config.to_dict()
    meta = {**getattr(node, "source_meta", {}), **node.meta, **(config.get("meta") or {})}
    parents = [] if is_source else list(node.depends_on_nodes)
    key = "dbt_scd_id" if node.resource_type == "snapshot" else config.get("unique_key")
    checks = [test for test in tests if test.namespace == "pillars"]
    defaults = meta.get("pillars")
    table = {
        "name": node.name,
        "identifier": node.identifier,
        "quoting": (node.quoting.to_dict(omit_none=True) if is_source else None)
        or options.settings.get("quoting", {}),
        "config": {"meta": meta | (node.config.extra if is_source else {})},
    }
    return Asset(
        id=node.unique_id,
        kind=str(node.resource_type),
        name=node.name,
        relation=node.relation_name or "",
        source_name=getattr(node, "source_name", None),
        version=str(node.version) if getattr(node, "version", None) else None,
        materialized=config.get("materialized"),
        parents=parents,
        is_pass_through=config.get("materialized") == "view"
        and len(parents) == 1
        and not model_sql.changes_rows(node.raw_code),
        is_summary=not is_source and model_sql.groups_rows(node.raw_code),
        summed=set() if is_source else model_sql.summed(node.raw_code),
        package=None if node.package_name == options.project_name else node.package_name,
        yaml_file=_yaml_file(node, options.project_folder),
        is_described=is_source or bool(node.patch_path),
        event_columns=_by_column(
            (isinstance(defaults, dict) and defaults.get("timestamp_column"), _DEFAULT_TIMESTAMP),
            (config.get("event_time"), "event_time"),
            *(
                (check.kwargs.get("timestamp_column"), f"{check.name} check's time")
                for check in checks
                if check.name != "freshness"
            ),
        ),
        load_columns=_by_column(
            (getattr(node, "loaded_at_field", None), "loaded_at_field"),
            *((check.kwargs.get("loaded_at_column"), "loaded_at_column") for check in checks),
        ),
        unique_key=[name.strip() for name in key.split(",")] if isinstance(key, str) else key or [],
        tests=set(_tested(node, config, tests)),
        as_source={"database": node.database, "schema": node.schema, "table": table},
        suggestible_tests=suggestible,
        other_test_count=len(enabled) - len(suggestible),
    )


def _name_of(test: Any) -> str:
    return f"pillars.{test.name}" if test.namespace == "pillars" else str(test.name)


def _is_suggestible(node: Any) -> bool:
    only_warns = node.config.severity.lower() == "warn"
    test = node.test_metadata
    return test.namespace == "pillars" or (test.name in ("unique", "not_null") and only_warns)


def _by_column(*settings: tuple[object, str]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for column, setting in settings:
        if column and isinstance(column, str):
            columns.setdefault(column, setting)
    return columns


def _yaml_file(node: Any, project: Path) -> Path:
    """The file that describes it, or else is named after it, or else one for its folder."""
    if node.resource_type == "source":
        return Path(node.original_file_path)
    if node.patch_path:
        return Path(node.patch_path.split("://")[-1])
    own = Path(node.original_file_path)
    namesakes = (own.with_suffix(suffix) for suffix in (".yml", ".yaml"))
    found = (file for file in namesakes if (project / file).is_file())
    return next(found, own.with_name(f"_{node.resource_type}s.yml"))


def _tested(node: Any, config: dict[str, Any], tests: list[Any]) -> Iterator[tuple[str, str]]:
    """Its tests, and the settings that do a test's work."""
    for test in tests:
        yield _name_of(test), str(test.kwargs.get("column_name") or "").strip('"').lower()
    freshness = getattr(node, "freshness", None)
    if node.resource_type == "source" and freshness:
        yield "pillars.freshness", ""
    if (config.get("contract") or {}).get("enforced"):
        yield "pillars.schema_changes", ""
