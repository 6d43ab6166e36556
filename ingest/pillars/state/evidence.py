"""All that is known of each asset, and the faults that follow from that alone."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from pillars.state.acceptances import covers_run
from pillars.state.builds import BuildRecord
from pillars.state.checks import CheckState
from pillars.state.lineage import SOURCE_FRESHNESS, Lineage
from pillars.state.memory import Memory
from pillars.state.model import (
    DBT,
    TOO_FEW_ROWS,
    Acceptance,
    Asset,
    Cause,
    Check,
    Clock,
    Fault,
    Pillar,
    Status,
)
from pillars.state.settings import Settings
from pillars.state.verdicts import CheckRecord

_NEVER_BUILT, _NEVER_CHECKED = BuildRecord(), CheckRecord()
_NOT_FRESH = (Status.FAIL, Status.WARN, Status.EXPIRED, Status.ERROR, Status.OUTDATED)


class Evidence:
    def __init__(self, memory: Memory, settings: Settings) -> None:
        self.memory, self.settings = memory, settings
        self.clock = Clock(memory.until)
        self.reread_lineage()

    def reread_lineage(self) -> None:
        loads = {key: pipeline.tables for key, pipeline in self.memory.pipelines.items()}
        self.lineage = Lineage(self.memory.assets, self.memory.checks.values(), loads)
        self._checks: dict[str, list[CheckState]] = {}
        self._dues: dict[str, datetime | None] = {}

    def forget(self, asset_id: str) -> None:
        """To be called when its records have changed."""
        self._checks.pop(asset_id, None)
        self._dues.pop(asset_id, None)

    def builds(self, asset_id: str) -> BuildRecord:
        return self.memory.builds.get(asset_id, _NEVER_BUILT)

    def record_of(self, asset_id: str) -> BuildRecord:
        """As `builds`, to write to."""
        if asset_id not in self.memory.builds:
            self.memory.builds[asset_id] = BuildRecord()
        return self.memory.builds[asset_id]

    def acceptances(self, asset_id: str) -> list[Acceptance]:
        return self.memory.acceptances.get(asset_id, [])

    def checks(self, asset_id: str) -> list[CheckState]:
        if asset_id not in self._checks:
            self._checks[asset_id] = [
                self._check_state(check, record, asset_id)
                for check in self.lineage.checks_of.get(asset_id, ())
                if _applies(check, record := self.memory.verdicts.get(check.check_id))
            ]
        return self._checks[asset_id]

    def due_at(self, asset_id: str) -> datetime | None:
        """When its next success is due."""
        if asset_id not in self._dues:
            asset = self.lineage.assets[asset_id]
            self._dues[asset_id] = self.builds(asset_id).due_at(asset, self.settings)
        return self._dues[asset_id]

    def faults(self, asset_id: str) -> list[Fault]:
        asset = self.lineage.assets.get(asset_id)
        if not asset:
            return []
        if asset.resource_type == DBT:
            return [one.fault for one in self.memory.crashes.values()]
        # It may run in another job, so no deadline holds, and only what has failed stands.
        clock = Clock(datetime.min) if asset.is_disabled else self.clock
        faults = self._run_faults(asset, clock)
        faults += (fault for check in self.checks(asset_id) for fault in check.faults(clock))
        return [f for f in faults if not asset.is_disabled or f.check or f.status is Status.FAILED]

    def next_deadline(self, asset_id: str) -> datetime | None:
        """The first that has yet to pass, and may change its state."""
        assets, clock = self.lineage.assets, self.clock
        if asset_id not in assets or assets[asset_id].is_disabled:
            return None
        coming = [
            deadline
            for key in (asset_id, *self.lineage.loaders.get(asset_id, ()))
            for deadline in (self.due_at(key), self.builds(key).slow_at(assets[key]))
            if deadline and not clock.has_passed(deadline)
        ]
        for state in self.checks(asset_id):
            if verdict := state.record.verdict:
                coming += (at for at in state.deadlines if clock.is_before(at, verdict.began_at))
        return min(coming, default=None)

    def named_periods(self, fault: Fault) -> list[tuple[datetime, datetime]]:
        """The start and the end of each period that it is about."""
        unit = (fault.check or self.lineage.assets[fault.asset_id]).period
        starts = sorted({finding.period for finding in fault.findings if finding.period})
        return [(start, self.settings.end_of(start, unit)) for start in starts]

    def learned_periods(self, fault: Fault) -> Iterator[tuple[datetime, datetime]]:
        """Those after it that are just as far off, and pass because the check has learned that."""
        if not (fault.check and fault.learned_until and (named := self.named_periods(fault))):
            return
        start = named[-1][1]
        while start <= fault.learned_until:
            end = self.settings.end_of(start, fault.check.period)
            yield start, end
            start = end

    def broke_at(self, fault: Fault) -> datetime:
        """A period that is missing has been so since it fell due."""
        is_missing = fault.pillar is Pillar.FRESHNESS and fault.symptom == TOO_FEW_ROWS
        wait = timedelta(seconds=fault.check.due_after_seconds if fault.check else 0)
        periods = self.named_periods(fault) if is_missing else []
        return min([fault.since, *(max(end, start + wait) for start, end in periods)])

    def is_fresh(self, asset_id: str) -> bool:
        """Whether its own checks show that new rows reach it."""
        checks = (one for one in self.checks(asset_id) if one.check.pillar is Pillar.FRESHNESS)
        statuses = [check.at(self.clock).status for check in checks]
        return Status.PASS in statuses and not any(status in _NOT_FRESH for status in statuses)

    def _check_state(self, check: Check, record: CheckRecord | None, asset_id: str) -> CheckState:
        inputs = check.parent_ids + check.other_input_ids
        return CheckState(
            check,
            self.lineage.assets[asset_id],
            record or _NEVER_CHECKED,
            self.builds(asset_id).rebuilt_at,
            max(self.builds(input_id).rebuilt_at for input_id in inputs),
            self.acceptances(asset_id),
            self.settings,
        )

    def _run_faults(self, asset: Asset, clock: Clock) -> list[Fault]:
        asset_id, acceptances = asset.node_id, self.acceptances(asset.node_id)
        if asset.materialized == "ephemeral":  # never built, so no success would clear a result
            return []
        own = self.builds(asset_id).fault(asset, acceptances, self.due_at(asset_id), clock)
        faults = [own] if own else []
        # What goes wrong in an outside pipeline reaches its source as a skip reaches a model.
        for pipeline_id in self.lineage.loaders.get(asset_id, ()):
            cause = Cause(pipeline_id, Pillar.PIPELINE)
            faults += (
                replace(one, fault_id=f"{one.fault_id}#{asset_id}", asset_id=asset_id, cause=cause)
                for one in self._run_faults(self.lineage.assets[pipeline_id], clock)
                if not any(covers_run(accepted, one.status, one.detail) for accepted in acceptances)
            )
        return faults


def _applies(check: Check, record: CheckRecord | None) -> bool:
    if check.test_name == SOURCE_FRESHNESS and check.is_provisional:
        return record is not None  # the manifest does not say whether the source has a rule
    # One job may lack or disable a check that another runs, so its failure stands.
    return not (check.is_disabled or check.is_removed) or bool(record and record.is_failing)
