"""The exact commands with which a person looks into an incident, takes it on or accepts it."""

import re
import shlex

from pillars.dbt.options import DbtOptions
from pillars.status.assets import Row

LABELS = {
    "failing_rows": "Rows to check",
    "why": "Why",
    "acknowledge": "Acknowledge",
    "accept": "Accept",
}
NOT_ASSETS = ("dbt", "datasource", "removed")
_STEPS = ("next_step", "certify_step", "quality_next_step", "freshness_next_step")
_DBT_COMMAND = re.compile(r"\bdbt (build|run|test|show)(?= --)")


def for_this_target(rows: list[Row], options: DbtOptions) -> list[Row]:
    """Give the dbt commands in these rows' next steps the project and target that they are of."""
    if words := shlex.join(options.as_arguments(for_dbt=True)):
        for row in rows:
            for name in filter(row.get, (*_STEPS, "failing_rows", "pending_refresh")):
                row[name] = _DBT_COMMAND.sub(lambda command: f"{command[0]} {words}", row[name])
    return rows


def suggested_commands(incident: Row) -> dict[str, str]:
    """Those that apply to an open incident that was read `with_rows`, by the keys of LABELS."""
    has_passed = incident["state"] == "unknown" and not (
        incident["affected_assets"] or incident["check_name"]
    )
    if incident["resource_type"] in NOT_ASSETS or has_passed:
        return {}
    asset, check = incident["root_cause_asset_name"], incident["check_name"]
    commands = {}
    if check:
        commands["why"] = ["pillars", "why", asset]
    if not incident["acknowledged_at"]:
        commands["acknowledge"] = ["pillars", "ack", asset]
    if check or incident["pillar"] == "quality":
        named = ["--check", incident["check_label"] or check] if check else []
        if incident.get("shares_check"):
            named += ["--incident", incident["incident_id"][:8]]
        commands["accept"] = ["pillars", "accept", asset, *named, "--reason", "why it is expected"]
    rows = {"failing_rows": incident["failing_rows"]} if incident.get("failing_rows") else {}
    return rows | {
        key: shlex.join([*words, *incident.get("options", ())]) for key, words in commands.items()
    }
