"""`pillars ack` and `pillars accept`: what people say about faults."""

from collections.abc import Mapping
from typing import Annotated, Any

import typer

from pillars.cli.options import with_project
from pillars.project import Project
from pillars.text.terminal import counted, one_line

Assets = Annotated[
    list[str], typer.Argument(metavar="SELECTOR", help="As for status.", show_default=False)
]
By = Annotated[
    str | None, typer.Option(metavar="NAME", help="Who says so. Default: your login name.")
]
Undo = Annotated[bool, typer.Option("--undo", help="Take back the latest one that matches.")]


@with_project
def ack(
    project: Project,
    assets: Assets,
    note: Annotated[str | None, typer.Option(help="What is being done.")] = None,
    by: By = None,
    undo: Undo = False,
) -> None:
    """Say that someone is on these assets' incidents, which then stay open until mended."""
    decision = project.ack(*assets, note=note, by=by, undo=undo)
    name, person = decision.asset_name, decision.decided_by
    if undo:
        typer.echo(one_line(f"Took back the acknowledgement of {name} by {person}."))
    else:
        incidents = counted(len({fault["incident_id"] for fault in decision.faults}), "incident")
        typer.echo(one_line(f"Acknowledged {incidents} of {name} (by the user {person})."))


@with_project
def accept(
    project: Project,
    assets: Assets,
    reason: Annotated[str | None, typer.Option(help="Why it is expected. Required.")] = None,
    check: Annotated[
        str | None,
        typer.Option(
            help="Only this check: its name in status or in dbt, or its kind, such as gaps."
        ),
    ] = None,
    incident: Annotated[
        str | None, typer.Option(metavar="ID", help="Only the incident whose id begins so.")
    ] = None,
    dates: Annotated[
        str | None,
        typer.Option(metavar="DAYS", help="A day or a range, such as 2024-03-04..2024-03-06."),
    ] = None,
    lasting: Annotated[
        bool, typer.Option("--lasting", help="It is the new normal: also later, and downstream.")
    ] = False,
    by: By = None,
    undo: Undo = False,
) -> None:
    """Say that what fails on these assets now, or on some dates, is expected."""
    decision = project.accept(
        *assets,
        reason=reason,
        check=check,
        dates=dates,
        by=by,
        undo=undo,
        lasting=lasting,
        incident=incident,
    )
    what = decision.asset_name
    if decision.dates:
        what += f" on {'..'.join(map(str, dict.fromkeys(decision.dates)))}"
    if undo:
        said = f"Took back the acceptance of {what} by {decision.decided_by}: {decision.note}"
    else:
        said = f"Accepted {what} (by the user {decision.decided_by}): {decision.note}"
    typer.echo(one_line(said))
    for word, faults in (("covers", decision.faults), ("leaves", decision.other_faults)):
        for asset, name in dict.fromkeys((f["asset_name"], _name_of(f)) for f in faults):
            typer.echo(f"  {word} {one_line(asset)}: {one_line(name)}")
    if not undo and any(fault["status"] == "skipped" for fault in decision.faults):
        typer.echo("dbt goes on skipping tables until what stops them passes, or only warns.")


def _name_of(fault: Mapping[str, Any]) -> str:
    is_inherited = fault["status"] == "inherited"
    return str(fault["check_label"] or ("what it was built from" if is_inherited else "its run"))
