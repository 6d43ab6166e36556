"""Puts every fault into exactly one open incident, and ends the incidents that have none left.

A fault stays in its incident until it ends. When another incident comes to explain all of an
incident's causes, the two are merged.
"""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from hashlib import md5

from pillars.dbt.artifacts.graph import reachable
from pillars.state import roots, wording
from pillars.state.bad_rows import Holdings
from pillars.state.blame import Blame
from pillars.state.events import Decision, Naming
from pillars.state.evidence import Evidence
from pillars.state.model import (
    Ending,
    Fault,
    FaultKind,
    Incident,
    Resolution,
    Root,
    Status,
)
from pillars.state.news import look_for_news

# A check that fails again so soon is flapping. Its incident then ends only after as long a calm.
FLAPS_WITHIN = timedelta(hours=6)
_ENDED_IDS = 8


def incident_id(pillar: str, asset_id: str, opening: str, environment: str) -> str:
    """The same in a forecast, when that comes true, and whenever state is worked out again."""
    text = f"{pillar}:{asset_id}:{opening}:{environment}"
    return md5(text.encode(), usedforsecurity=False).hexdigest()


class Incidents:
    def __init__(
        self,
        evidence: Evidence,
        faults: Mapping[str, list[Fault]],
        holdings: Holdings,
        blame: Blame,
    ) -> None:
        """`faults` are the open ones, by asset."""
        self._evidence, self._memory, self._faults = evidence, evidence.memory, faults
        self._holdings, self._blame = holdings, blame
        self.open = evidence.memory.incidents
        self._homes = {key: one for one in self.open.values() for key in one.members}
        self._placed: dict[str, Fault] = {}  # every member, as it was last seen
        self._causes: set[str] = set()  # the members that no open fault explains
        self._placing: set[str] = set()
        self._changed: dict[int, Incident] = {}
        self._regrouped: set[str] = set()  # assets
        self._now = evidence.memory.until
        # What the events have added to history.
        self.ended: list[Incident] = []
        self.namings: list[tuple[datetime, Incident, str]] = []

    def of(self, fault: Fault) -> Incident:
        return self._homes[fault.fault_id]

    def behind(self, fault: Fault) -> Incident | None:
        """The incident of a fault, or of its rows once it has been mended."""
        rows = self._memory.bad_rows.get(fault.fault_id)
        if rows and rows.is_mended:
            return self.open.get(rows.incident_id)
        return self._homes.get(fault.fault_id)

    def faults_in(self, incident: Incident) -> list[Fault]:
        """From upstream to downstream, and each table's most pressing first."""
        place = self._evidence.lineage.place
        faults = (self._placed[key] for key in incident.members)
        return sorted(faults, key=lambda one: (place[one.asset_id], one.urgency, one.since))

    def is_acknowledged(self, fault_id: str) -> bool:
        incident = self._homes.get(fault_id)
        return incident is not None and incident.incident_id in self._memory.acknowledgements

    def owner_of(self, incident: Incident) -> str | None:
        affected = (self._placed[key].asset_id for key in incident.members)
        return roots.owner_of(self._evidence, incident.root, affected)

    def closes_at(self, incident: Incident) -> datetime | None:
        """Of one that waits to see whether its check fails again."""
        return None if incident.members else incident.ended_at + FLAPS_WITHIN

    def update(
        self, asset_ids: Iterable[str], endings: Mapping[str, Ending], now: datetime
    ) -> list[Incident]:
        """Take in these assets' faults as they are now. Returns the incidents that have changed."""
        self._now = now
        for fault_id, ending in endings.items():
            self._leave(fault_id, ending)
        in_order = self._evidence.lineage.in_order(self._faults.keys() & asset_ids)
        faults = [fault for asset_id in in_order for fault in self._faults[asset_id]]
        moved = {fault.fault_id for fault in faults if self._take_up(fault)}
        for asset_id in in_order:
            new = [fault for fault in self._faults[asset_id] if fault.fault_id not in self._homes]
            new.sort(key=lambda fault: (not fault.is_severe, fault.urgency, fault.since))
            for is_last_resort in (False, True):  # first those that an input explains
                for fault in new:
                    self._place(fault, is_last_resort, fault.fault_id in moved)
        return self._take_changed()

    def reconsider(self, near: set[str] | None = None) -> list[Incident]:
        """Ask again who is to blame, as a cause may turn up later. Returns those that changed.

        With `near`, only of these assets and those that read them.
        """
        fault_ids, lineage = self._causes, self._evidence.lineage
        if near is not None:
            readers = reachable(lineage.children, near, lambda k: not lineage.assets[k].is_stored)
            faults = (fault for key in near | readers for fault in self._faults.get(key, ()))
            fault_ids = fault_ids.intersection(fault.fault_id for fault in faults)
        for fault_id in sorted(fault_ids):
            self._merge_if_explained(self._homes[fault_id], self._placed[fault_id])
        return self._take_changed()

    def review(self, incidents: Iterable[Incident]) -> None:
        """Bring each up to date with its faults, or end it."""
        for incident in incidents:
            if self.open.get(incident.incident_id) is not incident:
                continue
            is_waiting = incident.is_flapping and incident.resolution is Resolution.FIXED
            if incident.members:
                self._follow_faults(incident)
            elif not is_waiting or incident.ended_at + FLAPS_WITHIN <= self._now:
                self._close(incident)
        recoveries = self._memory.recoveries
        for subject in [
            key for key, (at, _) in recoveries.items() if at + FLAPS_WITHIN < self._now
        ]:
            del recoveries[subject]

    def take_regrouped(self) -> set[str]:
        """The assets that have joined an incident since the last call."""
        regrouped, self._regrouped = self._regrouped, set()
        return regrouped

    def name(self, event: Naming) -> None:
        """Give an incident the id that it had before a late file changed its beginning."""
        faults = self._faults.get(event.subject.partition("|")[0], ())
        for incident in [self.of(one) for one in faults if one.subject == event.subject][:1]:
            if not incident.is_named and event.incident_id not in self.open:
                self._redirect(incident, event.incident_id)
                incident.incident_id = event.incident_id
                self.open[event.incident_id] = incident
            incident.is_named |= incident.incident_id == event.incident_id

    def acknowledge(self, event: Decision) -> None:
        said = self._memory.acknowledgements
        for key in list(said):
            said[key] = [one for one in said[key] if one.decision_id != event.decision_id]
            if not said[key]:
                del said[key]
        homes, named = self._homes, event.incident_ids.items()
        for key in {homes[f].incident_id if f in homes else known for f, known in named}:
            said[key] = [*said.get(key, ()), *filter(None, [event.acknowledgement])]

    def _take_changed(self) -> list[Incident]:
        changed, self._changed = self._changed, {}
        return list(changed.values())

    def _leave(self, fault_id: str, ending: Ending) -> None:
        incident, fault = self._homes.pop(fault_id, None), self._placed.pop(fault_id, None)
        if not incident:
            return
        del incident.members[fault_id]
        self._changed[id(incident)] = incident
        incident.ended_at = max(incident.ended_at, ending.at)
        if not fault:
            return
        if fault_id in self._causes and fault.check and ending.resolution is Resolution.FIXED:
            self._memory.recoveries[fault.subject] = ending.at, incident.incident_id
        self._causes.discard(fault_id)
        is_repaired = self._evidence.builds(fault.asset_id).restated_at == self._now
        _note_resolution(incident, fault, ending.resolution, is_repaired)

    def _take_up(self, fault: Fault) -> bool:
        """Note a member's new form. Returns whether it has left, to be placed again."""
        incident, before = self._homes.get(fault.fault_id), self._placed.get(fault.fault_id)
        if not incident or before == fault:
            return False
        self._placed[fault.fault_id] = fault
        self._changed[id(incident)] = incident
        # A run that goes wrong in another way may have another cause.
        is_other = before and (before.status, before.cause) != (fault.status, fault.cause)
        is_run = fault.kind is FaultKind.RUN and fault.status is not Status.OVERDUE
        if has_left := bool(is_other and is_run and not incident.is_root_fault(fault)):
            self._leave(fault.fault_id, Ending(self._now))
        return has_left

    def _place(self, fault: Fault, is_last_resort: bool = True, has_moved: bool = False) -> None:
        if fault.fault_id in self._homes or fault.fault_id in self._placing:
            return
        self._placing.add(fault.fault_id)  # two runs may blame each other
        other = self._explanation(fault)
        if other and self._is_open(other):
            self._place(other)
        if other and (incident := self.behind(other)):
            self._admit(incident, fault, other.fault_id)
        elif is_last_resort:
            self._join_or_open(fault, has_moved)
        self._placing.remove(fault.fault_id)

    def _explanation(self, fault: Fault) -> Fault | None:
        if fault.kind is not FaultKind.INHERITED:
            return self._blame.explanation(fault)
        inherited = self._holdings.inherited_faults(self._evidence.lineage.assets[fault.asset_id])
        return next(rows.fault for own, rows in inherited if own.fault_id == fault.fault_id)

    def _is_open(self, fault: Fault) -> bool:
        return any(one.fault_id == fault.fault_id for one in self._faults.get(fault.asset_id, ()))

    def _join_or_open(self, fault: Fault, has_moved: bool) -> None:
        for other in self._faults[fault.asset_id]:
            incident = self._homes.get(other.fault_id)
            if incident and self._blame.is_companion(fault, other, incident.is_explained(other)):
                self._admit(incident, fault, None)
                return
        recovered_at, last_id = self._memory.recoveries.get(fault.subject, (None, ""))
        is_flapping = recovered_at is not None and fault.since <= recovered_at + FLAPS_WITHIN
        if is_flapping and last_id in self.open:
            self._admit(self.open[last_id], fault, None)
        else:
            self._open(fault, has_moved)
        self.of(fault).is_flapping |= is_flapping

    def _open(self, fault: Fault, has_moved: bool) -> None:
        change = self._blame.change_behind(fault)
        blamed = change if change and not self._blame.is_own_doing(fault) else None
        root, opening = roots.first_root(self._evidence, fault, blamed)
        key = self._id_for(root, opening, fault)
        while key in self._memory.ended_ids.get(root.asset_id, ()):
            key, has_moved = incident_id(root.pillar, root.asset_id, key, ""), True
        if key not in self.open:
            opened_at = self._now if has_moved else self._opened_at(fault)
            incident = self.open[key] = Incident(key, root, root, opened_at)
            incident.change = wording.code_changed(change, fault.asset_id) if change else None
            incident.state, incident.detail = fault.state, fault.detail
            incident.check_label = fault.check.label if fault.check else None
            self.namings.append((self._now, incident, fault.subject))
        self._admit(
            self.open[key], fault, None if root.asset_id == fault.asset_id else root.asset_id
        )

    def _id_for(self, root: Root, opening: str, fault: Fault) -> str:
        """A migration replaces this and the next, to name and date incidents as they were."""
        return incident_id(root.pillar, root.asset_id, opening, self._evidence.settings.environment)

    def _opened_at(self, fault: Fault) -> datetime:
        return self._evidence.broke_at(fault)

    def _admit(self, incident: Incident, fault: Fault, explained_by: str | None) -> None:
        incident.members[fault.fault_id] = explained_by
        self._homes[fault.fault_id], self._placed[fault.fault_id] = incident, fault
        self._changed[id(incident)] = incident
        self._regrouped.add(fault.asset_id)
        if explained_by not in self._homes:
            self._causes.add(fault.fault_id)

    def _merge_if_explained(self, incident: Incident, fault: Fault) -> None:
        if fault.fault_id not in self._causes or not (other := self._blame.explanation(fault)):
            return
        target = self.behind(other)
        if not target or target is incident:
            return
        explained = {}
        for key in incident.members.keys() & self._causes:
            found = self._blame.explanation(self._placed[key])
            if not found or self.behind(found) in (None, incident):
                return
            explained[key] = found.fault_id
        said = self._memory.acknowledgements
        if incident.incident_id in said and self.owner_of(incident) == self.owner_of(target):
            said.setdefault(target.incident_id, said[incident.incident_id])
        said.pop(incident.incident_id, None)
        self._causes -= explained.keys()
        for key, explained_by in (incident.members | explained).items():
            self._admit(target, self._placed[key], explained_by)
        self._redirect(incident, target.incident_id)
        incident.members, incident.merged_into = {}, target.incident_id
        incident.resolution, incident.ended_at = Resolution.MERGED, self._now
        self._changed[id(incident)] = incident
        self._close(incident)

    def _redirect(self, incident: Incident, new_id: str) -> None:
        old_id, memory = incident.incident_id, self._memory
        del self.open[old_id]
        for rows in memory.bad_rows.values():
            rows.incident_id = new_id if rows.incident_id == old_id else rows.incident_id
        if old_id in memory.acknowledgements:
            memory.acknowledgements[new_id] = memory.acknowledgements.pop(old_id)

    def _close(self, incident: Incident) -> None:
        key, ended_ids = incident.incident_id, self._memory.ended_ids
        self.open.pop(key, None)
        self._memory.acknowledgements.pop(key, None)
        earlier = ended_ids.get(incident.origin.asset_id, [])
        ended_ids[incident.origin.asset_id] = [*earlier, key][-_ENDED_IDS:]
        self.ended.append(incident)

    def _follow_faults(self, incident: Incident) -> None:
        faults = self.faults_in(incident)
        causes = {key for key, by in incident.members.items() if by not in self._homes}
        self._causes.difference_update(incident.members)
        self._causes |= causes
        own = [fault for fault in faults if incident.is_root_fault(fault)]
        if not own:
            roots.move_root(
                self._evidence, incident, [fault for fault in faults if fault.fault_id in causes]
            )
        if incident.root == incident.origin:
            severe = (fault.state for fault in own if fault.state in ("failed", "stale"))
            incident.state = next(severe, incident.state)
        look_for_news(incident, faults, causes)


def _note_resolution(
    incident: Incident, fault: Fault, resolution: Resolution, is_repaired: bool
) -> None:
    """An incident ends as its least repaired fault did. `is_repaired` is of the fault's table."""
    # What mends the code or the step also mends the periods that have left the chart meanwhile.
    is_root = fault.asset_id == incident.root.asset_id
    if is_repaired and is_root and (incident.change or fault.is_about_step):
        if incident.resolution is Resolution.UNREPAIRED:
            incident.resolution, incident.unrepaired = Resolution.FIXED, []
        if resolution is Resolution.UNREPAIRED:
            return
    # A table downstream that was removed says nothing of the cause, and late rows have all come.
    is_removed_below = resolution is Resolution.REMOVED and not is_root
    if is_removed_below or (fault.is_about_late_rows and incident.members):
        return
    incident.resolution = min(incident.resolution, resolution, key=list(Resolution).index)
    if fault.period and resolution is Resolution.UNREPAIRED:
        incident.unrepaired = sorted({*incident.unrepaired, fault.period})
