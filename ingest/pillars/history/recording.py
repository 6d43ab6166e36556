"""The three ways into history: `pillars ingest`, `pillars run`, and an orchestrator's `record`."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from pillars.dbt.artifacts.discovery import FILE_NAMES, Bundle, files_in_target, find_bundles
from pillars.dbt.artifacts.files import read_json
from pillars.dbt.artifacts.origin import given_url, url_from
from pillars.dbt.artifacts.runs import WATCHED_COMMANDS, Run, arguments_of, crashed_run
from pillars.dbt.artifacts.values import mapping
from pillars.dbt.connection import load_history_profile
from pillars.dbt.log import Log, cause_of_crash, ending
from pillars.dbt.options import DbtOptions
from pillars.dbt.wrapped_run import WrappedDbt
from pillars.errors import PillarsError
from pillars.history.ingestion import Ingestion
from pillars.history.location import read_anchor
from pillars.progress import Progress
from pillars.text.clock import now


def ingest(
    options: DbtOptions,
    paths: Sequence[Path],
    run_url: str | None,
    progress: Progress,
    has_moved: bool,
) -> Progress:
    """Store these files and folders, or else what is in target/."""
    if has_moved and not options.is_apart:
        raise PillarsError("--moved goes with --history-file or --history-target.")
    url, files = given_url(run_url), paths
    if not paths:
        target = Path(os.path.relpath(options.target_folder))
        options, files = _with_vars_of_run(options), files_in_target(target)
        if not _folders_with_results(files):
            problem = f"There is no run_results.json in {target}: run `dbt build` first."
            progress.fail(PillarsError(problem))
    waiting = bundles = find_bundles(files, progress.fail)
    manifests = [bundle.manifest.path for bundle in reversed(bundles) if bundle.manifest]
    ingestion = Ingestion(options, progress, url, manifests=manifests, has_moved=has_moved)
    if not paths and len(folders := {file.parent for file in files}) > 1:
        waiting = ingestion.not_yet_stored(bundles)
        ingestion.optional_folders = folders - (_folders_with_results(files) & {target})
    if len(waiting) == 1:  # the runs of a backfill are not this job's
        ingestion.fallback_url = url_from(os.environ)
        ingestion.is_this_job = not paths
    ingestion.ingest(progress.track(waiting))
    if progress.loaded or len(bundles) > 1:
        progress.conclude(progress.summary())
    progress.raise_for_problems()
    return progress


def run_and_record(
    options: DbtOptions, command: list[str], run_url: str | None, progress: Progress
) -> int:
    """Returns dbt's exit code, whatever becomes of the ingest."""
    if not command:
        raise PillarsError('Give the dbt command to run, as in run("dbt", "build").')
    url = given_url(run_url)
    dbt = WrappedDbt(command, options)
    # Importing dbt and the adapter takes seconds. It must not connect: DuckDB has one user.
    code = dbt.run(meanwhile=lambda: dbt.options.history_file or load_history_profile(dbt.options))
    with _never_failing_the_job(progress):
        _record_wrapped(dbt, url, progress)
    return code


def record_finished_run(options: DbtOptions, run_url: str | None, progress: Progress) -> Progress:
    """Store a dbt command, or its crash. The options' target folder must be its alone."""
    with _never_failing_the_job(progress):
        url = given_url(run_url)
        files = [file for name in FILE_NAMES if (file := options.target_folder / name).is_file()]
        crash = None if _folders_with_results(files) else _logged_crash(options)
        options = _with_vars_of_run(options)
        ingestion = Ingestion(options, progress, url, url_from(os.environ), is_this_job=True)
        ingestion.ingest(find_bundles(files, progress.fail), crash)
        progress.conclude(progress.summary())
    return progress


@contextmanager
def _never_failing_the_job(progress: Progress) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if os.environ.get("PILLARS_DEBUG"):
            raise
        progress.fail(PillarsError(f"Pillars did not record this run. {error}"))


def _record_wrapped(dbt: WrappedDbt, run_url: str | None, progress: Progress) -> None:
    options, files, crash = dbt.options, dbt.new_files(), dbt.crash()
    if not files and not crash:
        progress.warn("dbt wrote no artifacts, so there is nothing to ingest.")
        return
    manifest = options.target_folder / "manifest.json"
    # `dbt retry` and wrapper scripts choose a target that the command line does not show.
    if manifest in files and (anchor := read_anchor(manifest)) and anchor.target:
        options = replace(options, target=anchor.target.name)
    if manifest.with_name("run_results.json") in files:
        options = _with_vars_of_run(options)
    ingestion = Ingestion(options, progress, run_url, url_from(os.environ), dbt, is_this_job=True)
    bundles = find_bundles(files, progress.fail)
    if len(bundles) > 1:  # `dbt source freshness --output` wrote apart from its manifest
        own = [
            part.manifest for part in bundles if part.manifest and part.manifest.path == manifest
        ]
        bundles = [Bundle(next(iter(own), None), [run for part in bundles for run in part.runs])]
    ingestion.ingest(bundles, crash)
    progress.conclude(
        f"Recorded in {progress.schema} that dbt did not finish." if crash else progress.summary()
    )


def _logged_crash(options: DbtOptions) -> Run | None:
    own = options.target_folder / "dbt.log"
    messages = Log(own if own.is_file() else options.log_file()).messages()
    command, succeeded = ending(messages)
    if succeeded or command not in WATCHED_COMMANDS:
        return None
    cause = cause_of_crash(messages) or "Its log does not say why."
    return crashed_run(command, cause, options.variables, now(), now())


def _folders_with_results(files: Iterable[Path]) -> set[Path]:
    return {file.parent for file in files if file.name != "manifest.json"}


def _with_vars_of_run(options: DbtOptions) -> DbtOptions:
    """A profile that calls `var` must connect where the run did."""
    with suppress(OSError, PillarsError):  # each is reported where the file is needed
        profiles = (options.profiles_folder / "profiles.yml").read_bytes()
        if not options.variables and re.search(rb"\bvar\s*\(", profiles):
            arguments = arguments_of(read_json(options.target_folder / "run_results.json"))
            return replace(options, variables=mapping(arguments.get("vars")))
    return options
