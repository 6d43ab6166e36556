"""The sentences that say what is wrong."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from pillars.dbt.artifacts.error_sentences import cause_in, place_in
from pillars.state.model import DBT, Asset, Change, Fault, FaultKind, Finding, Status
from pillars.text.terminal import counted
from pillars.text.words import minute

_RUN_HEADLINES = {
    Status.FAILED: "failed",
    Status.SKIPPED: "was skipped",
    Status.OVERDUE: "is overdue",
    Status.DEGRADED: "is degraded",
}
# What one failing row of dbt's own tests is.
_TEST_HEADLINES = {
    "unique": ("duplicated value", "in"),
    "not_null": ("null", "in"),
    "accepted_values": ("unexpected value", "in"),
    "relationships": ("row", "with no match for"),
}


def periods(times: Iterable[datetime | str]) -> str | None:
    return ", ".join(str(time).removesuffix(" 00:00:00") for time in sorted(set(times))) or None


def first_of(sentences: str, count: int | None) -> str:
    more = f" (and {count - 1} more)" if count and count > 1 else ""
    return sentences.partition("\n")[0] + more


def summary(fault: Fault, others: Sequence[Fault]) -> str:
    """Its sentence, which also stands for the same check's like findings in other periods."""
    if not (fault.check and fault.findings):
        return fault.detail
    alike = (
        one
        for one in others
        if (one.asset_id, one.check, one.symptom) == (fault.asset_id, fault.check, fault.symptom)
    )
    return first_of(fault.findings[0].sentence, sum(len(one.findings) for one in alike))


def headline(fault: Fault, name: str, found: str) -> str:
    """What was found, for a title."""
    check = fault.check
    if fault.kind is FaultKind.INHERITED:
        return found.rstrip(".")
    if fault.asset_id.startswith(f"{DBT}."):
        return "dbt ended without results"
    if not check:
        return f"{name} {_RUN_HEADLINES[fault.status]}"
    if fault.kind is FaultKind.UNCHECKED:
        return f"{name} could not be checked ({check.label})"
    if fault.kind is FaultKind.AGE:
        return f"{name} is {fault.state}" if fault.state != "unknown" else f"{name} may be stale"
    if fault.findings or (check.is_pillars_check and not found.startswith(check.label)):
        found = re.split(r"; | \(and \d+ more", found)[0].rstrip(".")
        return found if name.rpartition(".")[2] in found else f"{name}: {found}"
    if check.test_name in _TEST_HEADLINES and check.column_name:
        noun, rest = _TEST_HEADLINES[check.test_name]
        number = counted(fault.failures, noun) if fault.failures else f"{noun}s"
        return f"{name} has {number} {rest} {check.column_name}"
    rows = f" in {counted(fault.failures, 'row')}" if fault.failures else ""
    return f"{name} fails {check.label}{rows}"


def with_error(opening: str, message: str | None) -> str:
    error = cause_in(message)
    return f"{opening}: {error}" if error else f"{opening}."


def failing_rows(label: str, failures: int | None) -> str:
    if failures is None:
        return f"{label} failed."
    return f"{label} found {counted(failures, 'failing row')}."


def failed_batches(batches: Sequence[Finding]) -> str:
    first, last = (periods(filter(None, [batches[place].period])) for place in (0, -1))
    if len(batches) == 1:
        return f"The batch of {first} failed and has not been built since."
    return f"{len(batches)} batches from {first} to {last} failed and have not been built since."


def overdue(last_success: datetime | None, due: datetime, is_declared: bool) -> str:
    why = "run_every asked for one by" if is_declared else "going by earlier runs, one was due by"
    return f"No successful run since {last_success:%Y-%m-%d %H:%M}; {why} {minute(due)}."


def slow_run(took: float, comparison: str, limit: float) -> str:
    return f"The run took {_duration(took)}; {comparison} {_duration(limit)}."


def still_running(limit: float) -> str:
    return f"The run in progress has taken more than {_duration(limit)}."


def skipped(reason: str | None) -> str:
    return f"The last run was {cause_in(reason) or 'skipped.'}"


def unknown_run(status: str | None) -> str:
    if status == "overwritten":
        return "History has no result of its last build, which may have failed."
    return f"The last run has an unknown status{f': {status}' if status else ''}."


def crashed(command: str | None, message: str | None) -> str:
    cause = ": ".join(filter(None, [place_in(message), cause_in(message)]))
    return f"dbt {command} ended without results. {cause}".strip()


def code_changed(change: Change, asset_id: str) -> str:
    """As it is told of this asset, whose own code or whose input's has changed."""
    what, where = _what_changed(change, asset_id)
    if change.is_by_refresh:
        return f"{what} changed earlier{where}, and this full refresh applied that to its old rows."
    return f"{what} changed in the run that broke it{where}."


def pending_refresh(change: Change, asset: Asset) -> str:
    what, where = _what_changed(change, asset.node_id)
    return (
        f"{what} changed on {change.made_at:%Y-%m-%d}{where}. Its older rows follow the old code "
        f"until you run dbt build --select {asset.name}+ --full-refresh"
    )


def _what_changed(change: Change, asset_id: str) -> tuple[str, str]:
    whose = "Its" if change.asset_id == asset_id else f"{change.asset_id.split('.', 2)[-1]}'s"
    commit = change.commit and change.commit.replace(change.commit[:40], change.commit[:7])
    return f"{whose} {' and '.join(change.parts[:3])}", f" (commit {commit})" * bool(commit)


def in_a_row(*texts: str | None) -> str | None:
    """Each but the last ends with a full stop."""
    parts = [text for text in texts if text]
    return " ".join([*(f"{part.rstrip('.')}." for part in parts[:-1]), *parts[-1:]]) or None


def _duration(seconds: float) -> str:
    size, unit = (1, "s") if seconds < 120 else (60, "min") if seconds < 10800 else (3600, "h")
    return f"{seconds / size:.0f} {unit}"
