"""What is said about an incident: as the webhook's JSON, and as a title with lines of text."""

import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from pillars.alerts.endings import Ending
from pillars.alerts.markup import inert
from pillars.alerts.situation import Situation, exposures_of, owner_for
from pillars.alerts.subjects import Subject
from pillars.state.wording import in_a_row
from pillars.status.assets import Row, items, shortened
from pillars.status.commands import LABELS, suggested_commands
from pillars.text.terminal import counted
from pillars.text.words import at_most

WEBHOOK_VERSION = 1
MAX_NAMES = 100
_MOST_SELECTORS = 20
_MOST_ANSWERS = 3

_SHARED_HEADLINES = {
    "overdue": "{} are overdue; dbt may have stopped running",
    "skipped": "{} were skipped",
    "connection": "{} failed on a database connection",
}
_RECOVERIES = {"pipeline": "running normally", "quality": "healthy", "freshness": "fresh"}
# To say that a table is fresh again says more than these checks' names.
_NAMELESS_TESTS = ("source_freshness", "pillars.freshness")
# Rows that came late are there now, so nothing is left to repair.
_LATE_ROWS = "pillars.late_arrivals"
# A stored message may lack these.
_ADDED_FIELDS = (
    *("resolution", "unrepaired_periods", "check_name", "check_label", "test_name"),
    *("acknowledged_at", "acknowledged_by"),
)


@dataclass(frozen=True)
class Message:
    document: dict[str, Any]  # the webhook's JSON
    subjects: tuple[Subject, ...]

    @cached_property
    def by_incident(self) -> dict[str, Subject]:
        return {subject.incident_id: subject for subject in self.subjects}

    @property
    def event(self) -> str:
        return str(self.document["event"])

    @property
    def incident_id(self) -> str:
        return str(self.document["incident_id"])

    @property
    def severity(self) -> str:
        return str(self.document["severity"])

    @property
    def title(self) -> str:
        return str(self.document["title"])

    @property
    def tone(self) -> str:
        """Apprise's word for the colour of a message."""
        if self.event == "resolved":
            return "success" if self.document["resolution"] == "fixed" else "info"
        return "failure" if self.severity == "error" else "warning"

    def lines(self) -> list[str]:
        """Each starts with a label, so that users' text never starts a line."""
        return [
            f"{label}: {shortened(text, limit)}" for label, text, limit in self._facts() if text
        ]

    def _facts(self) -> Iterator[tuple[str, str | None, int]]:
        facts = self.document
        for exposure in facts.get("exposure_answers", [])[:_MOST_ANSWERS]:
            yield f"Exposure {shortened(exposure['exposure_name'], 100)}", exposure["answer"], 1000
        yield "Project", facts["project"], 100
        yield "Owner", facts["owner"], 200
        yield "Since", _readable(facts["opened_at"]), 100
        yield "Ended by", _readable(facts["resolved_at"]), 100
        if self.event == "resolved":
            if facts["test_name"] != _LATE_ROWS:
                yield "Still bad", facts["unrepaired_periods"], 500
        else:
            yield "Cause", facts["detail"], 1000
            yield "Next step", facts["next_step"], 500
            yield "Acknowledged by", facts["acknowledged_by"], 200
            if 0 < len(facts["rerun_selection"]) <= _MOST_SELECTORS:
                yield "Rerun", _rerun(facts), 1000
            for key, text in facts["commands"].items():
                # SQL that was cut short, or made safe for a chat service, would not run.
                if key != "failing_rows" or inert(shortened(text, 1000)) == text:
                    yield LABELS[key], text, 1000
            yield "Run", facts["run_url"], 1000
        yield "Report", facts["report_url"], 2000
        if self.event != "resolved":
            yield "Exposures", at_most(facts["affected_exposures"], MAX_NAMES), 1000
            names = [asset["asset_name"] for asset in facts["affected_assets"]]
            yield f"Also affected ({len(names):,})", at_most(names, MAX_NAMES), 8000
        if facts["as_of"]:
            yield "Replay", f"the views' clock is fixed at {_readable(facts['as_of'])}", 100


