"""The rows of pillars_stored_asset_states."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from itertools import takewhile

from pillars.dbt.artifacts.values import Row
from pillars.state import wording
from pillars.state.changes import is_declared, unapplied
from pillars.state.checks import FAILING
from pillars.state.engine import Engine
from pillars.state.model import DBT, NEVER, Asset, Fault, FaultKind, Grade, Pillar, Status
from pillars.state.next_steps import next_step
from pillars.state.rows import pillars
from pillars.state.rows.bad_periods import bad_rows_in
from pillars.state.rows.pillars import Judged
from pillars.state.rows.upstream import Upstream

_SETTINGS = (
    *("resource_type", "owner", "pipeline_owner", "quality_owner", "tags", "exposures"),
    *("muted_until", "mute_reason"),
)
_INTERRUPTED = (
    "History has no result of the last run that may have rebuilt it, nor of a test since."
)


def is_listed(engine: Engine, asset_id: str) -> bool:
    """What one job's vars disable may run in another, so it is listed while it has a fault."""
    asset = engine.evidence.lineage.assets[asset_id]
    return asset.resource_type != DBT and (not asset.is_disabled or asset_id in engine.faults)


class AssetRows:
    def __init__(self, engine: Engine) -> None:
        self._engine, evidence, lineage = engine, engine.evidence, engine.evidence.lineage
        self.upstream = Upstream(engine)
        self._owners: dict[str, str | None] = {}  # by incident
        self._lasting: dict[str, Row] = {}  # by asset
        self._fed_by: dict[str, set[str]] = defaultdict(set)  # the run log's pipelines above each
        for asset_id in lineage.in_order(lineage.below(lineage.loaders)):
            for parent in lineage.parents[asset_id]:
                self._fed_by[asset_id] |= {*self._fed_by[parent], *lineage.loaders.get(parent, ())}
        self._unapplied = {key: unapplied(evidence, one) for key, one in lineage.assets.items()}
        self._mixed_since: dict[str, datetime] = {}  # also in what is built from such a model
        for asset_id, change in self._unapplied.items():
            if change and is_declared(evidence, change):
                for key in (asset_id, *lineage.downstream(asset_id)):
                    self._mixed_since[key] = min(self._mixed_since.get(key, NEVER), change.made_at)

    def row(self, asset_id: str) -> Row:
        engine, evidence = self._engine, self._engine.evidence
        asset, faults = evidence.lineage.assets[asset_id], engine.faults.get(asset_id, [])
        checks = [(state, state.at(evidence.clock)) for state in evidence.checks(asset_id)]
        if asset_id not in self._lasting:
            self._lasting[asset_id] = self._lasting_columns(asset)
        row = {
            **self._lasting[asset_id],
            **_check_columns(asset, checks, faults),
            **pillars.pipeline_facts(asset, evidence, *_in(Pillar.PIPELINE, checks, faults)),
            "has_untrusted_input": self.upstream.is_in_doubt(asset_id),
            "upstream_incidents": self.upstream.incidents(asset_id),
        }
        is_unsure = pillars.is_outdated(checks) or row["pipeline_detail"] or row["is_interrupted"]
        row["has_evidence"] = bool(pillars.passes(checks) and not is_unsure)
        for pillar in {fault.pillar for fault in faults}:
            own = [fault for fault in faults if fault.pillar is pillar]
            row[f"{pillar}_broken_since"] = min(map(evidence.broke_at, own))
            if pillar is not Pillar.PIPELINE:
                row[f"{pillar}_next_step"] = next_step(engine, own[0])
        if faults:
            row |= self._incident_columns(faults)
        else:
            row["summary"], row["next_step"] = _without_a_fault(asset, row, checks)
        reason, step = _what_is_missing(asset, row, checks)
        return row | {
            "uncertified_reason": row["summary"] or reason,
            "certify_step": row["next_step"] or step,
        }

    def _lasting_columns(self, asset: Asset) -> Row:
        """Those that no deadline changes."""
        asset_id, evidence = asset.node_id, self._engine.evidence
        checks = evidence.checks(asset_id)
        is_tested = (
            bool(checks)
            and all(one.has_seen_present_rows for one in checks if one.record.verdict)
            and any(one.has_seen_present_rows for one in checks)
        )
        change = self._unapplied[asset_id]
        grades = (grade for _, _, grade, _ in bad_rows_in(self._engine, asset_id))
        return {
            "asset_id": asset_id,
            "asset_name": asset.name,
            **{name: getattr(asset, name) for name in _SETTINGS},
            "loaded_by": "\n".join(evidence.lineage.loaders.get(asset_id, ())) or None,
            "upstream_pipeline_ids": "\n".join(sorted(self._fed_by.get(asset_id, ()))) or None,
            "holds_wrong_rows": Grade.WRONG in grades,
            "is_interrupted": evidence.builds(asset_id).is_interrupted and not is_tested,
            "pending_refresh": change and wording.pending_refresh(change, asset),
            "mixed_logic_since": self._mixed_since.get(asset_id),
            **pillars.run_facts(asset, evidence),
        }

    def _incident_columns(self, faults: Sequence[Fault]) -> Row:
        incidents = self._engine.incidents
        # Of faults that are as pressing, the table's own comes before one that an input explains.
        pressing = takewhile(lambda one: one.urgency == faults[0].urgency, faults)
        fault = min(pressing, key=lambda one: incidents.of(one).root.asset_id != one.asset_id)
        incident = incidents.of(fault)
        root = incident.root
        if fault.status is Status.SKIPPED and root.asset_id != fault.asset_id:
            summary: str | None = f"Skipped because of a {incident.title}."
        else:
            is_first = incident.origin.asset_id in (
                fault.asset_id,
                incident.members[fault.fault_id],
            )
            summary = wording.in_a_row(
                wording.summary(fault, faults), incident.change if is_first else None
            )
        if incident.incident_id not in self._owners:
            self._owners[incident.incident_id] = incidents.owner_of(incident)
        return {
            "incident_id": incident.incident_id,
            "incident_type": root.pillar if fault.status is Status.SKIPPED else fault.pillar,
            "incident_owner": self._owners[incident.incident_id],
            "root_pillar": root.pillar,
            "root_cause_asset_id": root.asset_id,
            "root_cause_asset_name": root.name,
            "is_stopped": any(one.stops_rows for one in faults),
            "is_fault_in_log": all(f.kind is FaultKind.RUN and f.is_from_log for f in faults),
            "run_url": fault.run_url,
            "summary": summary,
            "next_step": next_step(self._engine, fault),
        }


