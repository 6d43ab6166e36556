"""The facts from which each pillar's view reads an asset's state."""

from collections.abc import Callable, Sequence
from datetime import timedelta

from pillars.dbt.artifacts.values import Row
from pillars.state import wording
from pillars.state.checks import FAILING, CheckState, Phase
from pillars.state.evidence import Evidence
from pillars.state.model import ALWAYS, NEVER, Asset, Fault, FaultKind, Status

Judged = tuple[CheckState, Phase]
_WORST_FIRST = (*FAILING, Status.EXPIRED, Status.ERROR, Status.SKIPPED, Status.OUTDATED)
_UNBUILT = (Status.FAILED, Status.SKIPPED)


def run_facts(asset: Asset, evidence: Evidence) -> Row:
    """Those that no deadline changes."""
    runs = evidence.builds(asset.node_id)
    last = runs.running or runs.last
    if not last or asset.materialized == "ephemeral":
        return {"attempted_at": runs.attempted_at}
    facts: Row = {
        "attempted_at": runs.attempted_at,
        "last_run_status": last.status,
        "last_run_at": last.run_at,
        "last_successful_run_at": runs.successes.last,
        "next_run_due_at": evidence.due_at(asset.node_id),
        "duration_seconds": last.duration_seconds,
        "retries": runs.retries,
        "last_run_url": last.run_url,
        "last_invocation_id": last.invocation_id,
        "error_class": runs.last and runs.last.error_class,
        "message": runs.last and runs.last.message,
    }
    if pipeline := evidence.memory.pipelines.get(asset.node_id):
        # With these, the view can judge the rows that the run log has got since.
        week = [last.run_at + timedelta(days=ahead) for ahead in range(7)]
        dues = [(runs.successes.due_after(at, asset, evidence.settings), at) for at in week]
        waits = [(due - at).total_seconds() for due, at in dues if due]
        is_unsure = len(pipeline.tables) > 1 and bool(pipeline.failed_tables)
        facts |= {
            "logged_until": pipeline.logged_until,
            "longest_wait_seconds": max(waits, default=None),
            "slow_after_seconds": runs.slow_after(asset),
            "awaited_batch": pipeline.failed_batch + timedelta(days=is_unsure),
        }
    return facts


def pipeline_facts(
    asset: Asset, evidence: Evidence, checks: Sequence[Judged], faults: Sequence[Fault]
) -> Row:
    asset_id, runs = asset.node_id, evidence.builds(asset.node_id)
    of_runs = (fault for fault in faults if fault.kind is FaultKind.RUN)
    own = next((f for f in of_runs if asset.resource_type == "pipeline" or not f.is_from_log), None)
    last = runs.last if asset.materialized != "ephemeral" else None
    accepted = None
    if evidence.acceptances(asset_id) and not own:
        accepted = runs.fault(asset, (), evidence.due_at(asset_id), evidence.clock)
    outcome = last.outcome if last and last.outcome not in _UNBUILT else None
    unknown = wording.unknown_run(last.status) if last and outcome is Status.UNKNOWN else None
    return {
        "run_outcome": own.status if own and own.status in _UNBUILT else outcome,
        "is_run_odd": bool(own and own.status is Status.DEGRADED),
        "is_run_accepted": bool(accepted and not accepted.findings),
        "pipeline_checks_failed": _count(checks, lambda phase: phase.is_severe),
        "pipeline_checks_warned": sum(fault.check is not None for fault in faults),
        "pipeline_detail": faults[0].detail if faults else unknown,
    }


def quality_facts(checks: Sequence[Judged], faults: Sequence[Fault]) -> Row:
    failing = [state.check.name for state, phase in worst_first(checks) if phase.status in FAILING]
    # A unit test's pass is no verdict on the table.
    was_checked = any(
        state.has_passed
        or (state.record.verdict and state.record.verdict.outcome is not Status.PASS)
        for state, _ in checks
    )
    last = max((state for state, _ in checks), key=lambda s: s.checked_at or ALWAYS, default=None)
    record = last and last.record
    skipped = _count(checks, lambda phase: phase.status is Status.SKIPPED)
    return {
        "quality_checks": len(checks),
        "quality_checks_failed": _count(checks, lambda phase: phase.is_severe),
        "quality_checks_warned": _count(
            checks, lambda phase: phase.status in FAILING and not phase.is_severe
        ),
        "quality_checks_errored": _count(checks, lambda phase: phase.status is Status.ERROR),
        "quality_checks_skipped": skipped,
        "quality_checks_learning": _count(checks, lambda phase: phase.status is Status.LEARNING),
        "quality_checks_passed": passes(checks),
        "quality_was_checked": was_checked,
        "quality_has_pass": any(
            state.has_passed and not phase.is_outdated for state, phase in checks
        ),
        "quality_is_outdated": is_outdated(checks),
        "quality_failing_names": ", ".join(failing) or None,
        "quality_detail": _detail(checks, faults),
        "quality_checked_at": last and last.checked_at,
        "quality_invocation_id": record
        and (record.verdict.invocation_id if record.verdict else record.last_invocation_id),
    }


def freshness_facts(checks: Sequence[Judged], faults: Sequence[Fault]) -> Row:
    states = [state for state, _ in checks]
    verdicts = [state.record.verdict for state in states if state.record.verdict]
    first = min(
        verdicts, key=lambda one: (one.expected_by or NEVER, NEVER - one.run_at), default=None
    )
    is_expired = any((state.expires_at or NEVER) <= phase.starts_at for state, phase in checks)
    errors = _count(checks, lambda phase: phase.status is Status.ERROR)
    copied = ("max_event_time", "max_ingested_at", "expected_by", "sla_minutes")
    return {
        "freshness_checks_failed": _count(checks, lambda phase: phase.is_severe),
        "freshness_checks_warned": _count(checks, lambda phase: phase.status in FAILING),
        "freshness_checks_errored": errors,
        "freshness_checks_passed": passes(checks),
        "freshness_is_outdated": is_outdated(checks),
        "freshness_is_expired": is_expired,
        "is_freshness_unsure": is_expired or errors > 0,
        "freshness_detail": _detail(checks, faults),
        "freshness_checked_at": max(filter(None, (s.checked_at for s in states)), default=None),
        **{name: getattr(first, name, None) for name in copied},
    }


def passes(checks: Sequence[Judged]) -> int:
    return sum(phase.status is Status.PASS and state.has_passed for state, phase in checks)


def is_outdated(checks: Sequence[Judged]) -> bool:
    return any(phase.is_outdated and phase.status is not Status.LEARNING for _, phase in checks)


def worst_first(checks: Sequence[Judged]) -> list[Judged]:
    bad = [(state, phase) for state, phase in checks if phase.status in _WORST_FIRST]
    return sorted(
        bad,
        key=lambda one: (not one[1].is_severe, _WORST_FIRST.index(one[1].status), one[1].starts_at),
    )


def _count(checks: Sequence[Judged], applies: Callable[[Phase], bool]) -> int:
    return sum(applies(phase) for _, phase in checks)


def _detail(checks: Sequence[Judged], faults: Sequence[Fault]) -> str | None:
    if faults:
        return wording.summary(faults[0], faults)
    return next((phase.sentence for _, phase in worst_first(checks)), None)
