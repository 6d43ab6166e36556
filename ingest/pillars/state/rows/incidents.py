"""The rows of pillars_stored_incidents."""

from collections.abc import Sequence

from pillars.dbt.artifacts.values import Row, items
from pillars.state import wording
from pillars.state.engine import Engine
from pillars.state.model import DBT, Fault, FaultKind, Incident, Root, Status
from pillars.state.next_steps import next_step
from pillars.state.rows.timeline import as_stored
from pillars.text.words import minute

_MOST_DETAILS = 4
_NOT_BUILT = ("pipeline", DBT)


def ended_row(incident: Incident) -> Row:
    """An incident that has ended is listed under the asset where it began."""
    ending = {
        "state": incident.state,
        "detail": wording.in_a_row(incident.detail, incident.change),
        "check_label": incident.check_label,
        "resolved_at": max(incident.ended_at, incident.opened_at),
        "resolution": incident.resolution,
        "unrepaired_periods": wording.periods(incident.unrepaired),
        "merged_into": incident.merged_into,
    }
    return as_stored(_about(incident, incident.origin) | ending)


def open_row(engine: Engine, incident: Incident) -> Row:
    root = incident.root
    asset = engine.evidence.lineage.assets.get(root.asset_id)
    row = _about(incident, root) | {
        "asset_name": asset.name if asset else root.name,
        "resource_type": asset.resource_type if asset else "removed",
        "owner": engine.incidents.owner_of(incident),
    }
    for said in engine.memory.acknowledgements.get(incident.incident_id, [])[-1:]:
        row["acknowledged_at"], row["acknowledged_by"] = said.decided_at, said.decided_by
        row["acknowledged_note"] = said.note
    if not (closes_at := engine.incidents.closes_at(incident)):
        return row | _what_is_wrong(engine, incident)
    return row | {
        "severity": "warn",
        "state": "unknown",
        "check_label": incident.check_label,
        "headline": f"{root.name} keeps failing {incident.check_label}",
        "detail": f"{incident.check_label} passes now, but it has failed more than once. This "
        f"ends at {minute(closes_at)} unless it fails again.",
        "next_step": "Find out why the test comes and goes, or give it more room.",
        "muted_until": asset and asset.muted_until,
    }


def _about(incident: Incident, root: Root) -> Row:
    return {
        "incident_id": incident.incident_id,
        "pillar": root.pillar,
        "asset_id": root.asset_id,
        "asset_name": root.name,
        "resource_type": root.resource_type,
        "opened_at": incident.opened_at,
        "revision": incident.revision,
    }


def _what_is_wrong(engine: Engine, incident: Incident) -> Row:
    lineage, root = engine.evidence.lineage, incident.root
    news_id, news = incident.news or (None, None)
    # It is told by its latest news, else by its root's worst and broadest fault, else by what
    # still waits for the root.
    faults = sorted(
        engine.incidents.faults_in(incident),
        key=lambda one: (
            one.fault_id != news_id,
            one.asset_id != root.asset_id or not (one.is_severe or incident.is_root_fault(one)),
            lineage.place[one.asset_id],
            bool(one.findings) and all(finding.partition for finding in one.findings),
            not one.is_severe,
        ),
    )
    first, check = faults[0], faults[0].check
    own = [fault for fault in faults if fault.asset_id == root.asset_id]
    lead = next((fault for fault in own if incident.is_root_fault(fault)), None)
    found = news if news and first.fault_id == news_id else wording.summary(first, faults)
    members = {fault.asset_id for fault in faults}
    affected = members | lineage.below({fault.asset_id for fault in faults if fault.is_severe})
    for fault_id in {*incident.members, *filter(None, incident.members.values())}:
        affected.update(engine.holdings.holders.get(fault_id, ()))
    for crash in engine.memory.crashes.values() if faults[1:] else ():
        if crash.fault.fault_id in incident.members:  # its other tables will be late too
            affected.update(k for k in lineage.assets if crash.holds_up(engine.evidence.builds(k)))
    by_name = sorted((lineage.assets[key].name, key) for key in affected - {root.asset_id})
    exposures = sorted({name for key in members for name in items(lineage.assets[key].exposures)})
    asset = lineage.assets.get(root.asset_id)
    is_plain_run = lead and lead.kind is FaultKind.RUN and root.resource_type not in _NOT_BUILT
    has_changed = incident.change and root == incident.origin
    roots = [root.asset_id] if asset and (own or has_changed) else []
    return {
        "severity": "error" if any(fault.is_severe for fault in faults) else "warn",
        "state": (lead or first).state if lead or has_changed else "unknown",
        "noticed_at": first.noticed_at,
        "detail": _detail(found, own, incident.change if has_changed else None),
        "headline": wording.headline(first, lineage.assets[first.asset_id].name, found),
        "next_step": _next_step(engine, lead or first, faults),
        "affected_assets": ", ".join(name for name, _ in by_name) or None,
        "affected_asset_ids": "\n".join(key for _, key in by_name) or None,
        "affected_exposures": ", ".join(exposures) or None,
        "check_id": check and check.check_id,
        "check_name": check and check.name,
        "check_label": check and check.label,
        "node_id": (check and check.node_id) or None,
        "test_name": (check and check.test_name) or None,
        "error_class": first.error_class,
        "run_url": first.run_url,
        "shared_cause": _shared_cause(first) if is_plain_run else None,
        "muted_until": asset.muted_until if asset and roots else None,
        "rerun_selection": "\n".join(_selection(engine, {*roots, *members})) or None,
        "needs_full_refresh": any(fault.needs_refresh for fault in own or faults),
        "fault_ids": "\n".join(fault.fault_id for fault in own or faults),
    }


def _detail(found: str, own: Sequence[Fault], change: str | None) -> str | None:
    others: dict[object, str] = {}
    for fault in own:
        kind = fault.check and fault.check.check_id, fault.symptom
        others[kind] = others.get(kind) or wording.summary(fault, own)
    also = [text for text in others.values() if not text.startswith(found)][: _MOST_DETAILS - 1]
    detail = wording.in_a_row(found, change) or ""
    return f"{detail.rstrip('.')}.\nAlso: {'; '.join(also)}" if also else detail


def _next_step(engine: Engine, lead: Fault, faults: Sequence[Fault]) -> str:
    """Once its cause is mended, the one command that would end it."""
    # Its own check may fail too, on the rows that it has kept.
    if not any(f.kind is FaultKind.INHERITED and f.asset_id == lead.asset_id for f in faults):
        return next_step(engine, lead)
    command = f"dbt build --select {' '.join(_selection(engine, {f.asset_id for f in faults}))}"
    if any(fault.needs_refresh for fault in faults):
        return (
            f"The input is mended, but incremental models keep rows: run {command} --full-refresh"
        )
    return f"The input is mended: run {command}"


def _selection(engine: Engine, asset_ids: set[str]) -> list[str]:
    """What `dbt build --select` needs to reach them all: --fail-fast skips unrelated models too."""
    lineage = engine.evidence.lineage
    built = {key for key in asset_ids if lineage.assets[key].resource_type not in _NOT_BUILT}
    reached = lineage.below(built) if len(built) > 1 else set()
    firsts = [lineage.assets[key] for key in lineage.in_order(built - reached)]
    return [f"{'source:' * (one.resource_type == 'source')}{one.name}+" for one in firsts]


def _shared_cause(fault: Fault) -> str | None:
    """Where dbt or the warehouse may have struck unrelated tables together."""
    if fault.status in (Status.OVERDUE, Status.SKIPPED):
        return str(fault.status)
    return "connection" if fault.error_class == "connection" else None
