"""`pillars status`, `gate`, `report` and `publish`, which show the state of the assets."""

from collections import Counter
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from pillars.cli.options import Selectors, with_project
from pillars.errors import PillarsError
from pillars.project import Project
from pillars.text.terminal import counted, one_line


class StatusFormat(str, Enum):
    text = "text"
    json = "json"
    csv = "csv"


@with_project
def status(
    project: Project,
    assets: Selectors = None,
    output_format: Annotated[
        StatusFormat,
        typer.Option("--format", help="JSON and CSV are the rows of pillars_asset_status."),
    ] = StatusFormat.text,
) -> None:
    """Show the three pillars of every asset, worst first, or which days of those named can be used.

    It exits with 0 whatever the states are.
    """
    from pillars.status import formats

    if output_format is StatusFormat.csv:
        from pillars.status.tables import as_csv

        typer.echo(as_csv(project.status(*assets or [])), nl=False)
        return
    is_json = output_format is StatusFormat.json
    overview = project.explain(*assets or [], checks=not is_json)
    typer.echo(formats.as_json(overview) if is_json else formats.as_text(overview))
    if overview.crash:
        typer.echo(f"\n{formats.crash_notice(overview.crash)}", err=is_json)


class GateFormat(str, Enum):
    text = "text"
    markdown = "markdown"


@with_project
def gate(
    project: Project,
    assets: Selectors = None,
    fail_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="STATES",
            help="Replaces the default states. Repeat it, or use commas.",
        ),
    ] = None,
    output_format: Annotated[
        GateFormat, typer.Option("--format", help="Markdown suits a pull request or job summary.")
    ] = GateFormat.text,
) -> None:
    """Exit with 1, and say why, unless the assets can be relied on."""
    from pillars.status.formats import crash_notice
    from pillars.status.gate_formats import as_markdown, as_text

    verdict = project.gate(*assets or [], fail_on=fail_on or [])
    if verdict.crash:
        typer.echo(crash_notice(verdict.crash), err=True)
    typer.echo(as_markdown(verdict) if output_format is GateFormat.markdown else as_text(verdict))
    raise typer.Exit(0 if verdict.passed else 1)


@with_project
def report(
    project: Project,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")
    ] = Path("pillars-report.html"),
    days: Annotated[
        int, typer.Option(metavar="N", help="How far back past incidents and runs go, up to 366.")
    ] = 30,
) -> None:
    """Write incidents, states and charts as one HTML file."""
    written = project.report(output, days=days)
    assets = counted(written.assets, "asset")
    incidents = counted(written.incidents, "open incident")
    typer.echo(f"Wrote {one_line(output)}: {assets}, {incidents}, {written.size // 1000:,} kB.")


@with_project
def publish(
    project: Project,
    sources: Annotated[
        bool,
        typer.Option(
            "--sources", help="Also write to sources' tables, which often belong to others."
        ),
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print what would change; write nothing.")
    ] = False,
) -> None:
    """Write certification, contract status and owners into each table's comment."""
    publications = project.publish(sources=sources, dry_run=dry_run)
    for publication in publications:
        if publication.note:
            typer.echo(one_line(f"Table {publication.asset_name}: {publication.note}"))
    counts = Counter(publication.outcome for publication in publications)
    missing = f", {counted(counts['missing'], 'table')} not found" if counts["missing"] else ""
    skipped = f", {counts['skipped']:,} skipped" if counts["skipped"] else ""
    typer.echo(
        f"{counted(counts['changed'], 'comment')} {'to write' if dry_run else 'written'}, "
        f"{counts['unchanged']:,} unchanged{skipped}{missing}."
    )
    if failed := [publication for publication in publications if publication.outcome == "failed"]:
        raise PillarsError(
            f"Could not comment on {counted(len(failed), 'table')}, "
            f"starting with {failed[0].asset_name}: {failed[0].note}"
        )