def announcement(
    event: str,
    message_id: str,
    incidents: Sequence[Row],
    situation: Situation,
    owners: Collection[str] = (),
) -> Message:
    """Of one incident, or of several that have a `shared_cause`. `owners` are the route's."""
    first = situation.traced(incidents[0])
    pillar = first["pillar"]
    behind = [row for incident in incidents for row in situation.affected_by(incident)]
    identities = [*map(_root_of, incidents), *(_identity(row, pillar) for row in behind)]
    root, *affected = {identity["asset_id"]: identity for identity in identities}.values()
    stale = [
        identity["asset_name"]
        for identity in (root, *affected)
        if situation.assets.get(identity["asset_id"], {}).get("freshness_status") == "stale"
    ]
    now_stale = f"Now stale: {at_most(stale, 10)}." if stale and pillar == "pipeline" else None
    opening = "worsened" if event == "escalated" else "incident"
    exposures = {name for incident in incidents for name in exposures_of(incident)}
    document = {
        "version": WEBHOOK_VERSION,
        "event": event,
        "incident_id": message_id,
        "title": f"{pillar.capitalize()} {opening}: {_headline(incidents, len(affected))}",
        "project": situation.project,
        **{key: first[key] for key in ("pillar", "state", "severity")},
        **root,
        "opened_at": _iso(first["opened_at"]),
        "resolved_at": None,
        "resolution": None,
        "unrepaired_periods": None,
        "detail": in_a_row(first["detail"], now_stale),
        **{key: first[key] for key in ("next_step", "check_name", "check_label", "test_name")},
        "error_class": first["error_class"],
        "run_url": first["run_url"] if re.match(r"https?://", first["run_url"] or "") else None,
        "report_url": _report_url(root["asset_id"], situation),
        "affected_assets": affected,
        "affected_exposures": sorted(exposures),
        "exposure_answers": situation.answers_for(exposures, owners),
        "rerun_selection": sorted({to for i in incidents for to in items(i["rerun_selection"])}),
        "needs_full_refresh": bool(first["needs_full_refresh"]),
        "dbt_options": first.get("dbt_options", []),
        "commands": suggested_commands(first) if len(incidents) == 1 else {},
        "acknowledged_at": _iso(first["acknowledged_at"]),
        "acknowledged_by": first["acknowledged_by"],
        "as_of": _iso(situation.as_of),
    }
    return Message(document, tuple(map(Subject.of, incidents)))


def closing(opened: Message, ending: Ending, situation: Situation) -> Message:
    facts: dict[str, Any] = dict.fromkeys(_ADDED_FIELDS) | opened.document
    cause = opened.subjects[0].shared_cause
    bundled = {subject.asset_id for subject in opened.subjects if subject.shared_cause == cause}
    others = len(bundled) - 1 if cause else 0
    label = "Resolved" if ending.resolution == "fixed" else "Closed"
    sentence = _how_it_ended(ending.resolution, facts, others, situation)
    changes: dict[str, Any] = {
        "event": "resolved",
        "title": f"{label}: {sentence}",
        "resolved_at": _iso(situation.as_of or situation.now),
        **ending._asdict(),
        "report_url": _report_url(facts["asset_id"], situation),
        "rerun_selection": [],
        "needs_full_refresh": False,
        "commands": {},
        "exposure_answers": [],
        "as_of": _iso(situation.as_of),
    }
    return Message(facts | changes, opened.subjects)


def _headline(incidents: Sequence[Row], affected: int) -> str:
    first = incidents[0]
    name = _and_others(first["root_cause_asset_name"], len(incidents) - 1)
    if len(incidents) > 1:
        return _SHARED_HEADLINES[first["shared_cause"]].format(name)
    headline = shortened(first["headline"] or f"{name} is {first['state']}", 200)
    reach = f", affecting {counted(affected, 'other asset')}" if affected else ""
    return f"{headline}{reach}"


def _how_it_ended(resolution: str, facts: Row, others: int, situation: Situation) -> str:
    """A table can have several incidents, so this names the check where there is one."""
    name = _and_others(facts["asset_name"], others)
    is_, was = ("are", "were") if others else ("is", "was")
    label = facts["check_label"] or facts["check_name"]
    check = shortened(label, 80) if label and facts["test_name"] not in _NAMELESS_TESTS else None
    about = check or facts["pillar"]
    if resolution == "removed" and facts["asset_id"] not in situation.assets:
        return f"{name} {was} removed."
    if resolution in ("fixed", "unrepaired") and facts["test_name"] == _LATE_ROWS:
        return f"{name} has no more late rows. There is nothing to do."
    recovery = f"passes {check}" if check else f"{is_} {_RECOVERIES[facts['pillar']]}"
    return {
        "fixed": f"{name} {recovery} again.",
        "unrepaired": f"{name} was not repaired, but its bad period is too old to count ({about}).",
        "new_normal": f"{name} has a new normal, which its check has learned ({about}).",
        "accepted": f"{name} {was} accepted, so this no longer counts ({about}).",
        "removed": f"{name} {is_} no longer checked for this, so it may still be wrong ({about}).",
    }[resolution]


def _and_others(name: str, others: int) -> str:
    name = shortened(name, 120)
    return f"{name} and {counted(others, 'other asset')}" if others else name


def _rerun(facts: Row) -> str:
    refresh = ["--full-refresh"] * facts["needs_full_refresh"]
    selection = ["--select", *facts["rerun_selection"]]
    return shlex.join(["dbt", "build", *facts.get("dbt_options", ()), *selection, *refresh])


def _root_of(incident: Row) -> dict[str, Any]:
    return {
        "asset_id": incident["root_cause_asset_id"],
        "asset_name": incident["root_cause_asset_name"],
        "owner": incident["owner"],
    }


def _identity(asset: Row, pillar: str) -> dict[str, Any]:
    return {key: asset[key] for key in ("asset_id", "asset_name")} | {
        "owner": owner_for(asset, pillar)
    }


def _report_url(asset_id: str, situation: Situation) -> str | None:
    if situation.report_url and asset_id in situation.assets:
        return f"{situation.report_url.partition('#')[0]}#{urlencode({'asset': asset_id})}"
    return situation.report_url


def _iso(moment: datetime | None) -> str | None:
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}" if moment else None


def _readable(moment: str | None) -> str | None:
    return f"{moment[:10]} {moment[11:16]} UTC" if moment else None
