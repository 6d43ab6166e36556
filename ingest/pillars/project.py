"""The Python interface. Each method imports what it needs, so that `import pillars` is quick."""

import dataclasses
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pillars.dbt.options import DbtOptions
from pillars.progress import Progress

if TYPE_CHECKING:
    import agate

    from pillars.alerts.delivery import Round
    from pillars.alerts.sending import Announce
    from pillars.diff.results import Diff
    from pillars.history.moving import Moved
    from pillars.history.pruning import Pruned
    from pillars.history.self_test import Proof
    from pillars.report.writing import Written
    from pillars.status.decisions import Decision
    from pillars.status.gate import Verdict
    from pillars.status.overview import Overview
    from pillars.status.publish import Publication
    from pillars.suggest.suggestions import Suggestions
    from pillars.text.progress import OnStep
    from pillars.why.causes import Cause

AnyPath = str | PathLike[str]


class Project:
    """A dbt project and its history. It holds no connection between calls.

    The arguments are the commands' options, and default to the same environment variables.
    """

    def __init__(
        self,
        project_dir: AnyPath | None = None,
        *,
        profiles_dir: AnyPath | None = None,
        profile: str | None = None,
        target: str | None = None,
        target_path: AnyPath | None = None,
        history_schema: str | None = None,
        history_file: AnyPath | None = None,
        history_target: str | None = None,
        vars: Mapping[str, Any] | None = None,
    ) -> None:
        self._given = DbtOptions(
            project_dir=Path(project_dir).expanduser().absolute() if project_dir else None,
            profiles_dir=Path(profiles_dir).expanduser().absolute() if profiles_dir else None,
            profile=profile,
            target=target,
            target_path=Path(target_path) if target_path else None,
            history_schema=history_schema,
            history_file=(
                None if history_file is None else Path(history_file).expanduser().absolute()
            ),
            history_target=history_target,
            variables=dict(vars or {}),
        )

    @classmethod
    def from_options(cls, options: DbtOptions) -> "Project":
        project = cls()
        project._given = options
        return project

    @property
    def options(self) -> DbtOptions:
        """Made anew for each call, since the project's files and the environment may change."""
        return dataclasses.replace(self._given).with_environment()

    def suggest(
        self,
        *selectors: str,
        write: bool = False,
        holidays: str | None = None,
        progress: "OnStep | None" = None,
        budget: int | None = None,
    ) -> "Suggestions":
        """Propose tests for these assets, or for all. With `write`, add them to the YAML files."""
        from pillars.suggest.suggestions import suggest

        return suggest(self.options, selectors, write, holidays, progress, budget)

    def ingest(
        self,
        *paths: AnyPath,
        run_url: str | None = None,
        moved: bool = False,
        progress: Progress | None = None,
    ) -> Progress:
        """Store these artifacts or folders, or else what is in target/.

        A file that is refused raises PillarsError, once the others are stored.
        """
        from pillars.history.recording import ingest

        files = [Path(path) for path in paths]
        return ingest(self.options, files, run_url, progress or Progress(), moved)

    def run(
        self, *command: str, run_url: str | None = None, progress: Progress | None = None
    ) -> int:
        """Run a dbt command such as `"dbt", "build"`, store what happened, and return its code."""
        from pillars.history.recording import run_and_record

        return run_and_record(self.options, list(command), run_url, progress or Progress())

    def record(self, target_path: AnyPath, *, run_url: str | None = None) -> Progress:
        """Store what an orchestrator's dbt command left in a folder of its own, or its crash.

        A failure to store is logged and not raised, so that it cannot change the job's result.
        """
        from pillars.history.recording import record_finished_run

        return record_finished_run(
            dataclasses.replace(self.options, target_path=Path(target_path)), run_url, Progress()
        )

    def status(self, *selectors: str) -> "agate.Table":
        """The rows of pillars_asset_status for these assets, or for all, worst first."""
        from pillars.status.tables import status_table

        return status_table(self.options, selectors)

    def explain(self, *selectors: str, checks: bool = True) -> "Overview":
        """What `pillars status` shows: the assets, their incidents and a few assets' checks."""
        from pillars.status.overview import read_overview

        return read_overview(self.options, selectors, explain=checks)

    def incidents(self) -> "agate.Table":
        """The rows of pillars_open_incidents, errors first."""
        from pillars.status.tables import incident_table

        return incident_table(self.options)

    def bad_periods(self, *selectors: str) -> "agate.Table":
        """The rows of pillars_bad_periods: the days of these assets, or of all, not to rely on."""
        from pillars.status.tables import bad_period_table

        return bad_period_table(self.options, selectors)

    def why(self, *selectors: str, show_values: bool = False) -> "list[Cause]":
        """What history and the tables say about these assets' open incidents, or about all."""
        from pillars.why.causes import find_causes

        return find_causes(self.options, selectors, show_values)

    def gate(self, *selectors: str, fail_on: str | Sequence[str] = ()) -> "Verdict":
        """Whether these assets, or all, can be relied on: see the answer's `passed`."""
        from pillars.status.gate import check_gate

        return check_gate(self.options, selectors, fail_on)

    def diff(
        self,
        *selectors: str,
        state: AnyPath,
        exclude: str | Sequence[str] = (),
        exclude_columns: str | Sequence[str] = (),
        tolerance: float | str = 0,
        show_values: bool = False,
        progress: "OnStep | None" = None,
    ) -> "Diff":
        """Compare the models that this target built with those of the manifest in `state`."""
        from pillars.dbt.artifacts.settings import column_names, share_in
        from pillars.diff.model import Request
        from pillars.diff.project_diff import diff_project

        left_out = exclude.split() if isinstance(exclude, str) else exclude
        names = [exclude_columns] if isinstance(exclude_columns, str) else exclude_columns
        request = Request(
            selectors, left_out, column_names(names), share_in(tolerance), show_values
        )
        return diff_project(self.options, Path(state).expanduser(), request, progress)

    def alert(
        self,
        config: AnyPath | None = None,
        *,
        dry_run: bool = False,
        report_url: str | None = None,
        on_message: "Announce | None" = None,
        recheck: str | None = None,
    ) -> "Round":
        """Send what is due. For a route that failed, see the answer's `raise_for_problems`."""
        from pillars.alerts.delivery import send_alerts

        return send_alerts(self.options, config, dry_run, report_url, on_message, recheck)

    def ack(
        self,
        asset: str,
        *more: str,
        note: str | None = None,
        by: str | None = None,
        undo: bool = False,
    ) -> "Decision":
        """Say that someone is on the open incidents of the assets that these select."""
        from pillars.status.decisions import acknowledge

        return acknowledge(self.options, [asset, *more], note, by, undo)

    def accept(
        self,
        asset: str,
        *more: str,
        reason: str | None = None,
        check: str | None = None,
        dates: str | None = None,
        by: str | None = None,
        undo: bool = False,
        lasting: bool = False,
        incident: str | None = None,
    ) -> "Decision":
        """Say that what fails now, or on `dates` such as "2024-03-04..2024-03-06", is expected."""
        from pillars.status.decisions import accept

        return accept(
            self.options, [asset, *more], reason, check, dates, by, undo, lasting, incident
        )

    def publish(self, *, sources: bool = False, dry_run: bool = False) -> "list[Publication]":
        """Write certification, contract status and owners into each table's comment."""
        from pillars.status.publish import publish

        return publish(self.options, sources, dry_run)

    def report(self, output: AnyPath = "pillars-report.html", *, days: int = 30) -> "Written":
        """Write the HTML report, with the past incidents and runs of so many days."""
        from pillars.report.writing import write_report

        return write_report(self.options, Path(output), days)

    def prune(self, keep: str, *, dry_run: bool = False) -> "Pruned":
        """Delete history older than `keep`, such as "90 days", but for what status needs."""
        from pillars.history.pruning import prune

        return prune(self.options, keep, dry_run)

    def self_test(self) -> "list[Proof]":
        """Prove the writer and the views in a scratch schema, which is dropped afterwards."""
        from pillars.history.self_test import self_test

        return list(self_test(self.options))

    def move_history(self) -> "Moved":
        """Copy all of `history_file` into the target's warehouse. The file is left as it is."""
        from pillars.history.moving import move_history

        return move_history(self.options)
