"""Replays proposals over their tables' recent past, and loosens or drops the noisy ones."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import count, groupby
from typing import Any

from pillars.suggest.proposals import (
    FRESHNESS,
    LATE_ARRIVALS,
    OF_PERIODS,
    RECONCILES,
    TABLE_ANOMALIES,
    Plan,
    Proposal,
)
from pillars.suggest.tables import FIRST_ROWS
from pillars.suggest.trial_project import Trial, TrialProject, without_trial_names
from pillars.text.progress import OnStep
from pillars.text.terminal import counted, one_line

Finding = dict[str, Any]

_WINDOWS = {"hour": "7 days", "day": "28 days", "week": "12 weeks", "month": "6 months"}
# A table may have had real incidents. More than two, or failing for long, is noise.
_MOST_INCIDENTS = 2
_MOST_FAILING_SHARE = 0.25
_MOST_EXCLUDED_COLUMNS = 3
_LEAST_MATCHES = 4
_HEADING = re.compile(r"\s*(\w+ Error( in test .*)?)?\s*")
_FINDINGS_MARKER = "-- pillars-findings: "


def replay(plans: Sequence[Plan], project: TrialProject, progress: OnStep) -> None:
    """Each round is one dbt invocation, and the next has only what that one loosened."""
    pending = [(plan, proposal) for plan in plans for proposal in plan.kept]
    stage = "Replaying checks"
    while pending:
        trials = {proposal: _trials(plan, proposal) for plan, proposal in pending}
        everything = [trial for listed in trials.values() for trial in listed]
        progress(stage, 0, len(everything))
        project.run(everything, partial(_advance, progress, stage, count(1), len(everything)))
        pending = [
            (plan, proposal)
            for plan, proposal in pending
            if _judge(plan, proposal, trials[proposal])
        ]
        stage = "Replaying loosened checks"


def _advance(progress: OnStep, stage: str, counter: "count[int]", total: int) -> None:
    progress(stage, next(counter), total)


def _trials(plan: Plan, proposal: Proposal) -> list[Trial]:
    arguments = dict(proposal.definition()[proposal.test].get("arguments", {}))
    trial = partial(Trial, plan.asset, proposal.test, other=proposal.other)
    if proposal.test == FRESHNESS:
        earlier = [arguments | {"as_of": f"{at:%Y-%m-%d %H:%M:%S}"} for at in proposal.moments]
        return [trial(each) for each in (arguments, *earlier)]
    if _period(proposal):
        return [trial(arguments | {"window": _WINDOWS[_period(proposal)]})]
    # dbt ends a subquery with `where`, so this is the way to stop a test after so many rows.
    return [trial(arguments, f"true limit {FIRST_ROWS}" if _is_cut(plan, proposal) else None)]


def _period(proposal: Proposal) -> str:
    has_time = proposal.test == LATE_ARRIVALS or "timestamp_column" in proposal.arguments
    if proposal.test not in OF_PERIODS or not has_time:
        return ""
    return str(proposal.arguments.get("period", "day"))


def _is_cut(plan: Plan, proposal: Proposal) -> bool:
    return not plan.is_whole_table and bool(proposal.column or proposal.test == TABLE_ANOMALIES)


def _judge(plan: Plan, proposal: Proposal, trials: Sequence[Trial]) -> bool:
    """Records what the replay showed. True if the proposal was loosened, and needs another."""
    results = [trial.result for trial in trials]
    proposal.seconds, proposal.whole_seconds = trials[0].seconds, results[0].execution_time
    if errors := [result for result in results if result.status in ("error", "skipped")]:
        # dbt's headings name the trial and the kind of error, and the next line gives the cause.
        lines = str(errors[0].message).strip().split("\n")
        cause = next((line for line in lines if not _HEADING.fullmatch(line)), lines[0])
        proposal.left_out = f"it could not run: {one_line(cause)[:300]}"
        return False
    findings = [finding for result in results for finding in _findings(result)]
    failing = [finding for finding in findings if finding["status"] in ("fail", "warn")]
    for finding in failing:
        finding["detail"] = without_trial_names(finding["detail"])
    proposal.alarms = [finding["detail"] for finding in failing]
    if period := _period(proposal):
        return _judge_periods(plan, proposal, period, findings, failing)

    rows = f" on the first {FIRST_ROWS:,} rows" if _is_cut(plan, proposal) else ""
    if proposal.test == FRESHNESS:
        proposal.replay = f"{counted(len(failing), 'alarm')} at its stalest moments"
        # To a replay, the rows that came later are in the future, which is no news.
        proposal.alarms = [alarm.partition(". Not counted")[0] for alarm in proposal.alarms]
        if results[0].failures:
            proposal.replay += ", and it warns now"
    elif proposal.column and (failures := results[0].failures):
        what = "repeated value" if proposal.test == "unique" else "null"
        proposal.left_out = f"it fails now, with {counted(failures, what)}{rows}"
    elif failing:
        proposal.left_out = f"it fails now: {failing[0]['detail']}"
    elif any(finding["status"] == "learning" for finding in findings):
        proposal.replay = f"runs{rows}, and learns from the first builds"
    else:
        proposal.replay = f"passes{rows}"
    return False


def _judge_periods(
    plan: Plan, proposal: Proposal, period: str, findings: list[Finding], failing: list[Finding]
) -> bool:
    periods = sorted({finding["period_start"] for finding in findings if finding["period_start"]})
    bad = {finding["period_start"] for finding in failing}
    if None in bad:
        return _give_up(plan, proposal, f"it fails now ({failing[0]['detail']})")
    proposal.replay = f"alarms on {len(bad)} of the last {counted(len(periods), period)}"
    incidents = sum(is_bad for is_bad, _ in groupby(start in bad for start in periods))
    if incidents <= _MOST_INCIDENTS and len(bad) <= max(1, _MOST_FAILING_SHARE * len(periods)):
        if periods and periods[-1] in bad:
            proposal.replay += ", and it warns now"
        if proposal.test == RECONCILES:
            _fix_what_matched(proposal, findings)
        return False

    noise = f"it alarmed on {len(bad)} of {counted(len(periods), period)}"
    if proposal.test != TABLE_ANOMALIES:
        return _give_up(plan, proposal, f"{noise} ({failing[0]['detail']})")
    arguments = proposal.arguments
    restless = _restless_columns(plan, failing)
    if period == "hour":
        del arguments["period"], arguments["due_after"]
        change = "judged by day"
    elif restless and "exclude_columns" not in arguments:
        arguments["exclude_columns"] = restless
        change = f"{', '.join(restless)} excluded"
    elif "sensitivity" not in arguments:
        arguments["sensitivity"] = "low"
        change = "sensitivity lowered"
    else:
        return _give_up(plan, proposal, noise)
    proposal.changes.append(f"{change}, as {noise}")
    return True


def _fix_what_matched(proposal: Proposal, findings: Sequence[Finding]) -> None:
    """A learned ratio would follow a rebuild that changes every period alike. Alarms apart, a
    fixed one gives the replay's verdicts, so there is no need for another."""
    quiet = [each for each in findings if each["status"] != "fail" and each["observed"]]
    sums = [each for each in quiet if each["metric"] != "row_count"]
    for argument, what, judged in (("ratio", "they", quiet), ("sum_ratio", "their sums", sums)):
        is_match = all(abs((each["ratio"] or 0) - 1) < 0.005 for each in judged)
        if is_match and len(judged) >= _LEAST_MATCHES:
            proposal.arguments[argument] = 1
            proposal.reason += f"; {what} match"
            return


