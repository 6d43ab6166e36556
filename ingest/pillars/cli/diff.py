"""`pillars diff`"""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from pillars.cli.options import DbtOptions, with_dbt_options
from pillars.cli.status import Selectors
from pillars.project import Project


class DiffFormat(str, Enum):
    text = "text"
    markdown = "markdown"
    json = "json"


@with_dbt_options
def diff(
    options: DbtOptions,
    state: Annotated[
        Path,
        typer.Option(
            envvar=["DBT_ENGINE_STATE", "DBT_STATE"],
            metavar="DIR",
            help="The folder with production's manifest.json, as for dbt.",
        ),
    ],
    assets: Selectors = None,
    output_format: Annotated[
        DiffFormat, typer.Option("--format", help="Markdown suits a pull request's comment.")
    ] = DiffFormat.text,
    fail_on_change: Annotated[
        bool,
        typer.Option(
            "--fail-on-change", help="Exit with 1 if a model changed, is new or was removed."
        ),
    ] = False,
) -> None:
    """Compare the models that this target built with production's.

    The default target is that of the last dbt command. It exits with 2 if a model could not be
    compared, after listing the others.
    """
    from pillars.diff import formats
    from pillars.text.progress import show_progress

    progress = show_progress if output_format is DiffFormat.text else None
    found = Project.from_options(options).diff(*assets or [], state=state, progress=progress)
    typer.echo(getattr(formats, f"as_{output_format.value}")(found))
    if fail_on_change and found.changed:
        raise typer.Exit(1)
    found.raise_for_problems()
