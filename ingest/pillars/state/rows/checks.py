"""The rows of pillars_stored_check_states."""

from pillars.dbt.artifacts.values import Row
from pillars.state import wording
from pillars.state.checks import FAILING, CheckState
from pillars.state.model import Clock, Status

_MOST_SENTENCES = 5


def check_row(state: CheckState, clock: Clock) -> Row:
    check, record, verdict, phase = state.check, state.record, state.record.verdict, state.at(clock)
    ran = verdict if verdict and phase.status is not Status.ERROR else None
    detail = phase.sentence
    if state.bad_periods and phase.status in FAILING:
        sentences = [one.sentence for bad in state.bad_periods for one in bad.findings]
        more = len(sentences) - _MOST_SENTENCES
        detail = "\n".join(sentences[:_MOST_SENTENCES] + [f"and {more:,} more"] * (more > 0))
    standing = {bad.symptom for bad in state.bad_periods}
    accepted = {bad.symptom for bad in record.periods.bad} - standing
    return {
        "asset_id": state.asset.node_id,
        "asset_name": state.asset.name,
        "check_id": check.check_id,
        "node_id": check.node_id or None,
        "check_name": check.name,
        "check_label": check.label,
        "test_name": check.test_name or None,
        "pillar": check.pillar,
        "severity": state.severity,
        "status": phase.status,
        "is_severe": phase.is_severe,
        "last_outcome": record.last_outcome,
        "detail": detail,
        "failing_since": min((fault.since for fault in state.faults(clock)), default=None),
        "checked_at": state.checked_at,
        "speaks_of": verdict and verdict.speaks_of,
        "invocation_id": ran.invocation_id if ran else record.last_invocation_id,
        "run_url": ran.run_url if ran else record.last_run_url,
        "expected_by": verdict and verdict.expected_by,
        "max_event_time": verdict and verdict.max_event_time,
        "sla_minutes": verdict and verdict.sla_minutes,
        "unrepaired_periods": wording.periods(record.periods.unrepaired),
        "accepted_symptoms": "\n".join(sorted(accepted)) or None,
        "standing_symptoms": "\n".join(sorted(standing)) or None,
    }
