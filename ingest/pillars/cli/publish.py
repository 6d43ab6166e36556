"""`pillars publish`"""

from collections import Counter
from typing import Annotated

import typer

from pillars.cli.options import DbtOptions, with_dbt_options
from pillars.errors import PillarsError
from pillars.project import Project
from pillars.text.terminal import counted, one_line


@with_dbt_options
def publish(
    options: DbtOptions,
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
    publications = Project.from_options(options).publish(sources=sources, dry_run=dry_run)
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
