"""Lays out `pillars status`. Users' text is stripped of control codes and never read as markup."""

import json
import os
import shutil
import sys
import textwrap
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, timezone

import typer

from pillars.dbt.artifacts.private_places import MASK
from pillars.status.answer import Answer
from pillars.status.assets import PILLAR_STATES, Row, items, shortened
from pillars.status.commands import LABELS, suggested_commands
from pillars.status.incidents import asset_ids_of
from pillars.status.overview import Overview
from pillars.text.terminal import counted, one_line
from pillars.text.words import age, at_most, minute

_STATES = PILLAR_STATES | {"contract": "data_contract_status"}
_STATE_WIDTH = 11
_LABEL_WIDTH = 16
_MOST_NAMED = 8
_MOST_INCIDENTS = 20
_MOST_LISTED = 50
_COLOURS = {
    **dict.fromkeys(["failed", "stale", "overdue", "blocked", "fail"], "red"),
    **dict.fromkeys(["skipped", "degraded", "delayed", "warning"], "yellow"),
    **dict.fromkeys(["warn", "error", "expired", "outdated"], "yellow"),
    **dict.fromkeys(["healthy", "passed", "fresh", "certified", "pass"], "green"),
}


def as_json(read: Overview) -> str:
    answers = {key: answer.as_fields() for key, answer in read.answers.items()}
    rows = [{**row, **answers.get(row["asset_id"], {})} for row in read.assets]
    return json.dumps(rows, indent=2, default=_iso)


def as_text(read: Overview) -> str:
    by_id = {row["asset_id"]: row for row in read.everything}
    sections = [_exposure(name, answer, by_id) for name, answer in read.exposure_answers.items()]
    if read.is_explained:
        sections += [_explanation(row, read, by_id) for row in read.assets]
    else:
        sections += _overview(read, by_id)
    return "\n\n".join("\n".join(section) for section in sections)


def _exposure(name: str, answer: Answer, by_id: dict[str, Row]) -> Iterable[str]:
    yield from _wrapped("", f"{name}: {answer.text}")
    for asset_id, line in answer.tables.items():
        yield from _wrapped("  - ", f"{by_id[asset_id]['asset_name']}: {line.text}")


def _overview(read: Overview, by_id: dict[str, Row]) -> list[Iterable[str]]:
    """A table of the assets, and then their incidents, which so end up next to the prompt."""
    rows, incidents = read.assets, read.incidents
    if not rows:
        return [["No assets are recorded yet. Run `dbt build`, then `pillars ingest`."]]
    contracts = Counter(row["data_contract_status"] for row in rows)
    totals = ", ".join(f"{count:,} {state}" for state, count in contracts.items())
    shown = incidents[:_MOST_INCIDENTS]
    closing = f"{counted(len(rows), 'asset')}: {totals}. {counted(len(incidents), 'open incident')}"
    if len(shown) < len(incidents):
        closing += (
            f". The worst {len(shown)} are shown. `pillars status ASSET` shows an asset's own"
        )
    mixed = [row for row in rows if row["pending_refresh"] and row["mixed_logic_since"]]
    listed = rows
    if len(rows) > _MOST_LISTED:
        wrong = [row for row in rows if row["data_contract_status"] in ("blocked", "warning")]
        listed = wrong[:_MOST_LISTED]
        closing += f". {len(rows) - len(listed):,} assets are not listed. --format csv lists all"
    if not any(row["checks_count"] for row in read.everything):
        closing += (
            ". No asset has a test, so none can be certified. `pillars suggest --write` adds "
            "tests, and `pillars run -- dbt build` runs them"
        )
    return [
        *([_table(listed)] if listed else []),
        *(_incident(incident, by_id.get(incident["root_cause_asset_id"])) for incident in shown),
        *(_wrapped("", f"{row['asset_name']}: {row['pending_refresh']}") for row in mixed),
        _wrapped("", f"{closing}."),
    ]


def _explanation(row: Row, read: Overview, by_id: dict[str, Row]) -> Iterator[str]:
    asset_id = row["asset_id"]
    incidents = [incident for incident in read.incidents if asset_id in asset_ids_of(incident)]
    said = {incident[column] for incident in incidents for column in ("detail", "next_step")}

    def once(label: str, text: str | None) -> list[str]:
        """Several columns often hold the sentence that its incident will print."""
        lines = [] if text in said else _field(label, text)
        said.add(text)
        return lines

    owner = f", owned by {row['owner']}" if row["owner"] else ""
    yield from _heading(f"{row['asset_name']} ({row['resource_type']}{owner})")
    yield from _wrapped("  ", read.answers[asset_id].text)
    yield ""
    checks = [check for check in read.checks if check["asset_id"] == asset_id]
    for pillar, column in PILLAR_STATES.items():
        yield _label(pillar.title()) + _coloured(row[column])
        if pillar == "pipeline":
            yield from once("", row["pipeline_detail"])
            if succeeded_at := row["last_successful_run_at"]:
                yield from _field("", f"It last succeeded on {minute(succeeded_at)}.")
        for check in sorted(checks, key=lambda check: check["status"] == "pass"):
            yield from _check(check) if check["pillar"] == pillar else ()
    yield _label("Contract") + _coloured(row["data_contract_status"])
    yield from once("", row["uncertified_reason"])
    yield from once("To certify", row["certify_step"])
    yield from once("Next step", row["next_step"])
    yield from _field("Old rows", row["pending_refresh"])
    yield from _field("Upstream", row["upstream_incidents"])
    yield from _field("Wrong setting", row["config_error"])
    if row["root_cause_asset_id"] not in (None, asset_id):
        yield from _field("Root cause", " -> ".join(_chain(row, by_id)))
    if row["root_cause_asset_id"] != asset_id:
        yield from _mute(row)
    for incident in incidents:
        yield ""
        yield from _incident(incident, by_id.get(incident["root_cause_asset_id"]))
        # Not wrapped, so that they can be copied.
        for key, command in suggested_commands(incident).items():
            yield _label(LABELS[key]) + one_line(command)


