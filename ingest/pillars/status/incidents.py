"""Reads incidents from the views."""

from collections.abc import Collection

from pillars.history import History, layout
from pillars.status.assets import PILLAR_STATES, Row, items
from pillars.status.commands import for_this_target
from pillars.status.evidence import with_rows

OPEN_INCIDENTS = "pillars_open_incidents"
PILLARS = tuple(PILLAR_STATES)
_FOR_ALERTS = ("headline", "revision", "rerun_selection", "needs_full_refresh", "fault_ids")


def read_incidents(history: History) -> list[Row]:
    """The rows of pillars_open_incidents: errors first, then by pillar, then the oldest."""
    rows = history.rows(f"select * from {history.relation(OPEN_INCIDENTS)}")
    return sorted(for_this_target(rows, history.options), key=_order)


def read_for_alerts(history: History) -> list[Row]:
    """The open incidents, with what the view leaves out of their stored rows."""
    rows = history.compiler.render(
        "{{ pillars._current_rows(pillars._view_dialect(), ref('pillars_history'), 'incidents') }}"
    )
    query = f"select incident_id, {', '.join(_FOR_ALERTS)} from ({rows}) as incidents"
    stored = {row["incident_id"]: row for row in history.rows(f"{query} where resolved_at is null")}
    return [
        dict.fromkeys(_FOR_ALERTS) | stored.get(row["incident_id"], {}) | dict(row)
        for row in with_rows(history, read_incidents(history))
    ]


def read_endings(history: History, incident_ids: Collection[str]) -> dict[str, Row]:
    """The rows of pillars_incidents in which these have ended, and those they were merged into."""
    ended: dict[str, Row] = {}
    while incident_ids:
        listed = ", ".join(map(history.literal, sorted(incident_ids)))
        rows = history.rows(f"""
            select * from {history.relation("pillars_incidents")}
            where incident_id in ({listed}) and resolved_at is not null order by opened_at""")
        ended |= {row["incident_id"]: row for row in rows}
        incident_ids = {row["merged_into"] for row in rows if row["merged_into"]} - ended.keys()
    return ended


def read_accepted(history: History) -> set[str]:
    """The ids of the incidents of which someone has accepted a fault."""
    query = f"select distinct incident_id from {history.relation(layout.DECISIONS)}"
    return {row["incident_id"] for row in history.rows(f"{query} where kind = 'accept'")}


def asset_ids_of(incident: Row) -> list[str]:
    """Its root cause, and then the assets that it affects."""
    return [incident["root_cause_asset_id"], *items(incident["affected_asset_ids"])]


def _order(row: Row) -> tuple[object, ...]:
    return (
        row["severity"] != "error",
        PILLARS.index(row["pillar"]),
        row["opened_at"],
        row["root_cause_asset_name"],
        row["incident_id"],
    )
