"""The exact commands with which a person looks into an incident, takes it on or accepts it."""

import shlex

from pillars.status.assets import Row

LABELS = {
    "failing_rows": "Rows to check",
    "why": "Why",
    "acknowledge": "Acknowledge",
    "accept": "Accept",
}
NOT_ASSETS = ("dbt", "datasource", "removed")


def suggested_commands(incident: Row) -> dict[str, str]:
    """Those that apply to an open incident that was read `with_rows`, by the keys of LABELS."""
    if incident["resource_type"] in NOT_ASSETS:
        return {}
    asset, check = incident["root_cause_asset_name"], incident["check_name"]
    commands = {}
    if check:
        commands["why"] = ["pillars", "why", asset]
    if not incident["acknowledged_at"]:
        commands["acknowledge"] = ["pillars", "ack", asset]
    if check or incident["pillar"] == "quality":
        named = ["--check", incident["check_label"] or check] if check else []
        commands["accept"] = ["pillars", "accept", asset, *named, "--reason", "why it is expected"]
    rows = {"failing_rows": incident["failing_rows"]} if incident.get("failing_rows") else {}
    return rows | {key: shlex.join(words) for key, words in commands.items()}
