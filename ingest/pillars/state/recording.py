"""Writes each kind of event into memory, and notes what it may have ended."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime

from pillars.state import definitions
from pillars.state.acceptances import covers_finding, outlasts_a_pass, outlasts_a_success
from pillars.state.builds import BuildRecord, Oddity
from pillars.state.changes import note_own_change, take_in_changes
from pillars.state.checks import fault_prefix
from pillars.state.crashes import Crash
from pillars.state.events import (
    Build,
    DbtRun,
    Decision,
    Definitions,
    LoggedRun,
    Rebuild,
    Verdict,
)
from pillars.state.evidence import Evidence
from pillars.state.model import (
    ALWAYS,
    CHANGED_PAST,
    DBT,
    Acceptance,
    Asset,
    Check,
    Ending,
    Fault,
    Finding,
    Resolution,
    Status,
)
from pillars.state.run_log import Pipeline
from pillars.state.verdicts import CheckRecord

_UNREAD = ("empty", "clone", "lost")  # the rebuilds that take no rows from a table's inputs
_MOST_JOBS = 8  # that are remembered of each table


@dataclass
class Recording:
    """Of one event."""

    evidence: Evidence
    ending: Ending  # of any fault that it ends, unless `endings` knows better
    is_acknowledged: Callable[[str], bool]  # by fault id
    endings: dict[str, Ending] = field(default_factory=dict)  # by fault, check or asset
    touched: set[str] = field(default_factory=set)  # assets
    redefined: set[str] = field(default_factory=set)  # checks that ran with new arguments
    odd_runs: list[tuple[Build, Oddity]] = field(default_factory=list)

    def ending_of(self, fault: Fault) -> Ending:
        subject = fault.check.check_id if fault.check else fault.asset_id
        if fault.asset_id not in self.evidence.lineage.assets or (
            fault.check
            and all(one.check.check_id != subject for one in self.evidence.checks(fault.asset_id))
        ):
            return Ending(self.ending.at, Resolution.REMOVED)
        return self.endings.get(fault.fault_id) or self.endings.get(subject, self.ending)

    def define(self, event: Definitions) -> None:
        if definitions.take(self.evidence.memory, event):
            self._reread_lineage()
            definitions.forget_the_long_gone(self.evidence, event.at)

    def run(self, event: DbtRun) -> None:
        if definitions.add_strangers(self.evidence, event):
            self._reread_lineage()
        place = self.evidence.lineage.place
        for rebuild in event.rebuilds:
            self._take_rebuild(rebuild)
        for build in sorted(event.builds, key=lambda build: place.get(build.asset_id, 0)):
            self._take_build(build, event)
        for verdict in event.verdicts:
            self._take_verdict(verdict, event.at)
        if definitions.drop_removed_checks(self.evidence.memory, event):
            self._reread_lineage()

    def crashes(self, event: DbtRun) -> None:
        """Note the run if it crashed, or else end the crashes whose work it has done."""
        memory, builds = self.evidence.memory, self.evidence.builds
        if event.kind == "crash":
            job = event.selection or ""
            crash = memory.crashes[job] = Crash.of(event, memory.crashes.get(job))
            memory.assets[crash.fault.asset_id] = Asset(crash.fault.asset_id, DBT, DBT)
            self._reread_lineage()
        elif event.kind == "run_results" and memory.crashes:
            models = [builds(k) for k, one in memory.assets.items() if one.resource_type == "model"]
            for job, crash in list(memory.crashes.items()):
                if crash.is_ended_by(event, models):
                    self.touched.add(memory.crashes.pop(job).fault.asset_id)

    def log(self, event: LoggedRun) -> None:
        memory = self.evidence.memory
        if not event.run:
            memory.pipelines.pop(event.asset_id, None)
            memory.builds.pop(event.asset_id, None)
            self._reread_lineage()
            return
        pipeline = memory.pipelines.setdefault(event.asset_id, Pipeline())
        tables = len(pipeline.tables)
        run = pipeline.take(event, event.run)
        if len(pipeline.tables) > tables or event.asset_id not in self.evidence.lineage.assets:
            self._reread_lineage()
        if not run:
            return
        oddity = pipeline.judge_success(event, run) if run.outcome is Status.SUCCESS else None
        successes = self.evidence.record_of(run.asset_id).successes
        had_schedule = successes.are_enough
        self._take_run(run, filter(None, [oddity]))
        # Not before it has a schedule of its own: a load by hand replaces nothing.
        for key, other in memory.pipelines.items() if successes.are_enough > had_schedule else ():
            if pipeline.has_replaced(other):
                silence = Acceptance("replaced", event.at, status=Status.OVERDUE)
                memory.acceptances.setdefault(key, []).append(silence)
                self.endings[key] = Ending(event.at, Resolution.REMOVED)
                self._touch(key)

    def decide(self, event: Decision) -> None:
        acceptances = self.evidence.memory.acceptances
        self.ending = Ending(max(self.ending.at, event.decided_at), Resolution.ACCEPTED)
        for asset_id, acceptance in event.acceptances:
            acceptances.setdefault(asset_id, []).append(acceptance)
            self._touch(asset_id)
        for record in filter(None, map(self.evidence.memory.verdicts.get, event.misled_check_ids)):
            for bad in (one for one in record.periods.bad if one.symptom.startswith(CHANGED_PAST)):
                bad.stands_until = event.decided_at
        if not (event.acceptances or event.acknowledgement):
            for asset_id in list(acceptances):
                self._keep(asset_id, lambda one: one.decision_id != event.decision_id)

    def _touch(self, asset_id: str) -> None:
        self.touched.add(asset_id)
        self.touched.update(self.evidence.lineage.readers.get(asset_id, ()))

    def _reread_lineage(self) -> None:
        self.touched.update(self.evidence.lineage.assets)
        self.evidence.reread_lineage()
        self.touched.update(self.evidence.lineage.assets)

    def _record_of(self, asset_id: str) -> tuple[BuildRecord, Asset]:
        asset = self.evidence.lineage.assets.get(asset_id) or Asset(asset_id)
        return self.evidence.record_of(asset_id), asset

    def _take_rebuild(self, rebuild: Rebuild) -> None:
        memory = self.evidence.memory
        if check := memory.checks.get(rebuild.asset_id):
            memory.verdicts.setdefault(check.check_id, CheckRecord()).missed_at = rebuild.rebuilt_at
            self.touched.update(check.parent_ids)
            return
        record, _ = self._record_of(rebuild.asset_id)
        at = rebuild.rebuilt_at
        is_news = at > record.rebuilt_at
        self._note_new_rows(rebuild.asset_id, at, at, has_read_inputs=rebuild.reason not in _UNREAD)
        if rebuild.reason in ("killed", "lost") and is_news:
            record.is_interrupted = True
        # Nobody knows whether it succeeded, so an earlier success no longer speaks for it.
        last = record.last
        if rebuild.reason in ("missed", "lost") and last and last.run_at < at and not record.streak:
            record.last = Build(outcome=Status.UNKNOWN, run_at=at, status="overwritten")

    def _note_new_rows(
        self, asset_id: str, began_at: datetime, at: datetime, has_read_inputs: bool = True
    ) -> None:
        record, asset = self._record_of(asset_id)
        for check in self.evidence.lineage.checks_of.get(asset_id, ()) if asset.is_stored else ():
            if verdicts := self.evidence.memory.verdicts.get(check.check_id):
                verdicts.note_rebuild(began_at, at)
        record.rebuilt_at = max(record.rebuilt_at, at)
        record.attempted_at = max(record.attempted_at or at, at)
        if has_read_inputs:
            record.read_inputs_at = max(record.read_inputs_at, began_at)
        self._touch(asset_id)

    def _take_build(self, build: Build, run: DbtRun) -> None:
        record, asset = self._record_of(build.asset_id)
        is_built = build.outcome is Status.SUCCESS and build.status not in ("no-op", "reused")
        if build.outcome is not Status.SKIPPED:
            record.attempted_at = max(record.attempted_at or ALWAYS, build.run_at)
            note_own_change(record, asset, build, run)
        if asset.is_stored and asset.name and build.outcome is not Status.SKIPPED:
            take_in_changes(self.evidence, asset, build, run)
        if is_built or build.status == "partial success":
            record.is_interrupted &= build.run_at < record.rebuilt_at
            self._note_new_rows(build.asset_id, run.started_at, build.run_at)
            record.built_at = max(record.built_at, run.started_at)
            record.built_batches = build.built_batches
            if run.selection and run.selection not in record.selections:
                record.selections = [*record.selections, run.selection][-_MOST_JOBS:]
        if is_built and (build.is_full_refresh or asset.materialized != "incremental"):
            record.refreshed_at = record.built_at
        self._take_run(build, ())

    def _take_run(self, run: Build, oddities: Iterable[Oddity]) -> None:
        asset_id, at = run.asset_id, run.run_at
        record, asset = self._record_of(asset_id)
        if record.last and at < record.last.run_at and asset.resource_type != "pipeline":
            return  # an overlapping job has built it since
        record.take(run, asset, self.evidence.settings, list(oddities))
        self._touch(asset_id)
        for reader in self.evidence.lineage.readers.get(asset_id, ()):
            self.endings.setdefault(reader, Ending(at))
        self.endings[asset_id] = Ending(at)
        if run.outcome is Status.SUCCESS:
            self.odd_runs += ((run, oddity) for oddity in record.oddities)
            self._keep(asset_id, lambda one: outlasts_a_success(one, bool(record.oddities)))

    def _take_verdict(self, verdict: Verdict, run_ended_at: datetime) -> None:
        evidence, check_id = self.evidence, verdict.check_id
        record = evidence.memory.verdicts.get(check_id) or CheckRecord()
        if not record.is_outrun_by(verdict):
            return
        evidence.memory.verdicts[check_id] = record
        check = evidence.lineage.checks.get(check_id) or Check(check_id)
        asset_ids = [key for key in check.parent_ids if key in evidence.lineage.assets]
        for bad in record.periods.bad:
            names = (fault_prefix(check_id, asset_id) + bad.name for asset_id in asset_ids)
            bad.is_held = any(map(self.is_acknowledged, names))
        if record.is_of_other_arguments(check):
            self.redefined.add(check_id)

        def is_accepted(finding: Finding) -> bool:
            acceptances = (one for key in asset_ids for one in evidence.acceptances(key))
            return any(covers_finding(a, check_id, finding, evidence.settings) for a in acceptances)

        is_stored = any(evidence.lineage.assets[key].is_stored for key in asset_ids)
        ended = record.take(verdict, check, run_ended_at, is_stored, is_accepted)
        self.endings[check_id] = Ending(verdict.run_at)
        for asset_id in asset_ids:
            self.touched.add(asset_id)
            for bad, resolution in ended:
                fault_id = fault_prefix(check_id, asset_id) + bad.name
                self.endings[fault_id] = Ending(verdict.run_at, resolution)
            if verdict.outcome is Status.PASS and asset_id in evidence.memory.acceptances:
                for one in evidence.acceptances(asset_id):
                    # Once the change is learned, the same symptom is a further change.
                    one.is_lasting &= not (verdict.is_new_normal and one.check_id == check_id)
                self._keep(asset_id, lambda one: outlasts_a_pass(one, verdict))

    def _keep(self, asset_id: str, is_kept: Callable[[Acceptance], bool]) -> None:
        acceptances = self.evidence.memory.acceptances
        before = acceptances.pop(asset_id, [])
        if kept := list(filter(is_kept, before)):
            acceptances[asset_id] = kept
        if len(kept) < len(before):
            self._touch(asset_id)
