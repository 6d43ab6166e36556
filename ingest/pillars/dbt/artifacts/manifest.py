"""Turns manifest.json into one row for each asset, exposure and test."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pillars.dbt.artifacts.checks import describe_check, separate_twins
from pillars.dbt.artifacts.code import Code, codes_of
from pillars.dbt.artifacts.disabled import DisabledNodes
from pillars.dbt.artifacts.files import Artifact, identify
from pillars.dbt.artifacts.graph import (
    CHECK_TYPES,
    Edges,
    is_asset,
    name_in,
    package_of,
    reachable,
    type_of,
)
from pillars.dbt.artifacts.settings import owner_of, read_settings
from pillars.dbt.artifacts.target import ANCHOR_ID, Target, target_in
from pillars.dbt.artifacts.trials import Signs, signs_in
from pillars.dbt.artifacts.values import (
    Row,
    digest,
    identifier,
    lines,
    listed,
    mapping,
    present,
    strings,
    text,
)
from pillars.dbt.options import DbtOptions
from pillars.errors import PillarsError

_SECTIONS = ("nodes", "sources", "exposures", "unit_tests")
# An exposure or a model may reach its tables through these.
_GO_BETWEENS = ("metrics", "semantic_models", "saved_queries", "functions")


@dataclass
class Manifest:
    artifact: Artifact
    file: Path  # where dbt wrote it, if it is still there, and else this copy
    project_name: str | None
    dbt_version: str | None
    nodes: dict[str, Row]
    parents: dict[str, list[str]]
    disabled: dict[str, Row]  # by this job's vars or target; dbt describes them only in part
    run_files: dict[str, str]  # where in target/run dbt writes the SQL that it runs for each node
    codes: dict[str, Code]
    full_refreshes: dict[str, bool]  # of the models whose config overrules --full-refresh
    compiled_tests: dict[str, Any]  # dbt v2 may leave this SQL out of run_results.json
    trial_signs: dict[str, Signs]  # and it does not say there whether it ran under --empty
    target: Target | None
    history_schema: str | None
    is_from_cloud: bool
    has_older_package: bool  # from before 0.4, whose findings named more values

    def is_of(self, run: Artifact) -> bool:
        """Whether one dbt command wrote both."""
        return self.artifact.invocation_id == run.invocation_id


def read_manifest(
    artifact: Artifact, document: dict[str, Any], options: DbtOptions | None = None
) -> Manifest:
    """`options` find the project's YAML files, which alone say why a node is disabled."""
    if not isinstance(document.get("nodes"), dict):
        raise PillarsError(f"{artifact.path} is a manifest without `nodes`.")
    raw = {
        identifier(unique_id): mapping(node)
        for section in _SECTIONS + _GO_BETWEENS
        for unique_id, node in mapping(document.get(section)).items()
    }
    switched_off = DisabledNodes(document, raw, options).for_this_job()
    parents = {
        unique_id: strings(mapping(node.get("depends_on")).get("nodes"))
        for unique_id, node in (raw | switched_off).items()
    }
    group_owners = {
        text(group.get("name")): owner_of(group.get("owner"))
        for group in map(mapping, mapping(document.get("groups")).values())
    }
    nodes = {
        unique_id: _describe(unique_id, node, parents, group_owners)
        for unique_id, node in raw.items()
        if _is_stored(unique_id) and mapping(node.get("config")).get("enabled") is not False
    }
    disabled = {
        unique_id: _describe(unique_id, node, parents, group_owners)
        for unique_id, node in switched_off.items()
        if _is_stored(unique_id)
    }
    separate_twins(node for node in (nodes | disabled).values() if "check_id" in node)
    _add_exposures(nodes, parents)
    for node in nodes.values():
        node["definition_hash"] = digest(repr(sorted((node | {"check_id": None}).items())))
    metadata = mapping(document.get("metadata"))
    project_name = text(metadata.get("project_name")) or _project_by_hash(metadata, raw)
    anchors = [raw.get(ANCHOR_ID), *listed(mapping(document.get("disabled")).get(ANCHOR_ID))]
    anchor = mapping(next(filter(None, anchors), None))
    version = text(metadata.get("dbt_version"))
    macros = mapping(document.get("macros"))
    is_v2 = not (version or "").startswith("1.")
    file = _original_of(artifact, options)
    generated = f"{file.parent.name}/generic_tests" if is_v2 else None
    return Manifest(
        artifact,
        file,
        project_name,
        version,
        nodes,
        parents,
        disabled,
        run_files={key: name for key in nodes if (name := _run_file(key, raw[key], generated))},
        codes=codes_of(document, _project_vars(file, options)),
        full_refreshes={
            key: forced
            for key in nodes
            if isinstance(forced := mapping(raw[key].get("config")).get("full_refresh"), bool)
        },
        compiled_tests={
            key: raw[key].get("compiled_code") for key in nodes if type_of(key) == "test" and is_v2
        },
        trial_signs=signs_in(raw, parents) if is_v2 else {},
        target=target_in(anchor),
        history_schema=text(anchor.get("schema")),
        is_from_cloud="DBT_CLOUD_RUN_ID" in mapping(metadata.get("env")),
        has_older_package=(
            "macro.pillars.test_gaps" in macros and "macro.pillars._privacy_of" not in macros
        ),
    )


