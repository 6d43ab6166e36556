"""Takes artifacts into history, and says what became of each file."""

import gc
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from pillars.dbt.artifacts.discovery import Bundle
from pillars.dbt.artifacts.files import Artifact, read_artifact
from pillars.dbt.artifacts.graph import CHECK_TYPES, type_of
from pillars.dbt.artifacts.manifest import Manifest, read_manifest
from pillars.dbt.artifacts.origin import commit_of
from pillars.dbt.artifacts.rebuilds import (
    Build,
    as_rebuilds,
    rebuilds_in,
    reported_in,
    unreported_builds,
)
from pillars.dbt.artifacts.runs import (
    Run,
    arguments_of,
    entries_of,
    may_hide_a_trial,
    read_run,
    reason_to_skip,
)
from pillars.dbt.artifacts.source_freshness import dropped_sources
from pillars.dbt.artifacts.trials import trial_flags
from pillars.dbt.artifacts.values import Row, mapping, word
from pillars.dbt.log import Log
from pillars.dbt.options import DbtOptions
from pillars.dbt.wrapped_run import WrappedDbt
from pillars.errors import PillarsError
from pillars.history import History, open_history
from pillars.history.environment import EnvironmentGuard, ForeignArtifactError, check_date
from pillars.history.error_words import mask_errors
from pillars.history.key import ensure_key
from pillars.history.loading import Load, store
from pillars.history.markers import already_stored
from pillars.history.migration import drop_leftovers, mask_older_run, migrate_if_due
from pillars.history.missed_runs import missed
from pillars.history.node_changes import stored_nodes
from pillars.history.states.updating import State
from pillars.history.variables import Remembered
from pillars.history.writers.trino import unfit_catalog
from pillars.progress import Progress
from pillars.text.terminal import counted

# A backfill stores many runs at a time, since a commit on Iceberg takes about a second.
_BATCH_ROWS = 50_000
_BATCH_LOADS = 500
_SUCCESSES = ("success", "pass", "reused")


