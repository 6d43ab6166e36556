"""Stores what people say of a fault: that they are on it, or that it is expected.

A decision holds copies of the faults as they are now. State works out what it covers.
"""

import getpass
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from pillars.dbt.artifacts.secrets import Scrubber
from pillars.dbt.options import DbtOptions
from pillars.errors import PillarsError
from pillars.history import History, current_state, open_history
from pillars.history.layout import DECISIONS
from pillars.history.states.records import as_stored_findings
from pillars.history.states.updating import State
from pillars.state.coverage import Dates, covered_by, on_dates
from pillars.state.model import ALWAYS, CHANGED_PAST, MOMENT, Fault, FaultKind
from pillars.status.assets import Row
from pillars.status.reading import read_checks, read_status, selected
from pillars.text.clock import now
from pillars.text.dates import date_range
from pillars.text.terminal import counted, one_line

MAX_TEXT = 1000


@dataclass(frozen=True)
class Decision:
    """What was stored, or taken back."""

    asset_name: str
    decided_by: str
    note: str | None
    dates: Dates | None = None
    faults: Sequence[Row] = ()  # those that it covers now
    other_faults: Sequence[Row] = ()  # those that it leaves, in these assets and their incidents


def acknowledge(
    options: DbtOptions, selectors: Sequence[str], note: str | None, by: str | None, undo: bool
) -> Decision:
    """Say that someone is on the assets' open incidents."""
    said = _said("ack", by, _text(note, "--note"))
    with _about(options, selectors) as subject:
        if undo:
            return subject.undo(said, None, None)
        covered = [
            fault
            for fault in subject.faults
            if not subject.ids.isdisjoint(
                [fault.asset_id, subject.row(fault)["root_cause_asset_id"]]
            )
        ]
        if not covered:
            raise PillarsError(f"{subject.name} has no open incident to acknowledge.")
        subject.store(said, list(map(subject.copy, covered)), covered)
        return Decision(
            subject.name, said["decided_by"], said["note"], None, [*map(subject.row, covered)]
        )


def accept(
    options: DbtOptions,
    selectors: Sequence[str],
    reason: str | None,
    check: str | None,
    dates: str | None,
    by: str | None,
    undo: bool,
    lasting: bool,
    incident: str | None,
) -> Decision:
    """Say that what fails on the assets now, or on these dates, is expected."""
    said = _said("accept", by, _text(reason, "--reason"))
    if not said["note"] and not undo:
        raise PillarsError("Say with --reason why the failure is expected.")
    if lasting and dates is not None:
        raise PillarsError(
            "--lasting accepts what fails now and from now on, so it takes no --dates."
        )
    try:
        span = None if dates is None else date_range(dates)
    except PillarsError as error:
        raise PillarsError(f"--dates: {error}") from None
    with _about(options, selectors) as subject:
        checks = None if check is None else subject.checks_named(check)
        if undo:
            return subject.undo(said, checks, span)
        own = subject.faults_to_accept()
        named = [
            fault
            for fault in own
            if checks is None or (fault.check and (fault.asset_id, fault.check.check_id) in checks)
        ]
        if incident is not None:
            named = subject.in_incident(named, incident)
        if span:
            parts = (on_dates(subject.engine, fault, span, checks is not None) for fault in named)
            named = list(filter(None, parts))
        covered = covered_by(subject.engine, named, subject.ids)
        entries = list(map(subject.copy, covered))
        if span:
            entries += (
                {
                    "asset_id": asset_id,
                    "check_id": check_id,
                    "first_date": span[0],
                    "last_date": span[1],
                }
                for asset_id, check_id in checks or dict.fromkeys(sorted(subject.ids)).items()
            )
        elif not covered:
            what = f"The check {one_line(check)} does not fail" if check else "Nothing fails"
            raise PillarsError(
                f"{what} on {subject.name} now; --dates accepts other days, also ahead."
            )
        subject.store({**said, "is_lasting": lasting}, entries, covered)
        rows = list(map(subject.row, covered))
        left, incidents = State(subject.history).engine().faults, subject.engine.incidents
        ids = {incidents.of(fault).incident_id for fault in covered}
        related = (f for f in subject.faults if f in own or incidents.of(f).incident_id in ids)
        others = [subject.row(f) for f in related if f in left.get(f.asset_id, ())]
        return Decision(subject.name, said["decided_by"], said["note"], span, rows, others)