def _original_of(manifest: Artifact, options: DbtOptions | None) -> Path:
    """The files beside it, and their times, tell what the artifacts do not."""
    with suppress(PillarsError):
        own = options and identify(options.target_folder / "manifest.json")
        if own and own.invocation_id == manifest.invocation_id:
            return own.path
    return manifest.path


def _project_vars(manifest: Path, options: DbtOptions | None) -> dict[str, Any] | None:
    """A manifest holds no vars, so they are the project's, unless those were saved after it."""
    if not options:
        return None
    with suppress(OSError, PillarsError):
        file, variables = options.written_variables
        if (options.project_folder / file).stat().st_mtime <= manifest.stat().st_mtime:
            return variables
    return None


def _run_file(unique_id: str, node: dict[str, Any], generated: str | None) -> str | None:
    """`generated` is the folder of the generic tests, where dbt keeps them apart."""
    if type_of(unique_id) not in ("model", "seed", "snapshot", "test"):
        return None
    file, own = text(node.get("original_file_path")), text(node.get("path"))
    if not file or not own:
        return None
    if generated and node.get("test_metadata"):
        file = generated
    # A file that defines several nodes, as snapshots' may, becomes a folder.
    is_alone = os.path.basename(file) == os.path.basename(own)  # noqa: PTH119
    return "/".join([package_of(unique_id), file, *([] if is_alone else [own])])


def _is_stored(unique_id: str) -> bool:
    others = (*CHECK_TYPES, "exposure")
    return is_asset(unique_id) or (
        type_of(unique_id) in others and package_of(unique_id) != "pillars"
    )


def _describe(
    unique_id: str, node: dict[str, Any], parents: Edges, group_owners: dict[str | None, str | None]
) -> Row:
    config = mapping(node.get("config"))
    meta = _meta(node)
    row: Row = {
        "node_id": unique_id,
        "resource_type": type_of(unique_id),
        "tags": lines(sorted({*strings(node.get("tags")), *strings(config.get("tags"))})),
        "description": text(node.get("description")) or None,
        "owner": owner_of(meta.get("owner")),
    }
    if type_of(unique_id) in CHECK_TYPES:
        return present(row | describe_check(unique_id, node, meta, parents))
    upstream = reachable(parents, [unique_id], lambda parent: not is_asset(parent))
    group = text(node.get("group") or config.get("group"))
    row |= {
        "name": name_in(unique_id),
        "relation_database": text(node.get("database")),
        "relation_schema": text(node.get("schema")),
        "relation_identifier": text(node.get("alias") or node.get("identifier")),
        "materialized": text(config.get("materialized")),
        "period": text(config.get("batch_size")),
        "parent_ids": lines(sorted(filter(is_asset, upstream))),
        "owner": row["owner"] or owner_of(node.get("owner")) or (group and group_owners.get(group)),
    }
    if type_of(unique_id) == "source":
        row["has_source_freshness"] = _has_freshness_rule(node, config)
        if any(
            held.get(f"loaded_at_{way}") for held in (node, config) for way in ("field", "query")
        ):
            row["has_loaded_at"] = True
    if meta.get("pillars") is not None:
        row |= read_settings(meta["pillars"])
    return present(row)


def _has_freshness_rule(node: dict[str, Any], config: dict[str, Any]) -> bool | None:
    rules = [mapping(holder["freshness"]) for holder in (node, config) if "freshness" in holder]
    limits = (mapping(rule.get(name)) for rule in rules for name in ("warn_after", "error_after"))
    return any(limit.get("count") is not None for limit in limits) if rules else None


def _meta(node: dict[str, Any]) -> dict[str, Any]:
    """A table inherits its source's meta, and its `pillars` settings one by one."""
    meta: dict[str, Any] = {}
    for layer in (
        node.get("source_meta"),
        node.get("meta"),
        mapping(node.get("config")).get("meta"),
    ):
        inherited = mapping(meta.get("pillars"))
        meta |= mapping(layer)
        if inherited and isinstance(meta["pillars"], dict):
            meta["pillars"] = inherited | meta["pillars"]
    return meta


def _add_exposures(nodes: dict[str, Row], parents: Edges) -> None:
    names: dict[str, list[str]] = {}
    for exposure in sorted(unique_id for unique_id in nodes if type_of(unique_id) == "exposure"):
        for ancestor in reachable(parents, [exposure]) & nodes.keys():
            names.setdefault(ancestor, []).append(name_in(exposure))
    for unique_id, exposures in names.items():
        nodes[unique_id]["exposures"] = lines(exposures)


def _project_by_hash(metadata: dict[str, Any], raw: dict[str, Any]) -> str | None:
    """Up to dbt 1.5 a manifest has only the MD5 of the project's name."""
    from hashlib import md5

    for package in set(map(package_of, raw)):
        if md5(package.encode(), usedforsecurity=False).hexdigest() == metadata.get("project_id"):
            return package
    return None
