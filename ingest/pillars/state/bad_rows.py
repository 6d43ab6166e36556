"""Who holds bad rows. A build carries them from a table's inputs into the table.

A table that is built anew holds what its inputs held. An incremental model gains that, and keeps
what it had. A view holds whatever its inputs do. When a fault is found or mended late, the times of
the builds since tell who took its rows.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime

from pillars.dbt.artifacts.graph import reachable
from pillars.state.checks import CheckState
from pillars.state.evidence import Evidence
from pillars.state.model import (
    ALWAYS,
    MOMENT,
    NEVER,
    SHAPE,
    Asset,
    BadRows,
    Fault,
    FaultKind,
    Grade,
    Status,
)


def spoils_rows(fault: Fault) -> bool:
    """Whether whatever is built from the table gets wrong rows, or lacks right ones."""
    if fault.kind is FaultKind.ROWS:
        return bool(fault.check and fault.check.reads_real_rows)
    return fault.is_severe if fault.kind is FaultKind.AGE else bool(fault.findings)


def is_known_dirt(fault: Fault) -> bool:
    """Whether it is an ordinary test that has warned since it was first seen."""
    is_ordinary = fault.check is not None and not fault.check.is_pillars_check
    return is_ordinary and not fault.is_severe and fault.good_until == ALWAYS


def outlasts_a_build(fault: Fault) -> bool:
    """Whether an incremental model keeps it. Late rows and new columns come with any build."""
    is_shape = (fault.symptom or "").partition(":")[0] in SHAPE
    return fault.kind is not FaultKind.AGE and not is_shape


class Holdings:
    def __init__(self, evidence: Evidence, faults: Mapping[str, list[Fault]]) -> None:
        """`faults` are the open ones, by asset."""
        self._evidence, self._faults = evidence, faults
        self._all = evidence.memory.bad_rows
        self._held: dict[str, list[BadRows]] = {}
        self.holders: dict[str, list[str]] = {}  # by the id of the fault

    def held_by(self, asset_id: str) -> list[BadRows]:
        """What it holds from its inputs."""
        return self._held.get(asset_id, [])

    def waiting_for(self, asset_id: str) -> Iterator[BadRows]:
        """The bad rows that its inputs hold now, whether or not it has read them."""
        for key in self._evidence.lineage.inputs(asset_id):
            own = (self._all.get(fault.fault_id) for fault in self._faults.get(key, ()))
            held = (*own, *self.held_by(key))
            yield from (rows for rows in held if rows and not rows.is_mended)

    def holds_any(self, asset_id: str) -> bool:
        return any(not is_known_dirt(rows.fault) for rows in self.held_by(asset_id))

    def spoilt_periods(self, fault: Fault) -> list[tuple[datetime, datetime]]:
        """Its own. A rule names none, and takes those of a check that began to see the same."""
        symptoms = () if fault.findings else self._symptoms_of(fault)
        others = self._faults.get(fault.asset_id, ()) if symptoms else ()
        alike = [one for one in others if one.period and one.symptom in symptoms]
        dated = alike if any(one.opening == fault.opening for one in alike) else [fault]
        return sorted({period for one in dated for period in self._evidence.named_periods(one)})

    def overlaps(self, fault: Fault, rows: BadRows) -> bool:
        own = self._evidence.named_periods(fault) if rows.periods else ()
        return any(
            start < until and since < end for start, end in own for since, until in rows.periods
        )

    def follows_by_period(self, asset_id: str, rows: BadRows) -> bool:
        """Whether something shows that the table has its input's rows in the same periods."""
        if asset_id == rows.fault.asset_id or asset_id in rows.seen_in:
            return True
        compared = (
            other
            for state in self._evidence.checks(asset_id)
            if state.record.periods.judged_until
            for other in state.check.other_input_ids
        )
        place = self._evidence.lineage.place
        return any(
            self.follows_by_period(other, rows)
            for other in compared
            if place.get(other, place[asset_id]) < place[asset_id]
            if other == rows.fault.asset_id or rows in self.held_by(other)
        )

    def add(self, fault: Fault, is_own_doing: Callable[[Fault], bool]) -> None:
        """Follow a fault's rows, unless they are followed already as an input's."""
        if rows := self._all.get(fault.fault_id):
            rows.fault, rows.periods = fault, self.spoilt_periods(fault)
        elif is_own_doing(fault) or not any(
            self._stands_for(r, fault) for r in self.held_by(fault.asset_id)
        ):
            rows = self._all[fault.fault_id] = BadRows(fault, self.spoilt_periods(fault))
            self._carry(rows)

    def mend(self, fault_id: str, mended_at: datetime | None, incident_id: str) -> None:
        """With no time the rows were good all along, or nobody minds them."""
        rows = self._all.pop(fault_id)
        if mended_at is None or is_known_dirt(rows.fault):
            return
        rows.mended_at, rows.incident_id = mended_at, incident_id
        for key, earlier in list(self._all.items()):  # of a test that keeps coming back
            if (earlier.incident_id, earlier.fault.subject) == (incident_id, rows.fault.subject):
                rows.taken_at |= self._all.pop(key).taken_at
        self._all[fault_id] = rows
        self._note_repair(self.holders.get(fault_id, ()))

    def carry(self) -> set[str]:
        """Bring all up to date with the builds. Returns who holds mended rows, or did."""
        before, self.holders, self._held = self.holders, {}, {}
        affected = {key for gone in before.keys() - self._all.keys() for key in before[gone]}
        for fault_id, rows in list(self._all.items()):
            self._carry(rows)
            if rows.is_mended:
                held, holding = set(before.get(fault_id, ())), self.holders[fault_id]
                affected.update(held, holding)
                self._note_repair(held.difference(holding))
                if not holding:
                    del self._all[fault_id]
        return affected

    def inherited_faults(self, asset: Asset) -> Iterator[tuple[Fault, BadRows]]:
        """One for each cause whose rows a stored table still holds after they were mended."""
        causes: dict[tuple[str, bool], list[BadRows]] = defaultdict(list)
        for rows in self.held_by(asset.node_id) if asset.is_stored else ():
            if rows.is_mended:
                causes[rows.incident_id, outlasts_a_build(rows.fault)].append(rows)
        for (_, is_kept), held in causes.items():
            rows = min(held, key=lambda one: (one.fault.since, one.fault.fault_id))
            first, origin = rows.fault, rows.fault.asset_id.split(".", 2)[-1]
            what = "had a fault in its rows" if is_kept else "had other columns"
            what = "was behind" if first.kind is FaultKind.AGE else what
            is_wrong = is_kept and any(one.fault.grade is Grade.WRONG for one in held)
            fault = Fault(
                fault_id=f"{asset.node_id}<{first.asset_id}@{first.opening}:{is_kept}",
                asset_id=asset.node_id,
                kind=FaultKind.INHERITED,
                pillar=first.pillar,
                status=Status.INHERITED,
                detail=f"{asset.name} was built while {origin} {what}.",
                grade=Grade.WRONG if is_wrong else Grade.UNUSUAL,
                since=first.since,
                opening=first.opening,
                needs_refresh=is_kept and asset.materialized == "incremental",
            )
            yield fault, rows

    def _stands_for(self, rows: BadRows, fault: Fault) -> bool:
        """Whether a table below that is rid of these rows is rid of the fault's too."""
        is_as_bad = rows.fault.grade is Grade.WRONG or fault.grade is Grade.UNUSUAL
        is_same = rows.fault.looks_like(fault) or self.overlaps(fault, rows)
        return is_same and is_as_bad and not is_known_dirt(rows.fault)

    def _carry(self, rows: BadRows) -> None:
        lineage, fault = self._evidence.lineage, rows.fault
        # Until when a build that read each asset took bad rows from it.
        bad_until = {} if is_known_dirt(fault) else {fault.asset_id: rows.mended_at}
        below = lineage.downstream(fault.asset_id) if fault.asset_id in lineage.assets else []
        if strays := rows.taken_at.keys() - {*below}:
            below = lineage.in_order({*below, *strays, *lineage.below(strays)})
        holders = self.holders[fault.fault_id] = []
        for asset_id in below:
            own = self._faults.get(asset_id, ()) if not rows.is_mended else ()
            if not (bad_until or own):  # known dirt is carried nowhere
                continue
            is_alike = any(fault.looks_like(one) and fault.came_before(one) for one in own)
            is_seen = is_alike or any(self.overlaps(one, rows) for one in own)
            if is_seen and asset_id not in rows.seen_in:
                rows.seen_in.append(asset_id)
            known = [bad_until[key] for key in lineage.parents[asset_id] if key in bad_until]
            # Any later build of a table that no longer reads them is from good inputs.
            inputs = max(known, default=rows.taken_at.get(asset_id, ALWAYS) + MOMENT)
            until = self._bad_until(rows, lineage.assets[asset_id], inputs)
            if is_alike:  # its own check says so, whatever the times do
                until = NEVER
            if until == NEVER:
                holders.append(asset_id)
                self._held.setdefault(asset_id, []).append(rows)
            if bad_until:
                bad_until[asset_id] = until

    def _bad_until(self, rows: BadRows, asset: Asset, inputs: datetime) -> datetime:
        """NEVER while the asset holds the rows. Its inputs held them until `inputs`."""
        asset_id, record = asset.node_id, self._evidence.builds(asset.node_id)
        taken_at, read_at = rows.taken_at, record.read_inputs_at
        if self._has_accepted(asset_id, rows):
            taken_at.pop(asset_id, None)
            return ALWAYS
        passed_at = self._passed_the_same_rule_at(asset, rows)
        if passed_at and (read_at if asset.is_stored else passed_at) < inputs:  # it leaves them out
            taken_at.pop(asset_id, None)
            if asset_id in rows.seen_in:  # but only since it was last built
                rows.seen_in.remove(asset_id)
                rows.cleared_at[asset_id] = read_at
            return rows.cleared_at.setdefault(asset_id, ALWAYS)
        if not asset.is_stored:
            is_known = inputs < NEVER and asset_id not in rows.seen_in
            return rows.cleared_at.get(asset_id, inputs) if is_known else inputs
        cleared_at = rows.cleared_at.get(asset_id, ALWAYS)
        if rows.fault.bad_from <= read_at < inputs and read_at > cleared_at:
            taken_at.setdefault(asset_id, read_at)
        elif taken_at.get(asset_id, ALWAYS) >= inputs:  # its inputs were good by then after all
            taken_at.pop(asset_id, None)
        if asset_id not in taken_at:
            # It was built before that period was complete, or nobody knows when.
            is_suspect = read_at == ALWAYS or any(a <= read_at < b for a, b in rows.periods)
            return NEVER if is_suspect and inputs == NEVER and not rows.is_mended else cleared_at
        if record.built_at < inputs or not (passed_at or self._is_rid_of(rows, asset, inputs)):
            return NEVER
        del taken_at[asset_id]
        rows.cleared_at[asset_id] = record.built_at
        return record.built_at

    def _is_rid_of(self, rows: BadRows, asset: Asset, inputs: datetime) -> bool:
        """Whether a table that was built after its inputs were mended has lost the rows."""
        record = self._evidence.builds(asset.node_id)
        if record.refreshed_at >= inputs or not outlasts_a_build(rows.fault):
            return True
        if not rows.periods:
            return False
        checks = self._evidence.checks(asset.node_id)
        symptoms = self._symptoms_in(asset.node_id, rows.fault)
        return all(
            start in record.built_batches
            or any(self._clears(one, rows.fault, symptoms, start) for one in checks)
            for start, _ in rows.periods
        )

    def _passed_the_same_rule_at(self, asset: Asset, rows: BadRows) -> datetime | None:
        """A rule holds for every row or it does not, so its pass needs no rebuild before it."""
        fault, evidence = rows.fault, self._evidence
        rule = fault.check.rule if fault.check and fault.kind is FaultKind.ROWS else None
        for state in evidence.checks(asset.node_id) if rule and not fault.findings else ():
            record = state.record
            # A check that compares runs would pass on rows that were wrong in both.
            if state.check.rule != rule or not record.verdict or record.verdict.baseline_key:
                continue
            # A view's rows are new when the fault began, and when a table under it is built.
            inputs = () if asset.is_stored else evidence.lineage.inputs(asset.node_id)
            times = [evidence.builds(key).rebuilt_at for key in inputs]
            new_at = ALWAYS if asset.is_stored else max([fault.since, *times])
            if state.phases[0].status is Status.PASS and record.judged_until >= new_at:
                return record.verdict.began_at
        return None

    def _has_accepted(self, asset_id: str, rows: BadRows) -> bool:
        return any(
            one.status is Status.INHERITED and rows.mended_at <= one.effective_at
            for one in self._evidence.acceptances(asset_id)
        )

    def _note_repair(self, asset_ids: Iterable[str]) -> None:
        for asset_id in asset_ids:
            self._evidence.record_of(asset_id).restated_at = self._evidence.memory.until

    def _symptoms_of(self, fault: Fault) -> set[str]:
        """With its metrics. Those of a rule are what its test looks for."""
        if fault.findings:
            metrics = (one.metric for one in fault.findings if not one.partition)
            return {fault.symptom or "", *metrics}
        record = fault.check and self._evidence.memory.verdicts.get(fault.check.check_id)
        return set(record.verdict.sees) if record and record.verdict else set()

    def _symptoms_in(self, asset_id: str, fault: Fault) -> set[str]:
        """With those of its column under the names that checks on the way to this table give it."""
        lineage, symptoms = self._evidence.lineage, self._symptoms_of(fault)
        for key in lineage.in_order({asset_id, *reachable(lineage.parents, [asset_id])}):
            verdicts = (state.record.verdict for state in self._evidence.checks(key))
            renames = [seen.partition(" as ") for one in verdicts if one for seen in one.sees]
            symptoms |= {
                f"{kind}:{new}"
                for kind, _, column in (symptom.partition(":") for symptom in symptoms)
                for old, _, new in renames
                if new and old == column
            }
        return symptoms

    def _clears(
        self, state: CheckState, fault: Fault, symptoms: set[str], period: datetime
    ) -> bool:
        """Whether the check would see the fault, and finds that period well in the present rows."""
        verdict, periods = state.record.verdict, state.record.periods
        if not verdict or not state.has_seen_present_rows:
            return False
        is_same_rule = fault.check is not None and fault.check.rule == (state.check.rule or "")
        of_column = (f"*:{symptom.partition(':')[2]}" for symptom in symptoms)
        is_seen = is_same_rule or not {"*", *symptoms, *of_column}.isdisjoint(verdict.sees)
        is_measured = (verdict.charted_from or NEVER) <= period <= (periods.judged_until or ALWAYS)
        bad = {*(one.period for one in state.bad_periods), *(at for _, at in periods.ignored)}
        return is_seen and is_measured and period not in bad
