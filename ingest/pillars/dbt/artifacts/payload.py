"""Reads the findings that a Pillars check leaves in the first line of its compiled SQL."""

import json
import re
from dataclasses import dataclass
from typing import Any

from pillars.dbt.artifacts.bad_findings import for_state
from pillars.dbt.artifacts.new_normal import is_new_normal
from pillars.dbt.artifacts.secrets import Scrubber
from pillars.dbt.artifacts.symptoms import (
    FAILING,
    broadest_first,
    describe_failures,
    grade_of,
    sees_of,
    symptom_of,
)
from pillars.dbt.artifacts.values import (
    Row,
    count,
    identifier,
    lines,
    listed,
    mapping,
    moment,
    number,
    strings,
    text,
    word,
)
from pillars.errors import PillarsError

VERSION = 1
_FIRST_LINE = re.compile(r"\s*-- pillars-findings: ([^\n]*)")
_STATUSES = ("fail", "warn", "learning", "pass")
_NUMBERS = ("observed", "expected", "lower_bound", "upper_bound", "size", "ratio", "usual_ratio")
_SENTENCES = 5
_MAX_BASELINE = 10_000_000
_ONLY_FOR_STATE = {"grade", "scope", "subject", "size", "ratio", "usual_ratio"}
# Their failures have a symptom also when no period can be named, as in a table without rows.
_PERIOD_CHECKS = (
    "gaps",
    "late_arrivals",
    "volume_anomalies",
    "metric_anomalies",
    "distribution_shift",
    "table_anomalies",
    "reconciles",
)


class UnreadablePayloadError(PillarsError):
    """Damaged findings. dbt's own verdict on the test still stands."""


@dataclass
class Payload:
    test_name: str
    totals: dict[str, int]
    facts: Row  # columns of the check's result
    findings: list[Row]  # those about a period, as rows of pillars_stored_findings
    # Every failing finding is listed, but some passing ones were left out for size.
    omits_only_passes: bool
    failures: Row  # the columns of a result that dbt did not pass
    failing: list[Row]  # the findings that fail, the leading one first
    bad_earlier: list[Row]  # those of periods before the window, the latest first
    cost: Row  # of the check's own queries, under the keys of dbt's adapter_response

    @property
    def outcome(self) -> str:
        for status in ("fail", "warn", "pass", "learning"):
            if self.totals[status]:
                return status
        return "pass"


def read_payload(
    compiled_code: object, scrub: Scrubber, column_name: str | None = None
) -> Payload | None:
    match = _FIRST_LINE.match(compiled_code) if isinstance(compiled_code, str) else None
    if not match:
        return None
    document = _decoded(match[1])
    totals = {status: count(mapping(document["totals"]).get(status)) or 0 for status in _STATUSES}
    entries = [entry for entry in listed(document.get("findings")) if isinstance(entry, dict)]
    findings = [_finding(entry, scrub, column_name) for entry in entries]
    judged = [finding for finding in findings if finding["in_window"]]
    failing = [finding for finding in judged if finding["status"] in FAILING]
    check = word(document.get("check"))
    checked_at = moment(document.get("checked_at"))
    of_periods = [finding for finding in findings if finding["period_start"]]
    has_symptoms = check in _PERIOD_CHECKS or bool(of_periods)
    if has_symptoms and not any("priority" in entry for entry in entries):  # its own ranking
        failing = broadest_first(failing)
    failing_total = totals["fail"] + totals["warn"]
    earlier = broadest_first(
        [row for row in of_periods if row["status"] in FAILING and not row["in_window"]]
    )
    first = entries[0] if entries else {}
    lists_every_failure = len(failing) >= failing_total
    # A stored window vouches that every other period in it did not fail.
    window = [*listed(document.get("window") if lists_every_failure else None), None, None]
    key, baseline = document.get("baseline_key"), document.get("baseline")
    facts = {
        "detail": _sentences(failing or judged[:1], failing_total),
        "failing_findings": count(failing_total),
        "learning_findings": totals["learning"],
        "total_findings": count(sum(totals.values())),
        "checked_at": checked_at,
        "window_start": moment(window[0]),
        "window_end": moment(window[1]),
        "baseline_key": identifier(key) if isinstance(key, str) else None,
        "baseline": text(baseline, _MAX_BASELINE),
        "sla_minutes": number(first.get("sla_minutes")),
        "charted_from": moment(document.get("charted_from"))
        or min((finding["period_start"] for finding in of_periods), default=None),
    }
    if failing and not has_symptoms:
        facts["grade"] = max(finding["grade"] for finding in failing)
        facts["symptom"] = failing[0]["symptom"]
    if has_symptoms:
        metrics = (row["metric"] or "row_count" for row in of_periods if not row["partition_key"])
        sees = strings(document["sees"]) if "sees" in document else sees_of(check, metrics)
        facts["sees"] = lines(sees)
        facts |= for_state(f"pillars.{check}", of_periods, failing + earlier, checked_at)
    if of_periods:
        learned = _as_ratios(of_periods) if check == "reconciles" else of_periods
        is_stated = any(entry.get("is_new_normal") is True for entry in [document, *entries])
        facts["is_new_normal"] = is_new_normal(learned) or (is_stated and not failing_total)
    for name in ("max_event_time", "max_ingested_at", "warn_at", "expected_by"):
        facts[name] = moment(first.get(name))
    return Payload(
        test_name=f"pillars.{check}",
        totals=totals,
        facts=facts,
        findings=[{name: row[name] for name in row.keys() - _ONLY_FOR_STATE} for row in of_periods],
        omits_only_passes=lists_every_failure and len(judged) < sum(totals.values()),
        failures=describe_failures(failing, failing_total) if has_symptoms else {},
        failing=failing,
        bad_earlier=sorted(earlier, key=lambda row: row["period_start"], reverse=True),
        cost=mapping(document.get("cost")),
    )


