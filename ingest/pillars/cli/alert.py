"""`pillars alert`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pillars.cli.options import with_project
from pillars.project import Project
from pillars.text.terminal import counted, one_line
from pillars.text.words import minute

if TYPE_CHECKING:
    from pillars.alerts.messages import Message
    from pillars.alerts.routes import Route


@with_project
def alert(
    project: Project,
    config: Annotated[
        Path | None, typer.Option(help="The file of routes. Default: pillars.yml in the project.")
    ] = None,
    dry_run: Annotated[
        bool,
        typer.Option(
            "--dry-run", help="Print the messages; send and record nothing. Needs no routes."
        ),
    ] = False,
    report_url: Annotated[
        str | None,
        typer.Option(
            envvar="PILLARS_REPORT_URL",
            metavar="URL",
            help="Where the report is served, for links.",
        ),
    ] = None,
    recheck: Annotated[
        str | None,
        typer.Option(
            metavar="DURATION",
            help="Do not connect until the next deadline, or for this long, such as 4h.",
        ),
    ] = None,
) -> None:
    """Send a message when an incident opens, and another when it ends."""

    def announce(route: "Route", message: "Message") -> None:
        typer.echo(f"{'Would send' if dry_run else 'Sent'} to {route.variable}: {message.title}")
        for line in message.lines() if dry_run else ():
            typer.echo(f"  {line}")

    outcome = project.alert(
        config, dry_run=dry_run, report_url=report_url, on_message=announce, recheck=recheck
    )

    for warning in outcome.warnings:
        typer.echo(f"Warning: {one_line(warning)}", err=True)
    if outcome.is_taken:
        typer.echo("Another `pillars alert` is sending; what it leaves goes out next time.")
    if outcome.next_look:
        typer.echo(f"History is not read again until {minute(outcome.next_look)}.")
    else:
        typer.echo(
            f"{counted(outcome.messages, 'message')} {'to send' if dry_run else 'sent'}; "
            f"{counted(outcome.open_incidents, 'incident')} open."
        )
    if not dry_run:
        outcome.raise_for_problems()
    elif outcome.problems:
        typer.echo(f"Warning: A real run could not send to {outcome.failed_routes}.", err=True)
