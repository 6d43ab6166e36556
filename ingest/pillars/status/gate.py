"""Whether the selected assets may be relied on, and why not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from pillars.dbt.options import DbtOptions
from pillars.dbt.package import call_macro
from pillars.errors import PillarsError
from pillars.history import open_state
from pillars.status.assets import PILLAR_STATES, Row, items, select
from pillars.status.reading import read_crash, read_status, read_unplaced_failures, warn_if_replayed
from pillars.text.words import minute

NO_STATE = "no recorded state"


@dataclass(frozen=True)
class Objection:
    name: str
    states: list[str]
    facts: dict[str, str]  # by label


@dataclass(frozen=True)
class Verdict:
    checked: int
    unknown: int  # let through with nothing known about them
    failures: list[Objection]
    muted: list[Objection]
    as_of: datetime | None = None  # set when the views replay an earlier time
    crash: Row | None = None  # of dbt, since its last results

    @property
    def passed(self) -> bool:
        return not self.failures

    def __bool__(self) -> bool:
        return self.passed


def check_gate(
    options: DbtOptions, selectors: Sequence[str] = (), fail_on: str | Sequence[str] = ()
) -> Verdict:
    states = parse_states([fail_on] if isinstance(fail_on, str) else fail_on)
    with open_state(options) as history:
        status = read_status(history)
        crash = read_crash(history)
        unplaced = read_unplaced_failures(history)
    warn_if_replayed(status)
    verdict = judge(status, selectors, states)
    why = "This test failed, and no manifest says which table it is about: ingest manifest.json."
    failures = [
        *verdict.failures,
        *(Objection(name, [NO_STATE], {"why": why}) for name in unplaced),
    ]
    return replace(verdict, failures=failures, crash=crash)


def parse_states(given: Sequence[str]) -> list[str]:
    known = call_macro("history/rules.sql", "_gate_states")
    states = [word.strip().lower() for words in given for word in words.split(",")]
    for state in states:
        if state not in known["all"]:
            raise PillarsError(f"--fail-on takes {', '.join(known['all'])}; not `{state}`.")
    return list(dict.fromkeys(states or known["default"]))


def judge(status: Sequence[Row], selectors: Sequence[str], fail_on: Sequence[str]) -> Verdict:
    selections = {selector: select(status, selector) for selector in selectors}
    failures = []
    demanded: set[str] = set()  # assets that may not be unknown
    for selector, rows in (selections or {"the project": list(status)}).items():
        if not rows:
            why = "History has no such asset: check the name, and that a run has been ingested."
            failures.append(Objection(selector, [NO_STATE], {"why": why}))
        # What is known of an asset's relatives says nothing of the asset.
        named = select(status, selector.strip("+")) if "+" in selector else rows
        if all(map(_has_no_state, named)):
            demanded |= {row["asset_id"] for row in named}

    chosen = {row["asset_id"] for rows in selections.values() for row in rows}
    assets = [row for row in status if not selectors or row["asset_id"] in chosen]
    muted = []
    unknown = 0
    # Where trouble started comes before what it affected.
    for row in sorted(assets, key=lambda r: r["root_cause_asset_id"] not in (None, r["asset_id"])):
        states = [state for state in fail_on if state in items(row["gate_states"])]
        if _has_no_state(row) and row["asset_id"] in demanded:
            states.append(NO_STATE)
        if states and row["is_muted"]:
            muted.append(Objection(row["asset_name"], states, dict(_mute(row))))
        elif states:
            failures.append(Objection(row["asset_name"], states, dict(_facts(row))))
        else:
            unknown += _has_no_state(row)
    return Verdict(len(assets), unknown, failures, muted, status[0]["as_of"] if status else None)


def _has_no_state(row: Row) -> bool:
    return not _is_ephemeral(row) and all(row[c] == "unknown" for c in PILLAR_STATES.values())


def _is_ephemeral(row: Row) -> bool:
    return bool(row["materialized"] == "ephemeral")


def _facts(row: Row) -> Iterator[tuple[str, str]]:
    broken = [p for p in PILLAR_STATES if row[f"{p}_broken_since"] and row[f"{p}_detail"]]
    yield from ((pillar, row[f"{pillar}_detail"]) for pillar in broken)
    if not broken:
        yield "why", row["summary"] or row["uncertified_reason"] or "No check has passed."
        if row["upstream_incidents"]:
            yield "upstream", row["upstream_incidents"]
    if row["root_cause_asset_id"] not in (None, row["asset_id"]):
        yield "root cause", row["root_cause_asset_name"] or row["root_cause_asset_id"]
        return
    if row["broken_since"]:
        yield "since", minute(row["broken_since"])
    if owner := row["incident_owner"] or row["owner"]:
        yield "owner", owner
    if step := row["next_step"] or (None if broken else row["certify_step"]):
        yield "next step", step


def _mute(row: Row) -> Iterator[tuple[str, str]]:
    if row["muted_until"]:
        yield "until", minute(row["muted_until"])
    if row["mute_reason"]:
        yield "reason", row["mute_reason"]