def crash_notice(crash: Row) -> str:
    code = crash["exit_code"]  # not known of a dbt that an orchestrator ran
    facts = [
        f"dbt {crash['command'] or 'itself'} crashed at {minute(crash['finished_at'])}",
        f"with exit code {code}, and left no results." if code else "and left no results.",
        shortened(crash["message"] or "", 400),
        crash["run_url"] or "",
    ]
    return "\n".join(_wrapped("", " ".join(facts)))


def _table(rows: Sequence[Row]) -> Iterator[str]:
    names = [one_line(row["asset_name"]) + " (muted)" * row["is_muted"] for row in rows]
    room = _width() - len(_STATES) * _STATE_WIDTH
    width = max(min(max(map(len, names)), room), len("ASSET")) + 2
    titles = "".join(f"{title.upper():{_STATE_WIDTH}}" for title in _STATES)
    yield _styled(f"{'ASSET':{width}}{titles}".rstrip(), bold=True)
    for name, row in zip(names, rows, strict=True):
        if len(name) > width - 2:
            yield name
            name = ""
        states = [row[column] for column in _STATES.values()]
        cells = "".join(_coloured(state) + " " * (_STATE_WIDTH - len(state)) for state in states)
        yield f"{name:{width}}{cells}".rstrip()


def _incident(incident: Row, root: Row | None) -> Iterator[str]:
    name, since = incident["root_cause_asset_name"], minute(incident["opened_at"])
    yield from _heading(f"{name}: {incident['pillar']} incident since {since}")
    yield from _field("Problem", incident["detail"])
    if MASK in (incident["detail"] or ""):
        yield from _field("", f"{MASK} hides a value that may be private. The run's log has it.")
    affected = (incident["affected_assets"] or "").split(", ")
    yield from _field("Affects", at_most(affected, _MOST_NAMED))
    yield from _field("Exposures", incident["affected_exposures"])
    yield from _field("Owner", incident["owner"])
    if at := incident["acknowledged_at"]:
        note = f": {incident['acknowledged_note']}" if incident["acknowledged_note"] else ""
        yield from _field("Acknowledged", f"by {incident['acknowledged_by']}, {minute(at)}{note}")
    yield from _mute(root)
    yield from _field("Next step", incident["next_step"])
    if incident["run_url"]:
        yield _label("Run") + one_line(incident["run_url"])


def _mute(row: Row | None) -> Iterator[str]:
    if row and row["is_muted"]:
        reason = f": {row['mute_reason']}" if row["mute_reason"] else ""
        yield from _field("Muted", f"until {minute(row['muted_until'])}{reason}")


def _check(check: Row) -> Iterator[str]:
    indent = _label("")
    name = one_line(check["check_label"] or check["check_name"])
    ran = "" if check["age_minutes"] is None else f", {age(check['age_minutes'])} ago"
    yield f"{indent}{_coloured(check['status'])}: {name}{ran}"
    # Freshness says how old the table is, and whether rows from the future were left out.
    if check["status"] not in ("pass", "skipped", "unknown", "outdated") or check["expected_by"]:
        for sentence in items(check["detail"]):
            yield from _wrapped(f"{indent}  ", sentence)
    if periods := check["unrepaired_periods"]:
        yield from _wrapped(f"{indent}  ", f"These periods were never repaired: {periods}.")


def _chain(row: Row, by_id: dict[str, Row]) -> list[str]:
    """Names from the root cause down to the asset, by the shortest way through the DAG."""
    paths, seen = deque([[row["asset_id"]]]), set()
    while paths:
        path = paths.popleft()
        if path[0] == row["root_cause_asset_id"]:
            return [by_id[asset_id]["asset_name"] for asset_id in path]
        for parent in items(by_id[path[0]]["parent_ids"]):
            if parent in by_id and parent not in seen:
                seen.add(parent)
                paths.append([parent, *path])
    return [row["root_cause_asset_name"], row["asset_name"]]


def _heading(text: str) -> Iterator[str]:
    return (_styled(line, bold=True) for line in _wrapped("", text))


def _field(label: str, text: str | None) -> list[str]:
    return _wrapped(_label(label), text) if text else []


def _label(label: str) -> str:
    return f"  {label}".ljust(_LABEL_WIDTH)


def _wrapped(opening: str, text: str) -> list[str]:
    return textwrap.wrap(
        one_line(text),
        _width(),
        initial_indent=opening,
        subsequent_indent=" " * len(opening),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _width() -> int:
    """A pipe gets whole lines, for grep."""
    return max(shutil.get_terminal_size((sys.maxsize, 0)).columns, 60)


def _coloured(state: str) -> str:
    return _styled(state, colour=_COLOURS.get(state))


def _styled(text: str, colour: str | None = None, bold: bool | None = None) -> str:
    """typer leaves the codes out unless it writes to a terminal."""
    return text if os.environ.get("NO_COLOR") else typer.style(text, fg=colour, bold=bold)


def _iso(time: date) -> str:
    return (time.replace(tzinfo=timezone.utc) if isinstance(time, datetime) else time).isoformat()
