"""Accepts the findings that were expected, though nobody has accepted them one by one."""

from collections.abc import Iterator, Mapping
from datetime import date, datetime

from pillars.state.acceptances import covers_finding, is_about_volume, is_no_worse, lasts_to
from pillars.state.bad_rows import spoils_rows
from pillars.state.blame import Blame
from pillars.state.changes import changes_behind
from pillars.state.evidence import Evidence
from pillars.state.model import (
    ALWAYS,
    CHANGED_PAST,
    TOO_FEW_ROWS,
    Acceptance,
    Ending,
    Fault,
    FaultKind,
    Finding,
    Grade,
    Incident,
    Resolution,
)


def note_restatement(evidence: Evidence, fault: Fault, ending: Ending, incident: Incident) -> None:
    """Remember that a table's past has changed for a known reason, if this ending shows that."""
    if not (fault.findings and spoils_rows(fault)):  # nothing says what its repair will change
        return
    record, is_past = evidence.record_of(fault.asset_id), fault.symptom == CHANGED_PAST
    if is_past and ending.resolution is Resolution.ACCEPTED:
        record.restated_at = max(record.restated_at, fault.since)
    elif ending.resolution is Resolution.FIXED:
        evidence.record_of(incident.origin.asset_id).mended_at = evidence.memory.until
        record.restated_at = record.restated_at if is_past else evidence.memory.until


class Expected:
    def __init__(self, evidence: Evidence, faults: Mapping[str, list[Fault]], blame: Blame) -> None:
        self._evidence, self._faults, self._blame = evidence, faults, blame
        self.accepted: set[str] = set()  # the assets that have gained an acceptance
        self._by_period: dict[datetime | None, list[tuple[str, Acceptance]]] = {}

    def review(self, fault: Fault, is_new: bool) -> None:
        if fault.kind is not FaultKind.ROWS:
            return
        if is_new and self._is_intended(fault):
            self._accept(fault, fault.findings, "intended", is_lasting=True)
        elif is_new and self._is_known_restatement(fault):
            self._accept(fault, fault.findings, "repair")
        else:
            for finding in fault.findings:
                if earlier := next(self._accepted_before(fault, finding), None):
                    if earlier.is_lasting and finding.period:
                        earlier.last_seen = max(earlier.last_seen or ALWAYS, finding.period)
                    self._accept(fault, [finding], earlier.decision_id)

    def take_as_resent(self, missing: Fault, mended: list[Fault], new: list[Fault]) -> None:
        """Rows that a source lacked on one day have come with the next day's load.

        A table below that goes by their own dates saw them missing, and has them now. `mended` are
        its faults, and `new` are the source's, which then show the extra rows.
        """
        is_source = self._evidence.lineage.assets[missing.asset_id].resource_type == "source"
        extra = [one for one in new if one.period and one.grade is Grade.UNUSUAL]
        extra = [one for one in extra if one.findings[0].follows == missing.period]
        extra = [one for one in extra if one.symptom != TOO_FEW_ROWS]
        has_other_dates = any(one.period not in (None, missing.period) for one in mended)
        if is_source and missing.symptom == TOO_FEW_ROWS and mended and (extra or has_other_dates):
            for fault in (missing, *extra):
                self._accept(fault, fault.findings, "resent")

    def _is_intended(self, fault: Fault) -> bool:
        """Whether it began with a change that `meta.pillars.intended` declared."""
        evidence, check = self._evidence, fault.check
        verdict = check and evidence.memory.verdicts[check.check_id].verdict
        # A rule that someone wrote down still holds.
        if not (fault.findings or (verdict and verdict.baseline_key)):
            return False
        changes = changes_behind(evidence, fault)
        intended = [change.asset_id for change in changes if change.is_intended]
        is_edited = any(c.asset_id == fault.asset_id and not c.is_by_refresh for c in changes)
        if not intended or (fault.asset_id not in intended and (is_edited or fault.is_about_step)):
            return False
        # A fault that an input has too is not the change's doing.
        changed = {*intended, *evidence.lineage.below(intended)}
        inputs = (evidence.lineage.above(fault.asset_id) & self._faults.keys()) - changed
        others = (other for key in inputs for other in self._faults[key])
        return fault.is_about_step or not any(map(fault.looks_like, others))

    def _is_known_restatement(self, fault: Fault) -> bool:
        """To mend a table is to change its past, or to bring it rows that are late."""
        builds = self._evidence.builds
        if not fault.shows_restatement(builds(fault.asset_id).restated_at):
            return False
        # An edit that mended nothing must not hide behind another table's repair.
        edit = self._blame.change_behind(fault)
        return not edit or edit.is_by_refresh or builds(edit.asset_id).mended_at >= edit.made_at

    def _accepted_before(self, fault: Fault, finding: Finding) -> Iterator[Acceptance]:
        """The acceptances of the same fault on an earlier day, or in a table upstream."""
        evidence = self._evidence
        yield from (one for one in evidence.acceptances(fault.asset_id) if lasts_to(one, finding))
        others = self._about(finding.period)
        if not others or self._blame.is_own_doing(fault):
            return
        above = evidence.lineage.above(fault.asset_id)
        for one in (one for asset_id, one in others if asset_id in above):
            that_day = [f for f in one.findings if f.period and f.period == finding.period]
            is_total = finding.symptom.startswith("sum:") and is_about_volume(finding)
            if (
                lasts_to(one, finding)
                or (
                    one.first_date
                    and covers_finding(one, one.check_id or "", finding, evidence.settings)
                )
                or (that_day and is_no_worse(finding, that_day))
                or (is_total and any(map(is_about_volume, that_day)))
            ):
                yield one

    def _about(self, period: datetime | None) -> list[tuple[str, Acceptance]]:
        """The acceptances that may reach a finding of this period, each with its asset."""
        if period not in self._by_period:
            day = self._evidence.settings.local(period).date() if period else date.min
            self._by_period[period] = [
                (asset_id, one)
                for asset_id, acceptances in self._evidence.memory.acceptances.items()
                for one in acceptances
                if one.is_lasting
                or (one.first_date or date.max) <= day <= (one.last_date or date.min)
                or any(finding.period == period for finding in one.findings)
            ]
        return self._by_period[period]

    def _accept(
        self, fault: Fault, findings: list[Finding], decision_id: str, is_lasting: bool = False
    ) -> None:
        acceptance = Acceptance(
            decision_id,
            check_id=fault.check.check_id if fault.check else None,
            status=fault.status,
            failures=fault.failures,
            findings=findings,
            is_lasting=is_lasting,
            counts_as_pass=True,
        )
        self._evidence.memory.acceptances.setdefault(fault.asset_id, []).append(acceptance)
        self.accepted.add(fault.asset_id)