class _Subject:
    """The assets that a decision is about, and every fault as it is now."""

    def __init__(self, history: History, selectors: Sequence[str]) -> None:
        self.history = history
        self._state = state = current_state(history)
        assets = selected(read_status(history), selectors)
        self.ids = {row["asset_id"] for row in assets}
        others = f" and {counted(len(assets) - 1, 'other asset')}" if assets[1:] else ""
        self.name = assets[0]["asset_name"] + others
        self.engine = state.engine()
        self.faults = [
            fault for _, faults in sorted(self.engine.faults.items()) for fault in faults
        ]

    def faults_to_accept(self) -> list[Fault]:
        """The assets' own, and all in an incident whose root has no fault of its own."""
        of = self.engine.incidents.of
        own = [fault for fault in self.faults if fault.asset_id in self.ids]
        rooted = {of(fault).incident_id for fault in own}
        return own + [
            fault
            for fault in self.faults
            if of(fault).root.asset_id in self.ids and of(fault).incident_id not in rooted
        ]

    def in_incident(self, faults: Sequence[Fault], id_start: str) -> list[Fault]:
        of = self.engine.incidents.of
        found = [
            fault for fault in faults if id_start and of(fault).incident_id.startswith(id_start)
        ]
        if not found:
            raise PillarsError(f"{self.name} has no open incident `{one_line(id_start)[:40]}`.")
        return found

    def copy(self, fault: Fault) -> Row:
        """The columns of pillars_stored_decisions that describe it."""
        lines = (
            f"{one.period or ''}\t{one.symptom}\t{one.partition}\t{one.sentence}"
            for one in fault.findings
        )
        return {
            "asset_id": fault.asset_id,
            "check_id": fault.check and fault.check.check_id,
            "fault_id": fault.fault_id,
            "incident_id": self.engine.incidents.of(fault).incident_id,
            "status": str(fault.status),
            "broken_since": fault.since,
            "failures": fault.failures,
            "failing_periods": "\n".join(lines) or None,
            "bad_findings": as_stored_findings(fault.findings) if fault.findings else None,
            "detail": fault.detail,
        }

    def row(self, fault: Fault) -> Row:
        check = fault.check
        return {
            **self.copy(fault),
            "root_cause_asset_id": self.engine.incidents.of(fault).root.asset_id,
            "asset_name": self.engine.evidence.lineage.assets[fault.asset_id].name,
            "pillar": str(fault.pillar),
            "check_name": check and check.name,
            "check_label": check and check.label,
            "test_name": check and check.test_name,
        }

    def store(self, said: Row, entries: Sequence[Row], covered: Sequence[Fault] = ()) -> None:
        """It counts from just after what the person could see, whenever later runs are dated."""
        began = (min(fault.since, now()) for fault in covered)
        seen = max([self.engine.memory.until, *began])
        at = {"effective_at": (said["decided_at"] if seen == ALWAYS else seen) + MOMENT}
        with self.history.exclusively():
            self.history.append(DECISIONS, [{**said, **at, **entry} for entry in entries])
        State(self.history).update()

    def checks_named(self, name: str) -> list[tuple[str, str]]:
        """Each with its asset: by its label, its name in dbt or its id, or else by its kind."""
        below = (fault.asset_id for fault in self.faults_to_accept())
        checks = read_checks(self.history, sorted({*self.ids, *below}))
        wanted = one_line(name).casefold()
        for columns in (("check_label", "check_name", "check_id"), ("test_name",)):
            found = [
                (check["asset_id"], check["check_id"])
                for check in checks
                if {wanted, f"pillars.{wanted}"} & {one_line(check[c]).casefold() for c in columns}
            ]
            if found:
                return found
        raise PillarsError(
            f"{self.name} has no check `{one_line(name)[:200]}`: `pillars status ASSET` lists an "
            "asset's checks."
        )

    def undo(
        self, said: Row, checks: Sequence[tuple[str, str]] | None, dates: Dates | None
    ) -> Decision:
        """Takes back the latest decision about the assets that has these checks and dates."""
        history = self.history
        table = history.relation(DECISIONS)
        standing = history.rows(f"""
            select * from {table}
            where kind = {history.literal(said["kind"])}
                and asset_id in ({", ".join(map(history.literal, sorted(self.ids)))})
                and decision_id not in (select decision_id from {table} where kind = 'undo')
            order by decided_at desc, first_date nulls last
        """)
        for row in standing:
            span = (row["first_date"], row["last_date"]) if row["first_date"] else None
            is_named = checks is None or (row["asset_id"], row["check_id"]) in checks
            if is_named and dates in (None, span):
                taken_back = {name: row[name] for name in ("decision_id", "asset_id")}
                # As if it had never been made, so that its incident goes on under the same id.
                if self._state.can_go_back_to(row["effective_at"]):
                    taken_back["effective_at"] = row["effective_at"]
                elif row["status"] == FaultKind.INHERITED or (
                    row["kind"] == "accept" and CHANGED_PAST in (row["bad_findings"] or "")
                ):
                    raise PillarsError(
                        f"{self.name} was accepted before the last prune or upgrade, and what it "
                        "held before that is no longer known, so this cannot be undone."
                    )
                self.store(said, [taken_back | {"kind": "undo"}])
                return Decision(self.name, row["decided_by"], row["note"], span)
        noun = "acknowledgement" if said["kind"] == "ack" else "acceptance"
        such = "such " if checks or dates else ""
        raise PillarsError(f"{self.name} has no {such}{noun} to take back.")


@contextmanager
def _about(options: DbtOptions, selectors: Sequence[str]) -> Iterator[_Subject]:
    with open_history(options) as history:
        yield _Subject(history, selectors)


def _said(kind: str, by: str | None, note: str | None) -> Row:
    try:
        person = _text(by, "--by") or getpass.getuser()
    except (KeyError, OSError):
        raise PillarsError("This system does not say who you are: pass --by.") from None
    return {
        "decision_id": uuid.uuid4().hex,
        "kind": kind,
        "decided_at": now(),
        "decided_by": person,
        "note": Scrubber().message(note),
    }


def _text(given: str | None, option: str) -> str | None:
    if len(given or "") > MAX_TEXT:
        raise PillarsError(f"{option} takes at most {MAX_TEXT:,} characters.")
    return one_line(given or "") or None
