"""The `pillars` command: registers the commands and turns any error into one sentence."""

import gc
import os
import sys
from typing import Annotated

import typer

from pillars.cli.alert import alert
from pillars.cli.decisions import accept, ack
from pillars.cli.diff import diff, why
from pillars.cli.ingest import ingest, run
from pillars.cli.status import gate, publish, report, status
from pillars.cli.suggest import suggest
from pillars.cli.upkeep import move_history, prune, self_test
from pillars.errors import PillarsError
from pillars.text.terminal import complain

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

app.command()(suggest)
app.command()(ingest)
app.command(context_settings={"allow_interspersed_args": False})(run)
app.command()(gate)
app.command()(diff)
app.command()(alert)
app.command()(ack)
app.command()(accept)
app.command()(report)
app.command()(publish)
app.command()(status)
app.command()(why)
app.command()(prune)
app.command()(self_test)
app.command()(move_history)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"pillars {version('dbt-pillars')}")
        raise typer.Exit


@app.callback()
def _pillars(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Pipeline health, data quality and freshness for every table in a dbt project.

    A command that cannot do its work says why, and exits with 2.
    PILLARS_DEBUG=1 shows the traceback. PILLARS_LOCK_WAIT says how long to wait for a DuckDB
    file that another process holds: "30 seconds" by default.

    dbt's options follow its environment variables, and .env from dbt 1.12.
    """


def main() -> None:
    try:
        app(prog_name="pillars")
    except Exception as error:
        if os.environ.get("PILLARS_DEBUG"):
            raise
        complain(error if isinstance(error, PillarsError) else _unexpected(error))
        sys.exit(2)
    finally:
        gc.freeze()  # or Python spends a third of a second taking dbt's modules apart


def _unexpected(error: Exception) -> str:
    return f"Unexpected {type(error).__name__} (set PILLARS_DEBUG=1 for the traceback): {error}"
