"""Tries what a full build does not: the rows that an incremental run would write.

Both sides are run on a table that holds the earlier half of the model's rows.
"""

import re
from dataclasses import replace

from pillars.compare.matching import unmatched
from pillars.compare.warehouse import Warehouse
from pillars.compare.wording import listing
from pillars.diff.compiler import Unproved
from pillars.diff.pull_request import PullRequest
from pillars.diff.rerun import THIS, Rerunner, Way
from pillars.diff.sql import are_alike, variation
from pillars.diff.trial import Compare, Trial, run_trial

_OF_INCREMENTAL_RUNS = {"unique_key", "incremental_strategy", "incremental_predicates", "lookback"}
_OF_INCREMENTAL_RUNS |= {
    "predicates",
    "merge_update_columns",
    "merge_exclude_columns",
    "event_time",
}


def find_incremental_change(
    warehouse: Warehouse,
    change: PullRequest,
    rerunner: Rerunner,
    compare: Compare,
    node_id: str,
    way: Way,
) -> Trial | None:
    """For an edited incremental model whose full builds agree."""
    config = change.build.config(node_id)
    strategy = config.get("incremental_strategy")
    was_incremental = change.production.materialized(change.old_ids[node_id]) == "incremental"
    changed = change.changed_config(node_id) - {"event_time" if strategy != "microbatch" else ""}
    if was_incremental and (names := sorted(changed & _OF_INCREMENTAL_RUNS)):
        raise Unproved(
            f"only production's incremental runs can show what its new {listing(names)} does"
        )
    full = rerunner.queries(node_id, way)
    old, new = rerunner.queries(
        node_id, replace(way, under=replace(way.under, is_incremental=True))
    )
    filters = variation(full[0], old), variation(full[1], new)
    if (was_incremental and are_alike(old, new)) or (
        not any(filters) and (was_incremental or strategy == "microbatch")
    ):
        return None

    rows = warehouse.rows_of(full[1])
    words = " ".join([*filters[0], *filters[1]]).lower()
    named = re.findall(r"max \( (?:\w+ \. )?\W?(\w+)", words) + re.findall(r"\w+", words)
    clocks = (c.sql for word in named for c in rows.columns if c.name.lower() == word)
    place = f"percent_rank() over (order by {next(clocks, rows.columns[0].sql)})"
    columns = ", ".join(map(warehouse.dialect.quoted, rows.names))
    ranked = f"select {columns} from (select compared.*, {place} as pillars_place from {rows.sql})"
    half = 0.5 if THIS in old + new else 2  # a filter by the clock expects the table to be whole
    if not was_incremental:  # then the run has to bring all the rest
        old = f"({ranked} as ranked where pillars_place >= {half})"
    earlier = f"({ranked} as ranked where pillars_place < {half})"
    trial = run_trial(warehouse, compare, [query.replace(THIS, earlier) for query in (old, new)])

    if trial.agrees and not trial.pair.prints[0].rows and filters[0] != filters[1]:
        raise Unproved("its incremental runs were edited, and find no rows here to show how")
    if trial.agrees:
        return None
    # Where a run replaces rows, it does no harm to write more of them, as a full build has them.
    is_replacing = strategy == "insert_overwrite" or (
        config.get("unique_key") and strategy != "append"
    )
    if is_replacing and not trial.pair.columns and not unmatched(warehouse, trial.pair)[0]:
        written = compare([full[1], trial.queries[1]], trial.restless)
        return trial if unmatched(warehouse, written)[1] else None
    return trial