def _in(
    pillar: Pillar, checks: Sequence[Judged], faults: Sequence[Fault]
) -> tuple[list[Judged], list[Fault]]:
    of_pillar = [(state, phase) for state, phase in checks if state.check.pillar is pillar]
    return of_pillar, [fault for fault in faults if fault.pillar is pillar]


def _check_columns(asset: Asset, checks: Sequence[Judged], faults: Sequence[Fault]) -> Row:
    return {
        **pillars.quality_facts(*_in(Pillar.QUALITY, checks, faults)),
        **pillars.freshness_facts(*_in(Pillar.FRESHNESS, checks, faults)),
        "checks_count": len(checks),
        "failed_checks_count": sum(phase.status in FAILING for _, phase in checks),
        "blocks_by_error": any(
            state.record.attempt is Status.ERROR
            and state.severity == "error"
            and phase.status is not Status.ACCEPTED
            for state, phase in checks
        ),
        # With only a warn_after, the worst that it could have found is a delay.
        "blocks_by_expiry": any(
            phase.status is Status.EXPIRED and verdict and verdict.warn_at != verdict.expected_by
            for state, phase in checks
            for verdict in [state.record.verdict]
        ),
        "is_misconfigured": bool(asset.config_error or (asset.monitoring_required and not checks)),
    }


def _without_a_fault(
    asset: Asset, row: Row, checks: Sequence[Judged]
) -> tuple[str | None, str | None]:
    """What else is amiss, and what to do about it."""
    if row["is_freshness_unsure"]:
        return row["freshness_detail"], "Run its freshness checks again."
    if row["quality_checks_skipped"] and row["quality_was_checked"]:
        return row["quality_detail"], "Run the checks that were skipped."
    if asset.config_error:
        return asset.config_error, "Correct config.meta.pillars."
    if row["is_misconfigured"]:
        return "It requires monitoring and has no checks.", "Add a check to it."
    if row["has_untrusted_input"]:
        above = row["upstream_incidents"] or "an incident that has not ended"
        return f"Its inputs are in doubt: {above}.", f"Start upstream: {above}."
    if row["is_interrupted"]:
        select = f"--select {'source:' * (asset.resource_type == 'source')}{asset.name}"
        return _INTERRUPTED, f"Build and test it again: dbt build {select}"
    outdated = (
        one.sentence for _, one in pillars.worst_first(checks) if one.status is Status.OUTDATED
    )
    others = row["freshness_detail"] or row["quality_detail"]
    return row["pipeline_detail"] or next(outdated, others), None


def _what_is_missing(
    asset: Asset, row: Row, checks: Sequence[Judged]
) -> tuple[str | None, str | None]:
    """The evidence that would certify it, and how to get that."""
    is_source, is_outdated = asset.resource_type == "source", pillars.is_outdated(checks)
    reason = "No check has passed on its present data."
    if row["has_evidence"]:
        return None, None
    if row["pipeline_detail"]:
        return reason, "Run it again, to a known result."
    if asset.resource_type == "pipeline":
        return "A pipeline has no rows of its own to check.", "Test the table that it loads."
    if not checks:
        return "It has no checks.", "Add a test, or let pillars suggest propose some, and run it."
    if not is_outdated and any(phase.status is Status.LEARNING for _, phase in checks):
        step = "Let them see three periods or runs, or add a test that needs no history."
        return "Its checks are still learning.", step
    if not is_outdated and not row["quality_checks"]:
        how = ", with dbt source freshness or dbt test" if is_source else ""
        return reason, f"Run its freshness checks{how}."
    return reason, f"Run a data test on it: dbt test --select {'source:' * is_source}{asset.name}"
