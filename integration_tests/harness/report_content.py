"""Parts of the report's content, as pillars.report.content would give them to the page."""

from datetime import datetime, timedelta

START = datetime(2024, 3, 1)
GOOD = {"answer": "Good to use.", "answer_state": "good", "days": [{"state": "good"}]}


def asset(name, *parents, **fields):
    return {
        "asset_id": name,
        "asset_name": name,
        "resource_type": "model",
        "parent_ids": list(parents),
        "pipeline_health": "healthy",
        "data_quality_status": "passed",
        "freshness_status": "fresh",
        "data_contract_status": "certified",
        **GOOD,
    } | fields


def exposure(name, *parents, **fields):
    known = {"exposure_name": name, "parent_ids": list(parents)}
    return known | {"data_contract_status": "certified"} | GOOD | fields


def check(name, status="pass", **fields):
    known = {"check_id": name, "check_label": name, "status": status}
    return known | {"pillar": "quality", "severity": "error"} | fields


def incident(root, **fields):
    known = {"incident_id": root, "root_cause_asset_id": root, "root_cause_asset_name": root}
    return known | {"pillar": "quality", "state": "failed", "opened_at": START} | fields


def series(kind, **points):
    """One point a day."""
    count = len(next(iter(points.values())))
    moments = [START + timedelta(days=day) for day in range(count)]
    known = {"kind": kind, "check_id": "volume", "metric": "avg", "series_count": 1}
    return known | {"points": {"moment": moments, "is_fault": [0] * count} | points}


def band(observed, **points):
    names = ("expected", "lower_bound", "upper_bound", "detail", "is_learning")
    return series(
        "band", observed=observed, **dict.fromkeys(names, [None] * len(observed)) | points
    )