@dataclass
class Ingestion:
    options: DbtOptions
    progress: Progress
    run_url: str | None = None  # replaces what the artifacts say
    fallback_url: str | None = None
    dbt: WrappedDbt | None = None  # under `pillars run`, which knows more than the files tell
    # Found in target/, which may hold other targets' runs beside this one's.
    optional_folders: set[Path] = field(default_factory=set)
    manifests: list[Path] = field(default_factory=list)
    has_moved: bool = False
    is_this_job: bool = False  # so the run is of the commit that is checked out
    _newest_run: tuple[str, dict[str, Any]] = ("", {})  # its time and its vars
    _waiting: list[tuple[str, Load]] = field(default_factory=list)
    _earlier_builds: list[tuple[Artifact, list[Build]]] = field(default_factory=list)
    _resources: ExitStack = field(default_factory=ExitStack)
    _foreign: list[PillarsError] = field(default_factory=list)
    _definitions: dict[str, Row] | None = None

    def ingest(self, bundles: Iterable[Bundle], crash: Run | None = None) -> None:
        with self._resources, _no_garbage_collection():
            for bundle in bundles:
                self._read(bundle)
                rows = sum(_size(load) for _, load in self._waiting)
                if rows >= _BATCH_ROWS or len(self._waiting) >= _BATCH_LOADS:
                    self._store()
            if crash:
                self._guard.check_target("The run", None)
                self._add_run("dbt's crash", crash)
            self._store()
            self._note_missed_runs()
            self._update_state()
        if not self.progress.loaded and not self.progress.repeated:
            self.progress.problems += self._foreign

    def not_yet_stored(self, bundles: list[Bundle]) -> list[Bundle]:
        """Spares reading the many folders that earlier ingests have taken."""
        files = [bundle.files for bundle in bundles]
        with ExitStack() as on_failure:
            on_failure.push(self._resources)
            stored = already_stored(self._history, (f.invocation_id for at in files for f in at))
            on_failure.pop_all()
        waiting = []
        for bundle, own in zip(bundles, files, strict=True):
            # A manifest that is newer than its runs may be that of one that was killed.
            ids = {file.invocation_id for file in bundle.runs}
            if all((f.invocation_id, f.kind) in stored and f.invocation_id in ids for f in own):
                self.progress.repeated += len(own)
            else:
                waiting.append(bundle)
        return waiting

    @cached_property
    def _guard(self) -> EnvironmentGuard:
        return EnvironmentGuard(self.options, lambda: self._history, self._log_of, self.has_moved)

    @cached_property
    def _log(self) -> Log:
        return Log(self.options.log_file())

    @cached_property
    def _history(self) -> History:
        """Opened late: on DuckDB it keeps every other process out."""
        history = self._resources.enter_context(
            open_history(self.options, self.manifests, may_create=True)
        )
        history.prepare_tables()
        ensure_key(history)
        migrate_if_due(history)
        self.progress.schema = history.place
        if self.options.is_apart and history.is_new:
            self.progress.warn(f"Started a new history in {history.place}.")
        return history

    def _read(self, bundle: Bundle) -> None:
        manifest = None
        try:
            if bundle.manifest:
                check_date(bundle.manifest)
                document = read_artifact(bundle.manifest)
                manifest = read_manifest(bundle.manifest, document, self.options)
                del document
        except PillarsError as error:
            self.progress.fail(error)
        try:
            if manifest:
                self._guard.check_manifest(manifest)
        except ForeignArtifactError as error:
            self._refuse(error, bundle)
            return
        reported: dict[str, datetime] = {}
        skipped, is_whole = [], True
        for artifact in bundle.runs:
            try:
                check_date(artifact)
                document = read_artifact(artifact)
                reported |= reported_in(artifact, document)
                if not self._read_run(artifact, document, manifest, bundle):
                    skipped.append(artifact.invocation_id)
            except PillarsError as error:
                # No build replaces a sources.json, so another target's may be left for weeks.
                is_left = artifact.kind == "sources" and artifact is not bundle.runs[-1]
                self._refuse(error, bundle, is_left)
                is_foreign = isinstance(error, ForeignArtifactError)
                is_whole &= is_foreign
                # Its manifest is as foreign, and could remove a check that fails here.
                if is_foreign and manifest and manifest.is_of(artifact):
                    manifest = None
        if not manifest:
            return
        if is_whole:
            logged = partial(self._logged_builds, manifest.artifact)
            self._note_unreported(manifest.artifact, unreported_builds(manifest, reported, logged))
        if manifest.artifact.invocation_id in skipped and len(skipped) == len(bundle.runs):
            self.progress.skipped += 1
            return
        self._waiting.append((str(manifest.artifact.path), manifest))

    def _logged_builds(self, manifest: Artifact) -> dict[str, datetime]:
        """When each node was last run, by this target's commands since the last that is stored."""
        log, own_id = self._log_of(manifest), manifest.invocation_id
        read = {run.marker["invocation_id"] for _, run in self._waiting if isinstance(run, Run)}
        began: dict[str, datetime] = {}
        for earlier in log.invocations_before(own_id, manifest.generated_at):
            if earlier.node_ids and earlier.target == log.target(own_id):
                key = earlier.invocation_id
                if key in read or already_stored(self._history, [key]):
                    break
                began = dict.fromkeys(earlier.node_ids, earlier.began) | began
        return began

    def _note_unreported(self, manifest: Artifact, builds: list[Build]) -> None:
        """Those since the manifest are a killed run's. History may know of the earlier ones."""
        since = [build for build in builds if build.began > manifest.generated_at]
        if tables := [build for build in since if not build.is_test]:
            killed = as_rebuilds(manifest.invocation_id, "killed", tables)
            self._add_run(str(manifest.path.with_name("run")), killed)
        if earlier := [build for build in builds if build.began <= manifest.generated_at]:
            self._earlier_builds.append((manifest, earlier))

    def _note_missed_runs(self) -> None:
        for manifest, builds in self._earlier_builds:
            if builds := missed(self._history, builds):
                run = as_rebuilds(manifest.invocation_id, "missed", builds)
                self._add_run(str(manifest.path.with_name("run")), run)
                did = f"{'tested' if builds[0].is_test else 'built'} {builds[0].table['name']}"
                self.progress.warn(
                    f"The results of a dbt command that {did} were "
                    "overwritten, so a failure may be missing: ingest after every dbt command, "
                    "or use `pillars run`."
                )
        self._store()

    def _read_run(
        self,
        artifact: Artifact,
        document: dict[str, Any],
        manifest: Manifest | None,
        bundle: Bundle,
    ) -> bool:
        """False if it was skipped as no real run."""
        if self.dbt:  # dbt v2 does not record these
            document["args"] = arguments_of(document) | self.dbt.trial_flags
        elif manifest and manifest.is_of(artifact):
            flags = trial_flags(manifest.trial_signs, entries_of(artifact, document))
            document["args"] = arguments_of(document) | flags
        nodes, parents = (manifest.nodes, manifest.parents) if manifest else ({}, {})
        if reason := reason_to_skip(artifact, document):
            if rebuilds := rebuilds_in(artifact, document):
                self._guard.check_run(artifact, document, manifest, nodes)
                self._add_run(str(artifact.path), rebuilds)
            self.progress.skipped += 1
            self.progress.warn(f"Skipped {artifact.path}: {reason}.")
            return False
        node_ids = entries_of(artifact, document).keys()
        if any(node_id not in parents and type_of(node_id) != "operation" for node_id in node_ids):
            stored = self._stored_nodes()
            nodes = stored | nodes
            parents = {
                key: node.get("parent_ids", "").split("\n") for key, node in stored.items()
            } | parents
        self._guard.check_run(artifact, document, manifest, nodes)
        self._check_tests(artifact, list(node_ids), nodes, bool(bundle.manifest and not manifest))
        if not self.dbt and may_hide_a_trial(artifact, document, manifest):
            self._keep_only_failures(artifact, document)
        if artifact.kind == "sources":
            messages = (
                self.dbt.messages
                if self.dbt
                else self._log_of(artifact).messages(artifact.invocation_id)
            )
            failed_on_all = bool(self.dbt and self.dbt.exit_code and self.dbt.selects_all)
            current = manifest.nodes if manifest else {}
            document["results"] += dropped_sources(node_ids, current, messages, failed_on_all)
        run = read_run(artifact, document, nodes, parents, self.options.variables, manifest)
        if way_out := unfit_catalog(run.results):
            self.progress.warn(way_out)
        mask_errors(run, document)
        if manifest and manifest.has_older_package and run.payloads:
            mask_older_run(self._history, run, read_artifact(manifest.artifact))
        self._add_run(str(artifact.path), run)
        at = artifact.generated_at.isoformat()
        if artifact.kind != "sources" and at >= self._newest_run[0]:
            self._newest_run = at, mapping(arguments_of(document).get("vars"))
        return True

    def _keep_only_failures(self, artifact: Artifact, document: dict[str, Any]) -> None:
        if rebuilds := rebuilds_in(artifact, document, "missed"):
            self._add_run(str(artifact.path), rebuilds)
        results = document["results"]
        document["results"] = [one for one in results if word(one.get("status")) not in _SUCCESSES]
        if document["results"] != results:
            self.progress.warn(
                f"Only the failures in {artifact.path} count, since without its own manifest a "
                "run of dbt v2 may have been under --empty or --sample."
            )

    def _log_of(self, artifact: Artifact) -> Log:
        own = artifact.path.with_name("dbt.log")  # where Dagster keeps it
        return Log(own) if own.is_file() else self._log

    def _refuse(self, error: PillarsError, bundle: Bundle, is_optional: bool = False) -> None:
        is_optional |= all(file.path.parent in self.optional_folders for file in bundle.files)
        if is_optional and isinstance(error, ForeignArtifactError):
            self._foreign.append(error)
            self.progress.skipped += 1
            self.progress.warn(f"Skipped: {error}")
        else:
            self.progress.fail(error)

    def _add_run(self, name: str, run: Run) -> None:
        url = self.run_url or run.marker.get("run_url") or self.fallback_url
        run.marker |= {"run_url": url, "exit_code": self.dbt and self.dbt.exit_code}
        if self.is_this_job and not run.marker.get("git_commit"):
            run.marker["git_commit"] = commit_of(os.environ, self.options.project_folder)
        for result in run.results if url else ():
            result["run_url"] = url
        self._waiting.append((name, run))

    def _stored_nodes(self) -> dict[str, Row]:
        """For results that their own manifest is missing or does not describe."""
        if self._definitions is None:
            self._definitions = stored_nodes(self._history)
        for _, load in self._waiting:
            if isinstance(load, Manifest):
                self._definitions |= load.nodes
        return self._definitions

    def _check_tests(
        self,
        artifact: Artifact,
        node_ids: list[str],
        nodes: dict[str, Row],
        manifest_is_broken: bool,
    ) -> None:
        strays = [key for key in node_ids if type_of(key) in CHECK_TYPES and key not in nodes]
        if strays and manifest_is_broken:  # a run is stored only once, so it is worth the wait
            raise PillarsError(
                f"{artifact.path} was not ingested, since its tests need that manifest."
            )
        if strays:
            self.progress.warn(
                f"No manifest describes {counted(len(strays), 'test')} in {artifact.path}, "
                "whose results count toward no table: keep manifest.json beside the results."
            )

    def _store(self) -> None:
        waiting, self._waiting = self._waiting, []
        if not waiting:
            return
        self._definitions = None
        if self.options.is_apart:
            with self._history.exclusively():
                if (setup := self._history.setup()).target != self._guard.target:
                    self._history.write_setup(replace(setup, target=self._guard.target))
        stored = store(self._history, [load for _, load in waiting], self._guard.project_name)
        new = set(map(id, stored))
        for name, load in waiting:
            self.progress.loaded += id(load) in new
            self.progress.repeated += id(load) not in new
            self.progress.say(
                f"{name}: {_content(load) if id(load) in new else 'already ingested'}"
            )
        for manifest in [load for load in stored if isinstance(load, Manifest)][-1:]:
            for node in manifest.nodes.values():
                if "config_error" in node:
                    self.progress.warn(
                        f"Ignored a setting of {node['name']}: {node['config_error']}"
                    )

    def _update_state(self) -> None:
        """Also if nothing was new, since the last ingest may have been killed before it could."""
        if not (self.progress.loaded or self.progress.repeated or self._earlier_builds):
            return

        def remember(before: Remembered) -> Remembered:
            return before.after_ingest(self.options, *self._newest_run)

        try:
            state = State(self._history, remember)
            state.update()
        except PillarsError as error:
            problem = f"The runs are stored, but status is unknown until this is mended. {error}"
            self.progress.fail(PillarsError(problem))
            return
        for notice in filter(None, [*state.notices, drop_leftovers(self._history)]):
            self.progress.warn(notice)


def _content(load: Load) -> str:
    if isinstance(load, Manifest):
        return counted(len(load.nodes), "node")
    if load.rebuilds:
        return f"{counted(len(load.rebuilds), 'node')} ran without a result that counts"
    return counted(len(load.results), "result")


def _size(load: Load) -> int:
    if isinstance(load, Manifest):
        return len(load.nodes)
    return len(load.results) + sum(len(payload.findings) for _, payload in load.payloads)


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """JSON has no cycles, and looking for them among its millions of objects doubles the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
