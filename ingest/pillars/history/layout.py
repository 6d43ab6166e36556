"""The stored format, read from the one YAML file that dbt reads too."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from pillars.dbt import package

LOADS = "pillars_stored_loads"
NODES = "pillars_stored_nodes"
RESULTS = "pillars_stored_results"
FINDINGS = "pillars_stored_findings"
REBUILDS = "pillars_stored_rebuilds"
DECISIONS = "pillars_stored_decisions"
ALERTS = "pillars_stored_alerts"
LOGGED_RUNS = "pillars_stored_logged_runs"
INCIDENT_IDS = "pillars_stored_incident_ids"
VARIABLES = "pillars_stored_variables"
BALANCES = "pillars_stored_balances"
STATES = "pillars_stored_states"
MEMORY = "pillars_stored_memory"
ASSET_STATES = "pillars_stored_asset_states"
CHECK_STATES = "pillars_stored_check_states"
BAD_PERIODS = "pillars_stored_bad_periods"
INCIDENTS = "pillars_stored_incidents"
ODD_RUNS = "pillars_stored_odd_runs"
# Only where history is kept apart.
SETUP = "pillars_stored_setup"
LOG_COPY = "pillars_stored_run_log"
KEY = "pillars_key"  # no part of the format: see key.py
_COMMANDS_OWN = {
    KEY: {"columns": {"secret": "text"}},
    SETUP: {"columns": {"content": "text", "written_at": "timestamp"}},
    LOG_COPY: {
        "columns": {
            **dict.fromkeys(["entry_id", "pipeline_name", "target_table", "status"], "text"),
            **dict.fromkeys(["error_message", "run_url"], "text"),
            **dict.fromkeys(["start_time", "end_time"], "timestamp"),
            **dict.fromkeys(["rows_loaded", "bytes_loaded"], "integer"),
            "batch_date": "date",
        }
    },
}


def format_version() -> int:
    return int(definition()["format_version"])


@cache
def tables() -> dict[str, dict[str, str]]:
    """Each table's columns, with their kinds: text, integer, double, boolean, date or timestamp."""
    return {name: table["columns"] for name, table in definition()["tables"].items()}


def sql_types(table: str, adapter_type: str) -> dict[str, str]:
    return as_sql_types(_columns(table), adapter_type)


def as_sql_types(kinds: Mapping[str, str], adapter_type: str) -> dict[str, str]:
    dialect, types = package.dialect(adapter_type), definition()["types"]
    return {column: dialect[types[kind]] for column, kind in kinds.items()}


def changes(table: str, relation: str, existing: set[str], adapter_type: str) -> list[str]:
    """The statements that create the table, or add the columns that it lacks."""
    if existing >= _columns(table).keys():
        return []
    history = {"tables": _COMMANDS_OWN | definition()["tables"], "types": definition()["types"]}
    macro = "history/table_changes.sql", "_history_table_changes"
    arguments = history, table, relation, existing
    return list(package.call_macro(*macro, *arguments, adapter_type=adapter_type))


def _columns(table: str) -> dict[str, str]:
    return _COMMANDS_OWN[table]["columns"] if table in _COMMANDS_OWN else tables()[table]


@cache
def definition() -> Any:
    import yaml

    path = package.FOLDER / "models/monitoring/history/_history.yml"
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return yaml.load(path.read_bytes(), loader)["models"][0]["config"]["meta"]["history"]
