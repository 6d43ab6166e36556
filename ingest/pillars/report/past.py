"""What happened lately: the incidents that ended, and the changes to each model's code."""

import json
from datetime import datetime

from pillars.dbt.artifacts.code import changed_parts
from pillars.history import History, layout
from pillars.history.store import Row
from pillars.text.words import and_joined

MAX_ENDED = 5000


def read_ended(history: History, since: datetime) -> list[Row]:
    """The latest first, with the column names of pillars_open_incidents. One more than fit."""
    return history.rows(f"""
        select
            asset_id as root_cause_asset_id, asset_name as root_cause_asset_name,
            resource_type, pillar, state, check_label, opened_at, resolved_at, resolution,
            unrepaired_periods, detail
        from {history.relation("pillars_incidents")}
        where resolved_at >= {history.literal(since)}
        order by opened_at desc, asset_id
        limit {MAX_ENDED + 1}
    """)


def read_code_changes(history: History, since: datetime) -> dict[str, Row]:
    """For each asset that ran twice, the last run in which its code changed, or else its first.

    `parts` names what changed.
    """
    bound = history.literal(since)
    rows = history.rows(f"""
        select * from (
            select
                asset_id, run_at, code, git_commit, loads.run_url,
                lag(code) over (partition by asset_id order by run_at) as earlier_code,
                count(*) over (partition by asset_id) as runs
            from {history.relation(layout.RESULTS)} as results
            join {history.relation(layout.LOADS)} as loads on loads.load_id = results.load_id
            where run_at >= {bound} and finished_at >= {bound}
                and code is not null and outcome in ('success', 'failed')
        ) as builds
        where runs > 1 and (earlier_code is null or earlier_code <> code)
        order by run_at
    """)
    changes: dict[str, Row] = {}
    for row in rows:
        asset_id = row.pop("asset_id")
        parts = changed_parts(
            json.loads(row.pop("earlier_code") or "{}"), json.loads(row.pop("code"))
        )
        if parts or asset_id not in changes:
            changes[asset_id] = row | {"parts": and_joined(parts) if parts else None}
    return changes
