"""Takes events in the order of their times, and keeps faults and incidents up to date.

The passing of a deadline is one more event. So a forecast is this same engine, with its clock
moved on.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from datetime import datetime
from heapq import heapify, heappop, heappush

from pillars.state.bad_rows import Holdings, spoils_rows
from pillars.state.blame import Blame
from pillars.state.builds import Oddity
from pillars.state.definitions import renames_in
from pillars.state.events import Build, DbtRun, Decision, Definitions, Event, LoggedRun, Naming
from pillars.state.evidence import Evidence
from pillars.state.expected import Expected, note_restatement
from pillars.state.incidents import Incidents
from pillars.state.memory import Memory, with_new_ids
from pillars.state.model import (
    ALWAYS,
    MOMENT,
    Clock,
    Ending,
    Fault,
    FaultKind,
    Incident,
    Resolution,
)
from pillars.state.recording import Recording
from pillars.state.settings import Settings

Ended = dict[str, tuple[Fault, Ending]]  # by fault id
Passed = tuple[datetime, set[str], list[Incident]]  # a deadline, and what it has changed


class Engine:
    def __init__(self, memory: Memory, settings: Settings) -> None:
        self.odd_runs: list[tuple[Build, Oddity]] = []
        self._load(memory, settings)
        self._settle_all()

    def take(self, event: Event) -> None:
        """An event that is older than the last one counts as if it had come just now."""
        now = max(event.at, self.memory.until)
        began_at = event.started_at if isinstance(event, DbtRun) else now
        # A run may end after a deadline that it met. An incident is named as soon as it opens.
        until = now if isinstance(event, Naming) else min(began_at, now) - MOMENT
        self.pass_time(until)
        if isinstance(event, Naming):
            self.incidents.name(event)
            return
        if isinstance(event, Definitions) and (new_ids := renames_in(event, self.evidence)):
            self._rename(new_ids)
        is_late, self.memory.until = event.at < self.memory.until, now
        self.evidence.clock = Clock(now)
        recording = self._recording()
        match event:
            case Definitions():
                recording.define(event)
            case DbtRun():
                recording.run(event)
                if not is_late:
                    recording.crashes(event)
            case LoggedRun():
                recording.log(event)
            case Decision():
                recording.decide(event)
                self.incidents.acknowledge(event)
        self.odd_runs += recording.odd_runs
        recording.touched.update(key for key, at in self._deadlines.items() if at <= now)
        if isinstance(event, LoggedRun) and self._is_all_well(recording.touched):
            return  # as after most rows of a busy log
        if recording.touched:
            self._settle(recording, began_at)

    def pass_time(self, until: datetime) -> None:
        deque(self.pass_deadlines(until), maxlen=0)

    def pass_deadlines(self, until: datetime) -> Iterator[Passed]:
        incidents = self.incidents
        waiting = {
            key: at for key, one in incidents.open.items() if (at := incidents.closes_at(one))
        }
        coming = [(at, key) for key, at in (self._deadlines | waiting).items() if at <= until]
        heapify(coming)
        grown: dict[int, Incident] = {}
        incidents.take_regrouped()
        while coming:
            time, due = coming[0][0], set()
            while coming and coming[0][0] == time:
                due.add(heappop(coming)[1])
            self.evidence.clock = self.evidence.clock.moved_to(time)
            self.memory.until = max(self.memory.until, self.evidence.clock.until)
            assets = due - waiting.keys()
            endings = dict.fromkeys(self._refresh(assets), Ending(time))
            changed = [*incidents.update(assets, endings, time), *incidents.reconsider(assets)]
            changed += filter(None, map(incidents.open.get, due - assets))
            # To review a large incident at each of its tables' deadlines would take too long.
            incidents.review(one for one in changed if endings or not one.members)
            grown |= {id(one): one for one in changed}
            for asset_id in assets & self._deadlines.keys():
                if self._deadlines[asset_id] <= until:
                    heappush(coming, (self._deadlines[asset_id], asset_id))
            yield time, assets | incidents.take_regrouped(), changed
        incidents.review(grown.values())

    def begin_forecast(self, now: datetime) -> None:
        """From here on the engine holds what may never happen, and takes no more events.

        `now` is the views' clock, which is behind the events under pillars_as_of.
        """
        self.blame.logged_until, memory = now, self.memory
        if now < memory.until:
            kept = dict(memory.ended_ids), dict(memory.acknowledgements)
            self.evidence.clock = Clock(now)
            self._settle_all()
            memory.ended_ids, memory.acknowledgements = kept
        self.evidence.clock = Clock(self.evidence.clock.until, ALWAYS + MOMENT)
        for asset_id in self.evidence.lineage.assets:
            self._note_deadline(asset_id)

    def faults_of(self, asset_id: str) -> list[Fault]:
        asset = self.evidence.lineage.assets.get(asset_id)
        inherited = self.holdings.inherited_faults(asset) if asset else ()
        return [*self.evidence.faults(asset_id), *(fault for fault, _ in inherited)]

    def _load(self, memory: Memory, settings: Settings) -> None:
        self.memory, self.evidence = memory, Evidence(memory, settings)
        self.faults: dict[str, list[Fault]] = {}  # the open ones by asset, the most pressing first
        self.holdings = Holdings(self.evidence, self.faults)
        self.blame = Blame(self.evidence, self.faults, self.holdings)
        self.incidents = Incidents(self.evidence, self.faults, self.holdings, self.blame)
        self._deadlines: dict[str, datetime] = {}  # each asset's next

    def _rename(self, new_ids: dict[str, str]) -> None:
        before = self.incidents
        renamed = with_new_ids(self.memory, new_ids)
        self._load(renamed, self.evidence.settings)
        self.incidents.ended = before.ended
        self.incidents.namings = [
            (at, renamed.incidents.get(one.incident_id, one), subject)
            for at, one, subject in before.namings
        ]
        self._settle_all()

    def _recording(self) -> Recording:
        return Recording(self.evidence, Ending(self.memory.until), self.incidents.is_acknowledged)

    def _is_all_well(self, asset_ids: set[str]) -> bool:
        """Whether these assets had no fault, and have none now."""
        for asset_id in asset_ids:
            self.evidence.forget(asset_id)
            self._note_deadline(asset_id)
        return not any(key in self.faults or self.faults_of(key) for key in asset_ids)

    def _settle_all(self) -> None:
        """The settings may have changed since the memory was made, and ended any of its faults."""
        memory, recording = self.memory, self._recording()
        recording.touched.update(self.evidence.lineage.assets)
        self._follow_rows(set(recording.touched), recording, memory.until)
        open_ids = {fault.fault_id for faults in self.faults.values() for fault in faults}
        for key in memory.bad_rows.keys() - open_ids:
            if not memory.bad_rows[key].is_mended:
                self.holdings.mend(key, None, "")
        members = {key for one in memory.incidents.values() for key in one.members}
        self._regroup(recording.touched, dict.fromkeys(members - open_ids, Ending(memory.until)))

    def _settle(self, recording: Recording, began_at: datetime) -> None:
        """Work out what follows from an event: faults, then bad rows, then incidents."""
        touched = recording.touched
        known = self._fault_ids(touched)
        ended = self._follow_rows(set(touched), recording, began_at)
        if accepted := self._accept_expected(touched, known, ended):
            ended |= self._follow_rows(accepted, recording, began_at)
        standing = self._fault_ids(touched)
        self._regroup(touched, {key: end for key, (_, end) in ended.items() if key not in standing})
        self.incidents.review(self.incidents.reconsider())

    def _regroup(self, touched: set[str], endings: dict[str, Ending]) -> None:
        """Follow the rows of the open faults, and put the touched assets' into incidents."""
        for asset_id in self.evidence.lineage.in_order(self.faults):
            for fault in filter(spoils_rows, self.faults[asset_id]):
                self.holdings.add(fault, self.blame.is_own_doing)
        self.incidents.review(self.incidents.update(touched, endings, self.memory.until))

    def _fault_ids(self, asset_ids: set[str]) -> set[str]:
        return {fault.fault_id for key in asset_ids for fault in self.faults.get(key, ())}

    def _follow_rows(self, asset_ids: set[str], recording: Recording, began_at: datetime) -> Ended:
        """Refresh these assets' faults, and those of the tables that hold mended rows."""
        for asset_id in asset_ids:
            self.evidence.forget(asset_id)
        ended = {key: (f, recording.ending_of(f)) for key, f in self._refresh(asset_ids).items()}
        for fault_id, (fault, ending) in ended.items():
            incident = self.incidents.behind(fault)
            is_fixed = incident is not None and ending.resolution is Resolution.FIXED
            if incident:
                note_restatement(self.evidence, fault, ending, incident)
            if fault_id in self.memory.bad_rows:
                is_loosened = fault.check and fault.check.check_id in recording.redefined
                at = self._mended_at(fault, began_at) if is_fixed and not is_loosened else None
                self.holdings.mend(fault_id, at, incident.incident_id if incident else "")
        holders = self.holdings.carry()
        recording.touched |= holders
        return ended | {
            key: (f, recording.ending_of(f)) for key, f in self._refresh(holders).items()
        }

    def _accept_expected(self, touched: set[str], known: set[str], ended: Ended) -> set[str]:
        expected = Expected(self.evidence, self.faults, self.blame)
        new: dict[str, list[Fault]] = defaultdict(list)
        for asset_id in self.evidence.lineage.in_order(touched & self.faults.keys()):
            for fault in sorted(self.faults[asset_id], key=lambda one: one.period or ALWAYS):
                is_new = fault.fault_id not in known and not self.incidents.behind(fault)
                expected.review(fault, is_new)
                new[asset_id] += [fault] * is_new
        mended = defaultdict(list)  # by the fault that explained them
        for fault_id, (fault, ending) in ended.items():
            incident = self.incidents.behind(fault)
            if incident and fault.findings and ending.resolution is Resolution.FIXED:
                mended[incident.members.get(fault_id)].append(fault)
        for key, rows in self.memory.bad_rows.items() if mended else ():
            if not rows.is_mended and key in mended:
                members = self.incidents.of(rows.fault).members
                if all(other in ended for other, by in members.items() if by == key):
                    expected.take_as_resent(rows.fault, mended[key], new[rows.fault.asset_id])
        return expected.accepted

    def _mended_at(self, fault: Fault, began_at: datetime) -> datetime | None:
        """None if its rows have not changed, so that they were good all along."""
        noticed_at = fault.noticed_at or fault.since
        if self.evidence.lineage.assets[fault.asset_id].is_stored:
            record = self.evidence.builds(fault.asset_id)
            return record.read_inputs_at if record.rebuilt_at > noticed_at else None
        verdict = fault.check and self.memory.verdicts[fault.check.check_id].verdict
        is_age = fault.kind is FaultKind.AGE
        newest_row = verdict and is_age and (verdict.max_ingested_at or verdict.max_event_time)
        return newest_row if newest_row and noticed_at < newest_row < began_at else began_at

    def _refresh(self, asset_ids: Iterable[str]) -> dict[str, Fault]:
        """Work out these assets' faults again. Returns those that have ended."""
        ended: dict[str, Fault] = {}
        for asset_id in asset_ids:
            before = self.faults.pop(asset_id, ())
            if faults := self.faults_of(asset_id):
                self.faults[asset_id] = sorted(faults, key=lambda fault: fault.urgency)
            standing = {fault.fault_id for fault in faults}
            ended |= {fault.fault_id: fault for fault in before if fault.fault_id not in standing}
            self._note_deadline(asset_id)
        return ended

    def _note_deadline(self, asset_id: str) -> None:
        self._deadlines.pop(asset_id, None)
        if deadline := self.evidence.next_deadline(asset_id):
            self._deadlines[asset_id] = deadline
