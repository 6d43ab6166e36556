"""`pillars diff` and `pillars why`, which compare rows."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from pillars.cli.options import Selectors, with_project
from pillars.project import Project

ShowValues = Annotated[
    bool, typer.Option("--show-values", help="Print private values too, as on a terminal.")
]


class DiffFormat(str, Enum):
    text = "text"
    markdown = "markdown"
    json = "json"


@with_project
def diff(
    project: Project,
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
            "--fail-on-change",
            help="Exit with 1 if a model changed, is new or was removed, and that is not intended.",
        ),
    ] = False,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="SELECTOR", help="Models to leave out. Repeat it.")
    ] = None,
    exclude_columns: Annotated[
        list[str] | None,
        typer.Option(metavar="NAMES", help="Columns to leave out of every model. Use commas."),
    ] = None,
    tolerance: Annotated[
        str, typer.Option(metavar="SHARE", help="How far a number may be off, such as 0.1%.")
    ] = "0",
    show_values: ShowValues = False,
) -> None:
    """Compare the models that this target built with production's.

    The default target is that of the last dbt command. It exits with 2 if a model could not be
    compared, after listing the others.
    """
    from pillars.diff import formats
    from pillars.privacy import shows_all
    from pillars.text.progress import show_progress

    is_text = output_format is DiffFormat.text
    found = project.diff(
        *assets or [],
        state=state,
        exclude=[name for names in exclude or [] for name in names.split()],
        exclude_columns=exclude_columns or [],
        tolerance=tolerance,
        show_values=shows_all(show_values) if is_text else show_values,
        progress=show_progress if is_text else None,
    )
    typer.echo(getattr(formats, f"as_{output_format.value}")(found))
    if fail_on_change and not all(model.intended for model in found.changed):
        raise typer.Exit(1)
    found.raise_for_problems()


@with_project
def why(project: Project, assets: Selectors = None, show_values: ShowValues = False) -> None:
    """Look for the cause of the open incidents, in history and in the tables."""
    from pillars.privacy import shows_all
    from pillars.why.causes import as_text

    causes = project.why(*assets or [], show_values=shows_all(show_values))
    typer.echo(as_text(causes, assets or []))
