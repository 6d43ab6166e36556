"""A period's finding is stored only when it is new or has changed."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from pillars.dbt.artifacts.bad_findings import FIXED_RULES
from pillars.dbt.artifacts.payload import Payload
from pillars.dbt.artifacts.symptoms import FAILING
from pillars.dbt.artifacts.values import Row
from pillars.history.layout import FINDINGS, RESULTS
from pillars.history.markers import counted_loads
from pillars.history.store import History

Key = tuple[str | None, str | None, datetime]

_FROM_RESULT = (
    "run_at",
    "checked_at",
    "check_id",
    "check_name",
    "test_name",
    "asset_id",
    "baseline_key",
)
_NUMBERS = ("observed", "expected", "lower_bound", "upper_bound")
_CHECKS_PER_QUERY = 400
_LONGEST_CHECK = timedelta(minutes=10)  # a clock further behind may be that of a replay
# It lists only the failures among its many series, in the window and in the chart alike.
_LISTS_ONLY_FAILURES = "pillars.table_anomalies"


class FindingChanges:
    def __init__(
        self, history: History, payloads: Sequence[tuple[Row, Payload]], out_of_order: bool
    ) -> None:
        self._history = history
        self._stored: dict[str, dict[Key, Row]] = defaultdict(dict)
        self._judged: dict[str, list[Row]] = defaultdict(list)
        periods: dict[str, list[datetime]] = defaultdict(list)
        for result, payload in payloads:
            periods[result["check_id"]] += [finding["period_start"] for finding in payload.findings]
            periods[result["check_id"]] += filter(
                None, [result.get("window_start"), result.get("charted_from")]
            )
        since = [(check_id, min(starts)) for check_id, starts in periods.items() if starts]
        for start in range(0, len(since), _CHECKS_PER_QUERY):
            self._read_findings(since[start : start + _CHECKS_PER_QUERY])
        clocks = [_clock(result) for result, _ in payloads]
        if since and (out_of_order or any(ran - at > _LONGEST_CHECK for at, ran in clocks)):
            self._read_windows(min(clocks)[0])

    def from_payload(self, result: Row, payload: Payload) -> list[Row]:
        stored = self._stored[result["check_id"]]
        later = [run for run in self._judged[result["check_id"]] if _clock(run) > _clock(result)]
        findings = {_key(finding): finding for finding in reversed(payload.findings)}
        findings = dict(_healed(stored, result, payload)) | findings
        rows = []
        for key, finding in findings.items():
            row = finding | {name: result.get(name) for name in _FROM_RESULT}
            if _is_news(row, stored.get(key), any(_vouches_for(run, key[2]) for run in later)):
                if key in stored:
                    row["run_at"] = max(
                        row["run_at"], stored[key]["run_at"] + timedelta(microseconds=1)
                    )
                stored[key] = row
                rows.append(row)
        self._judged[result["check_id"]].append(result)
        return rows

    def _read_findings(self, since: list[tuple[str, datetime]]) -> None:
        history, literal = self._history, self._history.literal
        starts = [{"check_id": check_id, "since": start} for check_id, start in since]
        rows = history.rows(f"""
            select stored.*
            from {history.relation(FINDINGS)} as stored
            join {history.listed(starts, check_id="text", since="timestamp")} as wanted
                on stored.check_id = wanted.check_id and stored.period_start >= wanted.since
            where stored.period_start >= {literal(min(start for _, start in since))}
                and stored.load_id in ({counted_loads(history)})
            order by stored.run_at, stored.load_id""")
        for row in rows:
            self._stored[row["check_id"]][_key(row)] = row

    def _read_windows(self, after: datetime) -> None:
        """What later runs judged. They stored nothing where they found no change."""
        history = self._history
        rows = history.rows(f"""
            select check_id, test_name, charted_from, window_start, window_end,
                max(run_at) as run_at, max(checked_at) as checked_at
            from {history.relation(RESULTS)}
            where window_start is not null and run_at > {history.literal(after)}
                and load_id in ({counted_loads(history)})
            group by check_id, test_name, charted_from, window_start, window_end""")
        for row in rows:
            self._judged[row["check_id"]].append(row)


def _key(finding: Row) -> Key:
    return finding["partition_key"], finding["metric"], finding["period_start"]


def _clock(row: Row) -> tuple[datetime, datetime]:
    """Orders measurements by the time that they speak of, so that a replay comes before today's."""
    return min(row.get("checked_at") or row["run_at"], row["run_at"]), row["run_at"]


def _covers(result: Row, period: datetime) -> bool:
    start, end = result.get("window_start"), result.get("window_end")
    return bool(start and end and start <= period <= end)


def _vouches_for(result: Row, period: datetime) -> bool:
    """Whether the run would have listed a failure in this period."""
    if result.get("test_name") == _LISTS_ONLY_FAILURES and result.get("charted_from"):
        return _covers(result | {"window_start": result["charted_from"]}, period)
    return _covers(result, period)


def _healed(stored: dict[Key, Row], result: Row, payload: Payload) -> Iterator[tuple[Key, Row]]:
    """A stand-in for each stored failure that was measured again, and whose pass is not listed."""
    failures = {key: row for key, row in stored.items() if row["status"] in FAILING}
    if not failures:
        return
    listed = {(row["partition_key"], row["period_start"]) for row in payload.findings}
    for key, finding in failures.items():
        partition, metric, period = key
        if (
            (payload.omits_only_passes and _covers(result, period))
            or (payload.test_name == _LISTS_ONLY_FAILURES and _vouches_for(result, period))
            # These are listed only while they fail, as a period's rows are by metric_anomalies.
            or (str(metric).startswith(("row_count", "count(")) and (partition, period) in listed)
        ):
            passed = {"status": "pass", "observed": None, "detail": "no longer fails"}
            yield key, finding | passed | {"symptom": None, "in_window": _covers(result, period)}


def _is_news(row: Row, stored: Row | None, judged_later: bool) -> bool:
    if stored is None:
        return not (judged_later and row["status"] in FAILING)
    same_value = _same(row["observed"], stored["observed"])
    if _clock(stored) > _clock(row):
        # A later run only charted the period, which in order would have left this verdict standing.
        is_only_charted = not stored["in_window"] and row["test_name"] not in FIXED_RULES
        return row["in_window"] and is_only_charted and same_value
    if judged_later:
        return False
    if not same_value or row["baseline_key"] != stored["baseline_key"]:
        return True
    if row["test_name"] in FIXED_RULES and row["status"] != stored["status"]:
        return True
    return bool(row["in_window"]) and (
        not stored["in_window"]
        or row["status"] != stored["status"]
        or not all(_same(row[name], stored[name]) for name in _NUMBERS)
    )


def _same(first: float | None, second: float | None) -> bool:
    """Sums of floats differ in their last digits from one run to the next."""
    if first is None or second is None:
        return first is second
    return math.isclose(first, second, rel_tol=1e-12)
