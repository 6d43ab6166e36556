"""Decide what one route has yet to be told, from the open incidents and what it was sent."""

import hashlib
from dataclasses import dataclass, field

from pillars.alerts.endings import ending_of
from pillars.alerts.messages import Message, announcement, closing
from pillars.alerts.routes import Route
from pillars.alerts.situation import Situation
from pillars.alerts.subjects import Subject
from pillars.status.assets import Row


@dataclass
class Told:
    """What a route has received."""

    open: list[Message] = field(default_factory=list)  # oldest first
    used_ids: set[str] = field(default_factory=set)


@dataclass
class Plan:
    route: Route
    messages: list[Message] = field(default_factory=list)
    # More that an open message stands for, under its id. It is recorded, and nothing is sent.
    additions: list[tuple[str, Subject]] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.messages or self.additions)


def plan_route(route: Route, situation: Situation, told: Told) -> Plan:
    plan = Plan(route)
    news: dict[str, list[Row]] = {}
    escalations: dict[str, Message] = {}
    going_on: set[str] = set()
    for incident in situation.incidents:
        is_wanted = not incident["is_muted"] and route.wants(incident, situation)
        sent = _message_about(incident, told.open)
        if sent is None:
            if is_wanted:
                bundle = incident["shared_cause"] or incident["incident_id"]
                news.setdefault(bundle, []).append(incident)
            continue
        going_on.add(sent.incident_id)
        subject, known = Subject.of(incident), sent.by_incident.get(incident["incident_id"])
        is_news = known and subject.revision > known.revision
        is_worse = (sent.severity, incident["severity"]) == ("warn", "error")
        if is_wanted and (is_news or is_worse) and sent.incident_id not in escalations:
            escalations[sent.incident_id] = announcement(
                "escalated", sent.incident_id, [incident], situation, route.owners
            )
        elif not known:
            plan.additions.append((sent.incident_id, subject))

    open_faults = {key for incident in situation.incidents for key in Subject.of(incident).faults}
    for sent in told.open:
        is_held = (
            sent.incident_id in going_on
            or not situation.open_ids.isdisjoint(sent.by_incident)
            or any(not open_faults.isdisjoint(subject.faults) for subject in sent.subjects)
            or all(situation.is_muted(subject.asset_id) for subject in sent.subjects)
        )
        if not is_held and (ending := ending_of(sent.subjects, situation)):
            plan.messages.append(closing(sent, ending, situation))

    plan.messages += escalations.values()
    for incidents in news.values():
        message_id = _unused_id(incidents[0]["incident_id"], told.used_ids)
        plan.messages.append(announcement("opened", message_id, incidents, situation, route.owners))
    return plan


def _message_about(incident: Row, standing: list[Message]) -> Message | None:
    """The open message that has told of this incident, under its id or as part of another."""
    incident_id = incident["incident_id"]
    if named := [sent for sent in standing if incident_id in sent.by_incident]:
        # One of many overdue tables that then fails for a reason of its own is news.
        causes = {None, incident["shared_cause"]}
        return next((m for m in named if m.by_incident[incident_id].shared_cause in causes), None)
    # A file that came late may have given the same faults another beginning, and so another id.
    faults = set(Subject.of(incident).faults)
    for sent in standing:
        if faults and any(faults.issubset(subject.faults) for subject in sent.subjects):
            return sent
    return None


def _unused_id(incident_id: str, used: set[str]) -> str:
    """An id that comes back gets a successor, the same on every attempt, for receivers' sake."""
    while incident_id in used:
        incident_id = hashlib.sha256(incident_id.encode()).hexdigest()[:32]
    return incident_id