def _decoded(line: str) -> dict[str, Any]:
    try:
        document = mapping(json.loads(line))
    except (ValueError, RecursionError) as error:
        raise UnreadablePayloadError("its findings are not valid JSON") from error
    version = count(document.get("version")) or 0
    if version > VERSION:
        raise PillarsError(
            f"its findings have format {version}, and this release knows formats up to "
            f"{VERSION}: upgrade dbt-pillars."
        )
    if not version or not isinstance(document.get("totals"), dict):
        raise UnreadablePayloadError("its findings have no version or no totals")
    return document


def _finding(entry: dict[str, Any], scrub: Scrubber, column_name: str | None) -> Row:
    """A failing one always gets a symptom and a grade, whether or not its check states them."""
    key = entry.get("partition_key")
    loaded = moment(entry.get("loaded_date"))
    days_late = number(entry.get("days_late"))
    finding: Row = {
        "partition_key": text(str(key) if isinstance(key, int | float) else key),
        "metric": text(entry.get("metric")),
        "period_start": moment(entry.get("period_start")),
        **{name: number(entry.get(name)) for name in _NUMBERS},
        "status": word(entry.get("status")),
        "detail": scrub(entry.get("detail")),
        "symptom": text(entry.get("symptom")),
        "subject": text(entry.get("subject"), 1000),
        "grade": word(entry.get("grade")),
        "scope": word(entry.get("scope")),
        "in_window": entry.get("in_window") is not False,
        "loaded_date": loaded and loaded.date(),
        "days_late": int(days_late) if days_late is not None and abs(days_late) < 1e9 else None,
    }
    if finding["status"] in FAILING:
        finding["symptom"] = finding["symptom"] or symptom_of(finding, column_name)
        if finding["grade"] not in ("wrong", "unusual"):
            finding["grade"] = grade_of(finding)
    return finding


def _as_ratios(findings: list[Row]) -> list[Row]:
    """What `reconciles` learns is the ratio of two tables, whatever their size that day."""
    return [row | {"observed": row["ratio"], "expected": row["usual_ratio"]} for row in findings]


def _sentences(findings: list[Row], failing_total: int) -> str | None:
    sentences = [finding["detail"] for finding in findings[:_SENTENCES] if finding["detail"]]
    if sentences and failing_total > len(sentences):
        sentences.append(f"and {failing_total - len(sentences):,} more")
    return text("\n".join(sentences)) or None