def _give_up(plan: Plan, proposal: Proposal, reason: str) -> bool:
    """A table whose periods cannot be judged can still be compared from run to run."""
    if proposal.test != TABLE_ANOMALIES or plan.asset.has_default_timestamp:
        proposal.left_out = reason
        return False
    proposal.changes = [f"not judged by {_period(proposal)}, as {reason}"]
    proposal.reason = "compared from run to run"
    proposal.arguments = {
        name: value for name, value in proposal.arguments.items() if name == "show_values"
    }
    return True


def _restless_columns(plan: Plan, failing: Sequence[Finding]) -> list[str]:
    """The few columns that alarmed again and again."""
    # A column's metric reads `null_pct(postcode)`.
    alarms = {(each["metric"].partition("(")[2][:-1], each["period_start"]) for each in failing}
    periods = Counter(column for column, _ in alarms)
    names = [name for name in plan.column_names if periods[name] > 1]
    return names if len(names) <= _MOST_EXCLUDED_COLUMNS else []


def _findings(result: Any) -> list[Finding]:
    line = (result.node.compiled_code or "").lstrip().partition("\n")[0]
    if not line.startswith(_FINDINGS_MARKER):
        return []
    findings = json.loads(line.removeprefix(_FINDINGS_MARKER))["findings"]
    return [finding for finding in findings if finding["in_window"]]
