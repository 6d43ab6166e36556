"""Replays proposals over their tables' recent past, and loosens or drops the noisy ones."""

import json
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from pillars.dbt.artifacts.error_sentences import cause_in
from pillars.dbt.artifacts.secrets import Scrubber
from pillars.suggest.proposals import (
    FRESHNESS,
    LATE_ARRIVALS,
    OF_PERIODS,
    TABLE_ANOMALIES,
    Plan,
    Proposal,
)
from pillars.suggest.tables import FIRST_ROWS
from pillars.suggest.trial_project import Trial, TrialProject, without_trial_names
from pillars.text.progress import OnStep
from pillars.text.terminal import counted

Finding = dict[str, Any]

_WINDOWS = {"day": "28 days", "week": "12 weeks", "month": "6 months"}
# A table may have had real incidents. More than two, or failing for long, is noise.
_MOST_INCIDENTS = 2
_MOST_FAILING_SHARE = 0.25
_FINDINGS_MARKER = "-- pillars-findings: "


def replay(plans: Sequence[Plan], project: TrialProject, progress: OnStep) -> None:
    """Each round is one dbt invocation, and the next has only what that one changed."""
    while pending := [(plan, each) for plan in plans for each in plan.kept if not each.replay]:
        results = project.run([_trial(*pair) for pair in pending], progress)
        for (plan, proposal), result in zip(pending, results, strict=True):
            _judge(plan, proposal, result)
            if proposal.left_out and proposal.replaces:
                # A watcher of all columns takes the place of one that had only some.
                narrow = [each for each in plan.proposals if "columns" in each.arguments]
                plan.proposals = [each for each in plan.proposals if each not in narrow]
                plan.proposals += proposal.replaces
                plan.notes.clear()


def _trial(plan: Plan, proposal: Proposal) -> Trial:
    arguments = dict(proposal.definition()[proposal.test].get("arguments", {}))
    if period := _period(proposal):
        arguments["window"] = _WINDOWS[period]
    # dbt ends a subquery with `where`, so this is the way to stop a test after so many rows.
    where = f"true limit {FIRST_ROWS}" if _is_cut(plan, proposal) else None
    return Trial(plan, proposal.test, arguments, where, proposal.other)


def _period(proposal: Proposal) -> str:
    has_time = proposal.test == LATE_ARRIVALS or "timestamp_column" in proposal.arguments
    is_by_period = proposal.test in OF_PERIODS and has_time
    return str(proposal.arguments.get("period", "day")) if is_by_period else ""


def _is_cut(plan: Plan, proposal: Proposal) -> bool:
    reads_all = proposal.column or (proposal.test == TABLE_ANOMALIES and not _period(proposal))
    return bool(reads_all) and not plan.is_whole_table


def _judge(plan: Plan, proposal: Proposal, result: Any) -> None:
    """Gives the proposal its `replay`, or leaves it out, or loosens it for another round."""
    proposal.seconds = result.execution_time
    findings = _findings(result)
    failing = [finding for finding in findings if finding["status"] in ("fail", "warn")]
    proposal.alarms = [without_trial_names(finding["detail"]) for finding in failing]
    rows = f" on the first {FIRST_ROWS:,} rows" if _is_cut(plan, proposal) else ""
    if result.status in ("error", "skipped"):
        proposal.left_out = f"it could not run: {cause_in(Scrubber().message(result.message))}"
    elif _period(proposal):
        _judge_periods(plan, proposal, findings, {each["period_start"] for each in failing})
    elif proposal.column and result.failures:
        what = "repeated value" if proposal.test == "unique" else "null"
        proposal.left_out = f"it fails now, with {counted(result.failures, what)}{rows}"
    elif failing and proposal.test == FRESHNESS:
        proposal.replay = "it warns now"
    elif failing:
        proposal.left_out = f"it fails now: {proposal.alarms[0]}"
    elif any(finding["status"] == "learning" for finding in findings):
        proposal.replay = f"runs{rows}, and learns from the first builds"
    else:
        proposal.replay = f"passes{rows}"


def _judge_periods(plan: Plan, proposal: Proposal, findings: list[Finding], bad: set[Any]) -> None:
    period = _period(proposal)
    periods = sorted({finding["period_start"] for finding in findings if finding["period_start"]})
    incidents = sum(is_bad for is_bad, _ in groupby(start in bad for start in periods))
    is_rare = len(bad) <= max(1, _MOST_FAILING_SHARE * len(periods))
    alarms = f"{len(bad)} of the last {counted(len(periods), period)}"
    noise = "it fails now" if None in bad else f"it alarmed on {alarms}"
    if None not in bad and incidents <= _MOST_INCIDENTS and is_rare:
        proposal.replay = f"alarms on {alarms}" + ", and it warns now" * bool(bad & {*periods[-1:]})
    elif proposal.test == TABLE_ANOMALIES and "sensitivity" not in proposal.arguments:
        proposal.arguments["sensitivity"] = "low"
        proposal.changes = [f"sensitivity lowered, as {noise}"]
    elif proposal.test == TABLE_ANOMALIES and not plan.asset.has_default_timestamp:
        proposal.arguments = {k: v for k, v in proposal.arguments.items() if k == "columns"}
        proposal.reason = "compared from run to run"
        proposal.changes = [f"not judged by {period}, as {noise}"]
    else:
        proposal.left_out = f"{noise} ({proposal.alarms[0]})"


def _findings(result: Any) -> list[Finding]:
    line = (result.node.compiled_code or "").lstrip().partition("\n")[0]
    if not line.startswith(_FINDINGS_MARKER):
        return []
    findings = json.loads(line.removeprefix(_FINDINGS_MARKER))["findings"]
    return [finding for finding in findings if finding["in_window"]]
