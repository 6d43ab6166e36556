"""Connects to wherever the options say that history is."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pillars.dbt.connection import connect_to_file, load_history_profile
from pillars.dbt.options import DbtOptions
from pillars.errors import PillarsError
from pillars.history.location import Location, in_target, locate
from pillars.history.migration import drop_leftovers, migrate_if_due, renew_file
from pillars.history.states.updating import State
from pillars.history.store import History
from pillars.history.writers import WRITERS, open_writer
from pillars.text.terminal import one_line


@contextmanager
def open_history(
    options: DbtOptions, manifests: Sequence[Path] = (), *, may_create: bool = False
) -> Iterator[History]:
    """`manifests` may name the history schema when the project's own manifest does not."""
    if file := options.history_file:
        with connect_to_file(file, may_create) as handle:
            location = Location(handle.database, options.history_schema or "main")
            yield (history := History(WRITERS["duckdb"](handle, handle), location, options))
            if history.was_migrated:
                renew_file(history, file)
        return
    profile = load_history_profile(options)
    if options.history_target:
        schema = options.history_schema or f"{profile.credentials.schema}_pillars"
        location = in_target(profile, schema)
    else:
        location = locate(options, profile, manifests)
    with open_writer(profile, options, None if may_create else "pillars ingest") as writer:
        yield History(writer, location, options)


@contextmanager
def open_state(options: DbtOptions) -> Iterator[History]:
    """History whose monitoring views are up to date, whether or not dbt has built them."""
    with open_history(options) as history:
        current_state(history)
        yield history


def current_state(history: History) -> State:
    history.prepare_tables(may_create=False)
    options = history.options
    target = history.setup().target if options.is_apart else None
    if options.target and target not in (None, options.target):
        raise PillarsError(
            f"The history in {history.place} is that of the dbt target '{target}', "
            f"not of '{options.target}'."
        )
    migrate_if_due(history)
    state = State(history)
    state.update()
    for notice in filter(None, [*state.notices, drop_leftovers(history)]):
        print(one_line(notice), file=sys.stderr)
    return state
