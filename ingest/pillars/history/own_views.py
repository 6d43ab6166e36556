"""The views of a history that is kept apart. dbt cannot reach it, so the command builds them."""

import json
from dataclasses import replace

from pillars.dbt import models
from pillars.dbt.artifacts.values import digest
from pillars.history.store import History

_REPLACE = "{{ pillars._view_dialect().replace_view or 'create or replace view {0} as {1}' }}"


def build_views(history: History) -> None:
    """At first, after an upgrade, and when a var changes. It is all or nothing."""
    fingerprint = digest(models.fingerprint() + json.dumps(history.variables, sort_keys=True))
    setup, names = history.setup(), models.model_names()
    if setup.fingerprint == fingerprint and {name.lower() for name in history.tables} >= {*names}:
        return
    with history.exclusively():
        for name in names:
            create_view(history, name)
        history.write_setup(replace(setup, fingerprint=fingerprint))


def create_view(history: History, name: str) -> None:
    """It stands alone, so the order of the views does not matter."""
    compiler = replace(history.compiler, views={})
    history.execute(
        compiler.render(_REPLACE).format(history.relation_of(name), compiler.model(name))
    )
