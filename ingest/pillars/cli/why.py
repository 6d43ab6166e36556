"""`pillars why`"""

import typer

from pillars.cli.diff import ShowValues
from pillars.cli.options import DbtOptions, with_dbt_options
from pillars.cli.status import Selectors
from pillars.project import Project


@with_dbt_options
def why(options: DbtOptions, assets: Selectors = None, show_values: ShowValues = False) -> None:
    """Look for the cause of the open incidents, in history and in the tables."""
    from pillars.privacy import shows_all
    from pillars.why.causes import as_text

    causes = Project.from_options(options).why(*assets or [], show_values=shows_all(show_values))
    typer.echo(as_text(causes, assets or []))
