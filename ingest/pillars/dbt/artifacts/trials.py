"""Tells a run of dbt v2 under --empty or --sample, which its results do not mention, by its SQL."""

import re
from collections.abc import Iterable, Iterator, Mapping

from pillars.dbt.artifacts.graph import Edges, is_asset, reachable
from pillars.dbt.artifacts.values import Row, mapping

# For each flag that would have changed a node's SQL: whether it has.
Signs = dict[str, bool]

_OWN_SUBQUERY = re.compile(r"\(select \* from \{\{")


def signs_in(nodes: Mapping[str, Row], parents: Edges) -> dict[str, Signs]:
    """By node id, from the nodes of a manifest. One input is enough, and True sorts last."""

    def is_inlined(node_id: str) -> bool:
        return mapping(nodes.get(node_id, {}).get("config")).get("materialized") == "ephemeral"

    def inputs_of(node_id: str) -> list[Row]:
        found = reachable(parents, [node_id], is_inlined)
        return [nodes.get(at, {}) for at in found if is_asset(at)]

    return {key: dict(sorted(_signs(node, inputs_of(key)))) for key, node in nodes.items()}


def trial_flags(signs: Mapping[str, Signs], node_ids: Iterable[str]) -> dict[str, bool]:
    """The flags that most of these nodes show. One alone may have a macro that does the same."""
    of_run = [signs.get(key, {}) for key in node_ids]
    votes = {flag: [one[flag] for one in of_run if flag in one] for flag in ("empty", "sample")}
    return {flag: True for flag, shown in votes.items() if 2 * sum(shown) > len(shown)}


def _signs(node: Row, inputs: list[Row]) -> Iterator[tuple[str, bool]]:
    """dbt puts a subquery in place of each input, and under --sample of each with an event time."""
    sql, config = str(node.get("compiled_code")), mapping(node.get("config"))
    if _OWN_SUBQUERY.search(str(node.get("raw_code"))):
        return
    # A test's `where` is such a subquery too, which then stands around dbt's.
    depth = 2 if config.get("where") else 1
    filters_itself = config.get("incremental_strategy") == "microbatch"
    for table in inputs:
        name = table.get("relation_name")
        if not isinstance(name, str) or name not in sql:
            continue
        opening = re.escape(f"{'(select * from ' * depth}{name} ")
        yield "empty", bool(re.search(rf"{opening}(where false )?limit 0\)", sql))
        if (time := mapping(table.get("config")).get("event_time")) and not filters_itself:
            since = rf"where .{{0,20}}{re.escape(str(time))}.{{0,20}} >= "
            yield "sample", bool(re.search(opening + since, sql))
