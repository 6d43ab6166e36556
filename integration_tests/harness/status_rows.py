"""Rows of the monitoring views, for unit tests of the commands that read them."""

from datetime import datetime

from pillars.alerts.situation import Situation

NOON = datetime(2024, 3, 9, 12)
STATE_COLUMNS = {
    "pipeline": "pipeline_health",
    "quality": "data_quality_status",
    "freshness": "freshness_status",
}
NULLABLE = """
    owner pipeline_owner quality_owner incident_type incident_owner summary next_step broken_since
    root_cause_asset_id root_cause_asset_name error_class run_url muted_until mute_reason tags
    parent_ids exposures as_of description pipeline_detail quality_detail freshness_detail
    pipeline_broken_since quality_broken_since freshness_broken_since gate_states
    upstream_incidents uncertified_reason certify_step pending_refresh mixed_logic_since
"""
NULLABLE_OF_INCIDENTS = """
    next_step affected_exposures acknowledged_at acknowledged_by acknowledged_note check_name
    check_label test_name error_class run_url shared_cause revision needs_full_refresh
"""


def well(name, **columns):
    kind = columns.get("resource_type", "model")
    return dict.fromkeys(NULLABLE.split()) | {
        "asset_id": f"{kind}.shop.{name}",
        "asset_name": name,
        "resource_type": kind,
        "materialized": "table",
        "pipeline_health": "healthy",
        "data_quality_status": "passed",
        "freshness_status": "fresh",
        "data_contract_status": "certified",
        "quality_certification": "certified",
        "is_muted": False,
        **columns,
    }


def unknown(name, **columns):
    states = dict.fromkeys([*STATE_COLUMNS.values(), "data_contract_status"], "unknown")
    return well(name, **states | columns)


def broken(name, pillar, state, since=NOON, **columns):
    row = well(name, **columns)
    return row | {
        "incident_type": pillar,
        "root_cause_asset_id": row["asset_id"],
        "root_cause_asset_name": name,
        "broken_since": since,
        "data_contract_status": "blocked" if state == "failed" else "warning",
        "gate_states": "blocked" if state == "failed" else state,
        STATE_COLUMNS[pillar]: state,
        f"{pillar}_broken_since": since,
        f"{pillar}_detail": f"Its {pillar} is {state}.",
        **columns,
    }


def skipped(name, root, **columns):
    joined = {key: root[key] for key in ("root_cause_asset_id", "root_cause_asset_name")}
    return broken(name, "pipeline", "skipped", **joined | columns)


def incident(root, *affected, **columns):
    """The row of pillars_open_incidents for these rows of status, which it keeps in `members`."""
    pillar, since = root["incident_type"], root["broken_since"]
    state = root[STATE_COLUMNS[pillar]]
    return dict.fromkeys(NULLABLE_OF_INCIDENTS.split()) | {
        "incident_id": f"{root['asset_name']} {pillar} {since:%d}",
        "pillar": pillar,
        "state": state,
        "severity": "warn" if state in ("warning", "delayed", "degraded") else "error",
        **{key: root[key] for key in ("root_cause_asset_id", "root_cause_asset_name", "is_muted")},
        "resource_type": root["resource_type"],
        "owner": root["owner"],
        "opened_at": since,
        "detail": root[f"{pillar}_detail"],
        "affected_asset_ids": "\n".join(row["asset_id"] for row in affected),
        "headline": f"{root['asset_name']} {'failed' if state == 'failed' else f'is {state}'}",
        "rerun_selection": f"{'source:' * (root['resource_type'] == 'source')}"
        f"{root['asset_name']}+",
        "fault_ids": f"{root['asset_id']} {pillar} {since}",
        "members": [root, *affected],
        **columns,
    }


def situation(
    *incidents, assets=(), exposures=(), endings=dict, accepted=set, report_url=None, answers=list
):
    status = [*assets, *(row for of in incidents for row in of["members"])]
    return Situation(
        "shop", NOON, status, incidents, exposures, endings, accepted, dict, report_url, answers
    )
