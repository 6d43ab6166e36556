"""The vars that state and the views depend on.

Where dbt has built the views, they are the ones that it built them with. Otherwise history
remembers the project's and the newest run's, also for commands that have no project at hand.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pillars.dbt.artifacts.graph import name_in
from pillars.dbt.artifacts.values import mapping
from pillars.dbt.options import DbtOptions
from pillars.dbt.runtime import render
from pillars.errors import PillarsError
from pillars.history.layout import LOG_COPY
from pillars.history.log_copy import copy_run_log, table_name
from pillars.history.node_changes import stored_nodes
from pillars.history.store import History
from pillars.state import settings

AS_OF, RUN_LOG, _QUERY_LOG = "pillars_as_of", "pillars_run_log", "pillars_query_log"
_SETTINGS = (*settings.VARIABLES, "pillars_slow_query", AS_OF)
_LOGS = (RUN_LOG, _QUERY_LOG)
REMEMBERED = (*_SETTINGS, *_LOGS)
_SOURCE = re.compile(r"""\s*\{\{\s*source\(\s*['"](.+?)['"]\s*,\s*['"](.+?)['"]\s*\)\s*\}\}\s*""")


@dataclass(frozen=True)
class Remembered:
    of_project: dict[str, Any] = field(default_factory=dict)
    of_run: dict[str, Any] = field(default_factory=dict)  # the newest, as if it had built the views
    run_at: str = ""

    @property
    def values(self) -> dict[str, Any]:
        values = self.of_project | self.of_run
        return {name: value for name, value in values.items() if value is not None}

    def after_ingest(
        self, options: DbtOptions, run_at: str = "", run_variables: Mapping[str, Any] | None = None
    ) -> "Remembered":
        """`run_at` is empty if no run was read."""
        given = _relevant(options.variables, options)
        is_newest = bool(run_at) and run_at >= self.run_at
        of_run = (_relevant(run_variables or {}, options) if is_newest else self.of_run) | given
        of_project = self.of_project
        if options.has_project:
            written = options.written_variables[1]
            values = written | mapping(written.get("pillars"))
            of_project = _relevant({n: values[n] for n in values.keys() - given}, options)
        # Without a project, --vars stands in for dbt_project.yml. A replay must not last.
        of_project = of_project | {name: given[name] for name in given.keys() - {AS_OF}}
        return Remembered(of_project, of_run, max(run_at, self.run_at))


def built_with(history: History) -> dict[str, Any] | None:
    """None unless dbt has built the views."""
    view = not history.options.is_apart and history.built("stg_pillars__settings")
    if not view:
        return None
    (row,) = history.rows(f"select variables from {history.relation_of(view)}")
    return {name: value for name, value in json.loads(row["variables"]).items() if value}


def in_effect(history: History, remembered: Remembered) -> tuple[dict[str, Any], list[str]]:
    """The vars, and a note on each log that cannot be read."""
    values = remembered.values
    variables = {name: values[name] for name in _SETTINGS if name in values}
    logs = {name: _path(history, str(values[name])) for name in _LOGS if values.get(name)}
    notes: list[str | None] = []
    for name, path in logs.items():
        unread = f"Note: nothing in {name} is monitored, since it"
        if not path:
            notes.append(f"{unread} names no source that a stored manifest has.")
        elif not history.options.is_apart:
            variables[name] = table_name(path, history.adapter_type)
        elif name == RUN_LOG:
            notes.append(copy_run_log(history, path))
            variables[name] = history.relation_of(LOG_COPY)
        else:
            notes.append(f"{unread} needs history inside the warehouse.")
    return variables, list(filter(None, notes))


def _path(history: History, value: str) -> list[str]:
    """Of the table that a var names, itself or as a source."""
    if not (call := _SOURCE.fullmatch(value)):
        return [] if "{" in value else [value]
    parts = ["relation_database", "relation_schema", "relation_identifier"]
    for node_id, node in stored_nodes(history, ", ".join(["node_id", *parts])).items():
        if node_id.startswith("source.") and name_in(node_id) == f"{call[1]}.{call[2]}":
            return [node[part] for part in parts if part in node]
    return []


def _relevant(variables: Mapping[str, Any], options: DbtOptions) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name in variables.keys() & REMEMBERED:
        value = variables[name]
        if name in _SETTINGS and isinstance(value, str) and ("{{" in value or "{%" in value):
            try:
                value = render(value, options.variables, options.profiles_folder)
            except PillarsError as error:
                raise PillarsError(f"Give {name} in --vars. {error}") from error
        found[name] = json.loads(json.dumps(value, default=str))  # as it will be read back
    return found
