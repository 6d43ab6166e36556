"""Reads the first format's facts as events, with what the second format would have stored."""

import heapq
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import accumulate, groupby

from pillars.dbt.artifacts.symptoms import short_line, symptom_of
from pillars.dbt.artifacts.values import items
from pillars.history.layout import DECISIONS, FINDINGS
from pillars.history.markers import counted_loads
from pillars.history.node_changes import BEFORE_ANY_MANIFEST
from pillars.history.states.events import Facts
from pillars.history.states.records import (
    as_stored_findings,
    decision_from,
    definitions_from,
    run_from,
)
from pillars.history.store import History, Row
from pillars.state.events import DbtRun, Decision, Definitions, Event, in_order
from pillars.state.model import ALWAYS, MOMENT, NEVER, Finding, Status


class FirstFacts:
    def __init__(self, history: History) -> None:
        self._history = history
        self._facts = Facts(history, ALWAYS)
        self._definitions = self._facts.node_rows(ALWAYS)
        rows = [row for _, nodes in self._definitions for row in nodes]
        # 0.1 moved a test to another id when a like one came or went.
        self._check_ids = {row["node_id"]: row["check_id"] for row in rows if row["check_id"]}
        self._columns = {row["check_id"]: row["column_name"] for row in rows}
        self._periods_of: dict[str, set[datetime]] = defaultdict(set)
        self._measured: dict[tuple[str, datetime], list[Row]] = defaultdict(list)
        self._checks_of: dict[str, set[str]] = defaultdict(set)
        for row in self._findings_of_bad_periods():
            self._measured[row["check_id"], row["period_start"]].append(row)
            self._checks_of[row["asset_id"]].add(row["check_id"])
            self._periods_of[row["check_id"]].add(row["period_start"])
        self._listed: dict[str, list[Finding]] = {}  # by each check's last verdict

    def events(self) -> Iterator[Event]:
        runs = (self._run(*run) for run in self._facts.run_rows(["failing_periods"]))
        logged = self._facts.logged_runs()
        return heapq.merge(self._manifests(), runs, logged, self._decisions(), key=in_order)

    def are_repaired(self, asset_id: str, periods: list[datetime], by: datetime) -> bool:
        checks = self._checks_of[asset_id]
        return not any(self._is_bad(key, period, by) for key in checks for period in periods)

    def _manifests(self) -> Iterator[Definitions]:
        """A manifest that came late was not stored, so each node is known from the start."""
        first: dict[str, Row] = {}
        for _, nodes in self._definitions:
            for row in nodes:
                if not (row["is_disabled"] and row["is_removed"]):
                    first.setdefault(
                        row["node_id"], {**row, "is_removed": False, "is_disabled": False}
                    )
        # Of tests that followed each other under one id, the earliest.
        by_check = {self._check_ids.get(key, key): row for key, row in reversed(first.items())}
        for at, nodes in [(BEFORE_ANY_MANIFEST, list(by_check.values())), *self._definitions]:
            yield definitions_from(at, map(self._with_its_id, nodes))

    def _with_its_id(self, row: Row) -> Row:
        check_id = self._check_ids.get(row["node_id"])
        return {**row, "check_id": check_id} if check_id else row

    def _run(self, marker: Row, results: list[Row], rebuilds: list[Row]) -> DbtRun:
        return run_from(marker, [self._result(self._with_its_id(row)) for row in results], rebuilds)

    def _result(self, result: Row) -> Row:
        """A bad period ended when its check next passed: as fixed only if it had been repaired."""
        check_id = result["check_id"]
        if result["outcome"] not in ("pass", "warn", "fail"):
            return result
        failing, before = (
            _findings_in(result["failing_periods"] or self._lines(result), result["checked_at"]),
            self._listed.get(check_id, []),
        )
        if not failing and not before:
            return result
        for finding in failing:
            earlier = (
                one.period
                for one in [*before, *failing]
                if one.in_window and one.symptom == finding.symptom and one.period
                if finding.period and one.period < finding.period
            )
            finding.follows = max(earlier, default=None)
            finding.status = Status(result["outcome"])
        listed = {(finding.symptom, finding.period) for finding in failing}
        still_bad = [
            replace(one, in_window=False)
            for one in before
            if one.period and (one.symptom, one.period) not in listed
            if self._is_bad(check_id, one.period, result["run_at"] + timedelta(seconds=1))
        ]
        first = result["charted_from"] or ALWAYS
        self._listed[check_id] = failing + [
            one for one in still_bad if (one.period or first) >= first
        ]
        periods = [one.period for one in failing if one.period]
        return {
            **result,
            "bad_findings": as_stored_findings(failing + still_bad),
            "window_start": BEFORE_ANY_MANIFEST,
            "window_end": max(
                filter(None, [result["window_end"], *periods]), default=BEFORE_ANY_MANIFEST
            ),
            "charted_from": BEFORE_ANY_MANIFEST if failing else NEVER,
        }

    def _lines(self, result: Row) -> str:
        """0.1 did not list a result's failing periods, but it stored their findings."""
        start, at = result["window_start"], result["run_at"]
        if result["outcome"] == "pass" or not start:
            return ""
        periods = sorted(one for one in self._periods_of[result["check_id"]] if one >= start)
        column = self._columns.get(result["check_id"])
        return "\n".join(
            f"{period}\t{symptom_of(dict(row), column)}\t{short_line(row['partition_key'])}"
            f"\t{short_line(row['detail'])}"
            for period in periods
            for row in self._bad_findings(result["check_id"], period, at)
        )

    def _is_bad(self, check_id: str, period: datetime, at: datetime) -> bool:
        return bool(self._bad_findings(check_id, period, at))

    def _bad_findings(self, check_id: str, period: datetime, at: datetime) -> list[Row]:
        rows = self._measured.get((check_id, period), ())
        last = {(row["partition_key"], row["metric"]): row for row in rows if row["run_at"] <= at}
        return [row for row in last.values() if row["status"] in ("fail", "warn")]

    def _findings_of_bad_periods(self) -> Iterable[Row]:
        history = self._history
        findings = history.relation(FINDINGS)
        return history.rows(f"""
            select asset_id, check_id, period_start, partition_key, metric, status, run_at,
                observed, lower_bound, upper_bound, detail
            from {findings}
            join (
                select distinct check_id as bad_check_id, period_start as bad_period
                from {findings} where status in ('fail', 'warn')
            ) as bad on bad_check_id = check_id and bad_period = period_start
            where load_id in ({counted_loads(history)})
            order by run_at""")

    def _decisions(self) -> list[Decision]:
        """Each comes straight after the runs that had been stored when it was made."""
        markers = sorted(self._facts.markers, key=lambda row: row["loaded_at"])
        stored_at = [row["loaded_at"] for row in markers]
        seen = [BEFORE_ANY_MANIFEST, *accumulate((row["finished_at"] for row in markers), max)]
        stored = self._history.rows(
            f"select * from {self._history.relation(DECISIONS)} order by decided_at, decision_id"
        )
        decisions, at = [], BEFORE_ANY_MANIFEST
        for (_, _, decided_at), group in groupby(
            stored, lambda row: (row["decision_id"], row["kind"], row["decided_at"])
        ):
            rows = [
                row
                | {
                    "bad_findings": as_stored_findings(_findings_in(row["failing_periods"])),
                    "detail": None,
                }
                for row in group
            ]
            began = (min(row["broken_since"], decided_at) for row in rows if row["broken_since"])
            at = max(at, seen[bisect_right(stored_at, decided_at)], *began) + MOMENT
            decisions.append(decision_from(at, rows))
        return decisions


def _findings_in(lines: str | None, checked_at: datetime | None = None) -> list[Finding]:
    findings = []
    for line in items(lines):
        start, symptom, partition, sentence = [*line.split("\t"), "", "", ""][:4]
        period = datetime.fromisoformat(start) if start else None
        if period and checked_at and abs(period - checked_at) < timedelta(seconds=1):
            period = None
        if symptom != "more":
            findings.append(Finding(symptom, sentence, period, partition))
    return findings
