"""`pillars ingest` and `pillars run`, which store what dbt did."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from pillars.cli.options import with_project
from pillars.errors import PillarsError
from pillars.progress import Progress, Step
from pillars.project import Project
from pillars.text.progress import show_progress
from pillars.text.terminal import complain, one_line

RunUrl = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        help="The run's page (PILLARS_RUN_URL). Default: from dbt Cloud's or CI's variables.",
    ),
]
_FEW_STEPS = 3


class PrintedProgress(Progress):
    lists_files = True

    def say(self, line: str) -> None:
        if self.lists_files:
            print(one_line(line))

    def conclude(self, line: str) -> None:
        print(one_line(line))

    def warn(self, line: str) -> None:
        print(one_line(line), file=sys.stderr)

    def complain(self, problem: PillarsError) -> None:
        complain(problem)

    def track(self, steps: Sequence[Step]) -> Iterable[Step]:
        self.lists_files = len(steps) <= _FEW_STEPS
        for done, step in enumerate(steps, start=1):
            yield step
            if not self.lists_files and sys.stderr.isatty():
                show_progress("Ingesting", done, len(steps))

    def raise_for_problems(self) -> None:
        if self.problems:  # each has been printed
            raise typer.Exit(2)


@with_project
def ingest(
    project: Project,
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="PATH", help="Artifacts, or folder trees of them. The default is target/."
        ),
    ] = None,
    run_url: RunUrl = None,
    moved: Annotated[
        bool,
        typer.Option(
            "--moved", help="With history apart: the project's schemas or target have changed."
        ),
    ] = False,
) -> None:
    """Load dbt's run results, source freshness and manifest into history.

    With no path, --vars defaults to those of the run in target/.
    """
    project.ingest(*paths or (), run_url=run_url, moved=moved, progress=PrintedProgress())


class _BesideDbt(PrintedProgress):
    """Leaves stdout to dbt alone."""

    lists_files = False

    def conclude(self, line: str) -> None:
        self.warn(line)


@with_project
def run(
    project: Project,
    command: Annotated[
        list[str], typer.Argument(metavar="COMMAND", help="After --, as in: -- dbt build")
    ],
    run_url: RunUrl = None,
) -> None:
    """Run dbt, ingest whatever happened, and exit with dbt's code."""
    raise typer.Exit(project.run(*command, run_url=run_url, progress=_BesideDbt()))
