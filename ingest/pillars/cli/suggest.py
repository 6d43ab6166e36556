"""`pillars suggest`."""

from typing import Annotated

import typer

from pillars.cli.options import with_project
from pillars.project import Project


@with_project
def suggest(
    project: Project,
    selectors: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SELECTOR",
            help="As for dbt's --select, or a source's name, exposure:NAME or owner:NAME. "
            "Default: every asset of your own project.",
        ),
    ] = None,
    write: Annotated[
        bool, typer.Option("--write", help="Add the tests to the project's YAML files.")
    ] = False,
    holidays: Annotated[
        str | None,
        typer.Option(metavar="COUNTRY", help="Fill the var pillars_holidays, as for GB or DE-BY."),
    ] = None,
    budget: Annotated[
        int | None,
        typer.Option(
            metavar="PCT", min=0, help="How much longer the tests may make a build. Default: 40."
        ),
    ] = None,
) -> None:
    """Propose tests for each source and model, and replay them over its recent past."""
    from pillars.suggest.formats import as_text
    from pillars.text.progress import show_progress

    suggestions = project.suggest(
        *selectors or (), write=write, holidays=holidays, progress=show_progress, budget=budget
    )
    print(as_text(suggestions))
