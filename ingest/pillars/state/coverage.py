"""Which faults an acceptance of some assets covers."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date

from pillars.state.acceptances import is_about_volume
from pillars.state.engine import Engine
from pillars.state.model import Fault, FaultKind, Grade

Dates = tuple[date, date]


def covered_by(engine: Engine, named: Sequence[Fault], asset_ids: Collection[str]) -> list[Fault]:
    """The named faults, the same ones as other checks see them, and what they explain below."""
    incidents, lineage = engine.incidents, engine.evidence.lineage
    covered = {fault.fault_id: fault for fault in named}
    for fault in named:
        for other in engine.faults[fault.asset_id] if fault.period else ():
            if other.looks_like(fault) and incidents.of(other) is incidents.of(fault):
                covered.setdefault(other.fault_id, other)
    below = lineage.below({*asset_ids, *(fault.asset_id for fault in named)})
    for incident in {id(one): one for one in map(incidents.of, named)}.values():
        # What explains a named fault is accepted from that table down.
        accepted = {key: fault for key, fault in covered.items() if key in incident.members}
        accepted |= {by: fault for key, fault in accepted.items() if (by := incident.members[key])}
        for fault in incidents.faults_in(incident):
            cause = accepted.get(incident.members[fault.fault_id] or "")
            is_reached = fault.asset_id in below or incident.members[fault.fault_id] in covered
            if cause and is_reached and _follows_from(cause, fault):
                covered.setdefault(fault.fault_id, fault)
                accepted.setdefault(fault.fault_id, fault)
    return list(covered.values())


def on_dates(engine: Engine, fault: Fault, dates: Dates, is_named: bool) -> Fault | None:
    """The part of a fault that is about these days' volume, or about anything if `is_named`."""
    local = engine.evidence.settings.local
    findings = [
        one
        for one in fault.findings
        if one.period and (is_named or not fault.check or is_about_volume(one))
        if dates[0] <= (local(one.period) if fault.check else one.period).date() <= dates[1]
    ]
    return replace(fault, findings=findings) if findings else None


def _follows_from(cause: Fault, fault: Fault) -> bool:
    """To expect something unusual is not to expect something wrong, or that another rule fails."""
    if fault.is_about_step and cause.check is not fault.check:
        return False
    if fault.kind is not FaultKind.ROWS or cause.looks_like(fault) or cause.check is fault.check:
        return True
    if cause.kind is FaultKind.ROWS and not cause.findings:
        return False
    is_as_bad = cause.grade is Grade.WRONG or all(f.grade is Grade.UNUSUAL for f in fault.findings)
    return bool(fault.findings) and (is_as_bad or cause.stops_rows)
