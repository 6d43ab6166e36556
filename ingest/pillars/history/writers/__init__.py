"""One class for each database. No writer imports its driver until dbt's adapter has."""

import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from pillars.dbt.connection import connect
from pillars.dbt.options import DbtOptions
from pillars.history.writers.base import Writer

WRITERS: dict[str, type[Writer]] = {
    found.adapter_type: found
    for module in pkgutil.iter_modules(__path__)
    for found in vars(import_module(f"{__name__}.{module.name}")).values()
    if isinstance(found, type) and hasattr(found, "adapter_type")
}


@contextmanager
def open_writer(profile: Any, options: DbtOptions, made_by: str | None) -> Iterator[Writer]:
    """`made_by` is the command that should have made the database, or None if it may be new."""
    credentials = profile.credentials
    kind = WRITERS[credentials.type]
    kind.find_database(credentials, options.project_folder, made_by)
    with connect(profile, options) as handle:
        yield kind(handle, credentials)
