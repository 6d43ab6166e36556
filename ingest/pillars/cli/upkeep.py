"""`pillars prune`, `self-test` and `move-history`, which look after history."""

from typing import Annotated

import typer

from pillars.cli.options import with_project
from pillars.project import Project
from pillars.text.terminal import counted, one_line
from pillars.text.words import minute


@with_project
def prune(
    project: Project,
    keep: Annotated[
        str, typer.Option(metavar="DURATION", help='How much to keep, as in "90 days".')
    ],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count what would go.")] = False,
) -> None:
    """Delete older history, and keep what current state needs."""
    pruned = project.prune(keep, dry_run=dry_run)
    counts = {
        "result": pruned.results,
        "finding": pruned.findings,
        "node definition": pruned.nodes,
        "load": pruned.loads,
    }
    listed = ", ".join(counted(count, noun) for noun, count in counts.items())
    verb = "Would delete" if dry_run else "Deleted"
    print(f"{verb} {listed} from before {minute(pruned.cutoff)}.")


@with_project
def self_test(project: Project) -> None:
    """Prove that history and the views work on this database, in a scratch schema."""
    proofs = project.self_test()
    for proof in proofs:
        failure = f"FAILED {proof.about}: {one_line(proof.problem)}"
        print(failure if proof.problem else f"held   {proof.about}")
    held = sum(not proof.problem for proof in proofs)
    print(f"Pillars self-test of history: {held} of {len(proofs)} held.")
    raise typer.Exit(int(held < len(proofs)))


@with_project
def move_history(project: Project) -> None:
    """Copy the history in --history-file into the warehouse. The file is left as it is."""
    moved = project.move_history()
    print(
        f"Copied {counted(moved.runs, 'run')} into {moved.schema}, which now has all of the file."
    )
    print("From now on, leave out --history-file and unset PILLARS_HISTORY_FILE.")
