"""What an acceptance covers, and for how long."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from pillars.state.events import Verdict
from pillars.state.model import (
    ALWAYS,
    ROW_COUNTS,
    TOO_FEW_ROWS,
    Acceptance,
    Finding,
    Grade,
    Scope,
    Status,
    has_doubled,
)
from pillars.state.settings import Settings

# A lasting change that no check has seen for this long has been learned, or is over.
_LASTS_UNSEEN = timedelta(days=7)


def is_about_volume(finding: Finding) -> bool:
    """Whether a quiet or a busy day could explain it."""
    is_amount = finding.symptom in ROW_COUNTS or finding.symptom.startswith("sum:")
    is_plausible = finding.grade is Grade.UNUSUAL or finding.symptom == TOO_FEW_ROWS
    return is_amount and is_plausible and finding.scope is Scope.TABLE


def covers_finding(
    acceptance: Acceptance, check_id: str | None, finding: Finding, settings: Settings
) -> bool:
    """A finding counts again at twice the size. Dates cover only how much data there is."""
    if acceptance.first_date and acceptance.last_date:
        day = finding.period and settings.local(finding.period).date()
        is_named = acceptance.check_id in (None, check_id)
        is_amount = check_id is None or is_about_volume(finding)  # a failed batch has no check
        return bool(is_named and is_amount and day) and (
            acceptance.first_date <= day <= acceptance.last_date  # type: ignore[operator]
        )
    return acceptance.check_id == check_id and any(
        (known.period, known.symptom, known.partition)
        == (finding.period, finding.symptom, finding.partition)
        and known.metric in ("", finding.metric)
        and not has_doubled(finding.size, known.size)
        and (finding.period is not None or not known.metric or is_no_worse(finding, [known]))
        for known in acceptance.findings
    )


def covers_failure(
    acceptance: Acceptance, check_id: str, status: Status, failures: int | None
) -> bool:
    """A check without findings counts again with more rows, or when it turns into an error."""
    if acceptance.findings or (acceptance.check_id, acceptance.status) != (check_id, status):
        return False
    if failures is None or acceptance.failures is None:
        return True
    if acceptance.is_lasting:
        return not has_doubled(failures, acceptance.failures)
    return failures <= acceptance.failures


def covers_run(acceptance: Acceptance, status: Status, detail: str) -> bool:
    """A run counts again when it fails in another way."""
    is_alike = acceptance.status is status and acceptance.detail in (None, detail)
    return is_alike and acceptance.check_id is None


def lasts_to(acceptance: Acceptance, finding: Finding) -> bool:
    """Whether a finding is a lasting change that was accepted, seen again."""
    if not acceptance.is_lasting or not is_no_worse(finding, acceptance.findings):
        return False
    periods = [known.period for known in acceptance.findings if known.period]
    if not finding.period or not periods:
        return not finding.period and not periods
    seen: datetime = acceptance.last_seen or max(periods)
    is_next = finding.follows == seen  # as the next month is
    return min(periods) <= finding.period and (is_next or finding.period <= seen + _LASTS_UNSEEN)


def is_no_worse(finding: Finding, accepted: Iterable[Finding]) -> bool:
    return all(
        any(kind in known.kinds and not has_doubled(finding.size, known.size) for known in accepted)
        for kind in finding.kinds
    )


def outlasts_a_success(acceptance: Acceptance, is_odd: bool) -> bool:
    """A failed or odd run is accepted only until one goes well."""
    if acceptance.check_id or acceptance.first_date or acceptance.findings:
        return True
    return acceptance.status is Status.INHERITED or (
        is_odd and acceptance.status is Status.DEGRADED
    )


def outlasts_a_pass(acceptance: Acceptance, verdict: Verdict) -> bool:
    """What is about no period is accepted only until its check passes."""
    if acceptance.check_id != verdict.check_id or acceptance.first_date:
        return True
    first = verdict.charted_from or ALWAYS
    return any(finding.period and finding.period >= first for finding in acceptance.findings)
