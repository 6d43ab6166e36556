"""Works out which failure made dbt skip a node. dbt does not say."""

import re
from collections.abc import Callable, Iterator

from pillars.dbt.artifacts.graph import (
    CHECK_TYPES,
    Edges,
    is_asset,
    name_in,
    reachable,
    reversed_edges,
)
from pillars.dbt.artifacts.values import Row

_BROKEN_EPHEMERAL = re.compile(r"referenced ephemeral model (\S+)")
_BLOCKING = ("error", "fail", "partial success", "runtime error")
_NOUNS = {"function": "function", "operation": "hook"}


def add_causes(results: list[Row], parents: Edges, fail_fast: bool) -> None:
    unexplained = {row["node_id"]: row for row in results if row["status"] == "skipped"}
    if not unexplained:
        return
    failures = sorted(
        (row for row in results if row["status"] in _BLOCKING), key=lambda row: row["run_at"]
    )
    failures += _broken_ephemerals(results)
    children = reversed_edges(parents)
    # Nothing spreads through a node that was built, and no node needs to be walked twice.
    settled = {row["node_id"] for row in results if row["outcome"] == "success"}
    for failure in sorted(failures, key=lambda row: len(_tested(row, parents)) > 1):
        blocked = _blocked_by(failure, parents, children, lambda node: node not in settled)
        settled.update(blocked)
        for node in blocked & unexplained.keys():
            _blame(unexplained.pop(node), failure)
        if not unexplained:
            return
    start_hooks = [row for row in failures if "-on-run-start-" in row["node_id"]]
    for row in unexplained.values():
        stopped_early = fail_fast or "fail_fast" in row.get("message", "")
        for failure in (failures if stopped_early else start_hooks)[:1]:
            _blame(row, failure)


def _broken_ephemerals(results: list[Row]) -> Iterator[Row]:
    """These have no result of their own, only a mention in a child's."""
    mentions = (_BROKEN_EPHEMERAL.search(row.get("message", "")) for row in results)
    for model in sorted({mention[1] for mention in mentions if mention}):
        yield {"node_id": model, "resource_type": "model", "asset_id": model, "pillar": "pipeline"}


def _tested(failure: Row, parents: Edges) -> list[str]:
    if failure["resource_type"] not in CHECK_TYPES:
        return []
    return list(filter(is_asset, parents.get(failure["node_id"], ())))


def _blocked_by(
    failure: Row, parents: Edges, children: Edges, passes: Callable[[str], bool]
) -> set[str]:
    tested = _tested(failure, parents)
    if not tested:
        return reachable(children, [failure["node_id"]], passes)
    if failure["resource_type"] == "unit_test":  # it runs before its model
        return {*tested, *reachable(children, tested, passes)}
    if len(tested) == 1:
        return reachable(children, tested, passes)
    # A test of several tables stops only what depends on all of them.
    return set.intersection(*(reachable(children, [asset]) for asset in tested))


def _blame(row: Row, failure: Row) -> None:
    """A failure that has a cause of its own passes that on."""
    row["cause_node_id"] = failure.get("cause_node_id") or failure["node_id"]
    row["cause_asset_id"] = failure.get("cause_asset_id") or failure.get("asset_id")
    row["cause_pillar"] = failure.get("cause_pillar") or failure.get("pillar") or "pipeline"
    # A function or a hook has no row in status, so the nodes that it stopped carry its error.
    if not row["cause_asset_id"] and failure["resource_type"] in _NOUNS:
        noun, name = _NOUNS[failure["resource_type"]], name_in(failure["node_id"])
        row["detail"] = f"skipped, since the {noun} {name} failed: {failure.get('message', '')}"
        row["error_class"] = failure.get("error_class")
