"""Ties what earlier releases announced to today's incidents, so that none is announced twice."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from pillars.history.layout import ALERTS
from pillars.history.store import History, Row
from pillars.state.engine import Engine
from pillars.state.model import Fault, Root
from pillars.state.rows.incidents import open_row
from pillars.text.clock import now

# 0.1 made one incident of an asset's faults that began within so long.
_SAME_FAULT = timedelta(hours=1)


@dataclass
class _Message:
    route: str
    key: str
    # 0.1 named assets and pillars, each with the latest time at which its fault can have begun.
    subjects: dict[tuple[str, str], datetime] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)  # 0.2 named these

    def tells_of(self, fault: Fault) -> bool:
        if opened_by := self.subjects.get((fault.asset_id, fault.pillar)):
            return fault.since <= opened_by
        start = f"{fault.check.check_id if fault.check else fault.asset_id}@"
        parts = (
            fault.asset_id,
            fault.findings[0].symptom if fault.check and fault.findings else "",
            f"{fault.since:%Y-%m-%d %H:%M:%S}",
        )
        return any(
            key.startswith(start) and all(part in key for part in parts) for key in self.faults
        )


class SentAlerts:
    def __init__(self, history: History) -> None:
        rows = history.rows(f"""
            select * from {history.relation(ALERTS)}
            where event in ('opened', 'escalated', 'joined', 'resolved') order by sent_at""")
        resolved = {
            (row["route"], row["incident_key"]) for row in rows if row["event"] == "resolved"
        }
        self._open: dict[tuple[str, str], _Message] = {}
        self._first_ids: dict[tuple[str, str], dict[datetime, str]] = defaultdict(dict)
        documents: dict[tuple[str, str], Row] = {}
        for row in rows:
            stored, key = json.loads(row["incident"] or "{}"), (row["route"], row["incident_key"])
            document = documents[key] = stored.get("message") or documents.get(key, {})
            opened_by = row["sent_at"]
            if row["event"] == "opened" and not row["incident_id"]:
                opened_at = datetime.fromisoformat(document["opened_at"].removesuffix("Z"))
                opened_by = min(opened_by, opened_at + _SAME_FAULT)
                ids = self._first_ids[document["asset_id"], document["pillar"]]
                ids.setdefault(opened_by, row["incident_key"])
            if key not in resolved:
                message = self._open.setdefault(key, _Message(*key))
                message.faults += stored.get("faults", ())
                for asset_id, pillar, shared_cause in stored.get("subjects", ()):
                    if (key[0], f"{key[1]}:{pillar}:{asset_id}") not in resolved:
                        by = row["sent_at"] if shared_cause else opened_by
                        message.subjects.setdefault((asset_id, pillar), by)

    def id_of(self, root: Root, since: datetime) -> str | None:
        """0.1 made an incident's id when it sent the alert."""
        ids = self._first_ids.get((root.asset_id, root.pillar), {})
        return next((ids[by] for by in sorted(ids) if since <= by), None)

    def recognised(self, engine: Engine, ended: list[Row]) -> list[Row]:
        """Entries for the record of alerts, which add the incidents to the messages."""
        incidents = engine.incidents.open if self._open else {}
        rows = {key: open_row(engine, incident) for key, incident in incidents.items()}
        faults = {key: engine.incidents.faults_in(incident) for key, incident in incidents.items()}
        entries = []
        for message in self._open.values():
            subjects = [
                _subject(row)
                for key, row in rows.items()
                if key == message.key
                or any(
                    message.tells_of(fault)
                    for fault in faults.get(key, ())
                    # A table that is only waiting is told of, but makes no root cause known.
                    if fault.asset_id == row["asset_id"]
                    or not fault.stops_rows
                    or row["state"] == "unknown"
                )
            ]
            if subjects := subjects or list(_ended_subjects(message, ended)):
                entry = {"route": message.route, "incident_key": message.key, "event": "joined"}
                about = json.dumps({"incidents": subjects}, default=str)
                entries.append(
                    entry
                    | {
                        "sent_at": now(),
                        "incident_id": subjects[0]["incident_id"],
                        "incident": about,
                    }
                )
        return entries


def _ended_subjects(message: _Message, ended: list[Row]) -> Iterator[Row]:
    for (asset_id, pillar), opened_by in message.subjects.items():
        gone = {"incident_id": message.key, "asset_id": asset_id, "pillar": pillar}
        rows = (
            row
            for row in ended
            if (row["asset_id"], row["pillar"]) == (asset_id, pillar)
            and row["opened_at"] <= opened_by
        )
        yield _subject(max(rows, key=lambda row: row["opened_at"], default=gone))


def _subject(incident: Row) -> Row:
    names = ("incident_id", "asset_id", "pillar", "shared_cause")
    return {name: incident.get(name) for name in names} | {"faults": []}
