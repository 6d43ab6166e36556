"""What each route has received or missed, and which `pillars alert` is sending now.

Rows are only appended, and their meaning does not depend on their order or on anyone's clock,
except for how long a claim lasts.
"""

import json
import random
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timedelta

from pillars.alerts.messages import Message
from pillars.alerts.plan import Plan, Told
from pillars.alerts.subjects import Subject
from pillars.dbt.artifacts.values import Row
from pillars.history import History
from pillars.history.layout import ALERTS
from pillars.text.clock import now

CLAIM_LASTS = timedelta(minutes=10)
EVERY_ROUTE = "*"
# How long a message that only some recipients got, or an ending that is refused, is tried again.
PATIENCE = timedelta(days=1)
_REMEMBERED = timedelta(days=7)


@dataclass
class Undelivered:
    """What earlier rounds could not send to one route, by the id of each message's incident."""

    paused_until: datetime = datetime.min
    failed_at: dict[tuple[str, str], datetime] = field(default_factory=dict)  # with the event
    missed: dict[str, tuple[Message, frozenset[str]]] = field(default_factory=dict)  # by whom


def read(history: History) -> dict[str, Told]:
    """By route."""
    rows = history.rows(
        f"""
        select route, incident_key, event, sent_at, case when is_open then incident end as incident
        from (
            select *, sum(case when event = 'resolved' then 1 else 0 end)
                over (partition by route, incident_key) = 0 as is_open
            from {history.relation(ALERTS)}
            where event in ('opened', 'escalated', 'joined', 'resolved')
        ) as sent
        order by case event when 'opened' then 1 when 'escalated' then 2 else 3 end,
            sent_at, incident_key, incident
        """
    )
    told: dict[str, Told] = defaultdict(Told)
    open_rows: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        told[row["route"]].used_ids.add(row["incident_key"])
        if row["incident"]:
            open_rows[row["route"], row["incident_key"]].append(row)
    for (route, _), entries in open_rows.items():
        told[route].open.append(_message(entries))
    return told


def _message(entries: list[Row]) -> Message:
    """The latest document that was sent under one id, with all that it has come to stand for."""
    document: Row = {}
    subjects: dict[object, Subject] = {}
    for entry in entries:
        stored = json.loads(entry["incident"])
        document = stored.get("message", document)
        for subject in map(Subject.from_stored, stored.get("incidents", ())):
            known = subjects.get(subject.incident_id, subject)
            subjects[subject.incident_id] = replace(
                subject, revision=max(subject.revision, known.revision)
            )
    return Message(document, tuple(subjects.values()))


def read_undelivered(history: History) -> dict[str, Undelivered]:
    """By route. The latest row about a message counts."""
    rows = history.rows(f"""
        select route, incident_key, event, sent_at, incident from {history.relation(ALERTS)}
        where event in ('paused', 'failed', 'missed')
            and sent_at > {history.literal(now() - _REMEMBERED)}
        order by sent_at
    """)
    routes: dict[str, Undelivered] = defaultdict(Undelivered)
    for row in rows:
        route, key, stored = routes[row["route"]], row["incident_key"], json.loads(row["incident"])
        if row["event"] == "paused":
            route.paused_until = row["sent_at"] + timedelta(seconds=stored["seconds"])
        elif row["event"] == "failed":
            route.failed_at[key, stored["event"]] = row["sent_at"]
        elif stored["by"] and row["sent_at"] > now() - PATIENCE:
            route.missed[key] = Message(stored["message"], ()), frozenset(stored["by"])
        else:
            route.missed.pop(key, None)
    return routes


def delivered(route: str, message: Message) -> Row:
    key, subjects = message.incident_id, message.subjects
    if message.event == "resolved":
        return _entry(key, route, "resolved") | {
            "incident_id": next(iter(message.by_incident), key)
        }
    return _entry(key, route, message.event, subjects, message=_storable(message))


def silent_changes(plan: Plan) -> Iterator[Row]:
    for message_id, subject in plan.additions:
        yield _entry(message_id, plan.route.variable, "joined", [subject])


def paused(route: str, seconds: float) -> Row:
    return _entry("", route, "paused", seconds=seconds)


def failed(route: str, message: Message) -> Row:
    """No recipient has the message."""
    return _entry(message.incident_id, route, "failed", event=message.event)


def missed(route: str, message: Message, by: frozenset[str]) -> Row:
    """Other recipients have the message. With nobody in `by`, all have caught up."""
    document = _storable(message) if by else None
    return _entry(message.incident_id, route, "missed", by=sorted(by), message=document)


def claim(history: History) -> str | None:
    """The right to send, or None while another process has it."""
    for _ in range(4):
        token = uuid.uuid4().hex
        with history.exclusively():
            if _live_claims(history):
                return None
            history.append(ALERTS, [_entry(token, EVERY_ROUTE, "claimed")])
        # Trino has no lock. Of two that claim together at least one sees the other, and yields.
        if _live_claims(history) == {token}:
            return token
        record(history, token, [])
        time.sleep(random.uniform(0, 3))
    return None


def record(history: History, token: str | None, entries: list[Row]) -> None:
    """Store what was delivered, and then give up the claim if its token is given."""
    release = [_entry(token, EVERY_ROUTE, "released")] if token else []
    with history.exclusively():
        history.append(ALERTS, [*entries, *release])


def _live_claims(history: History) -> set[str]:
    rows = history.rows(
        f"""
        select incident_key from {history.relation(ALERTS)}
        where route = '{EVERY_ROUTE}'
        group by incident_key
        having min(sent_at) > {history.literal(now() - CLAIM_LASTS)}
            and max(event) = 'claimed'
        """
    )
    return {row["incident_key"] for row in rows}


def _storable(message: Message) -> Row:
    """Without the link to the report, which may be signed."""
    return message.document | {"report_url": None}


def _entry(key: str, route: str, kind: str, about: Sequence[Subject] = (), **facts: object) -> Row:
    entry: Row = {"incident_key": key, "route": route, "event": kind, "sent_at": now()}
    if about:
        entry["incident_id"] = about[0].incident_id
        facts = {"incidents": list(map(asdict, about)), **facts}
    if facts:
        entry["incident"] = json.dumps(facts, default=str)
    return entry
