"""Whatever jobs ran, and in whatever order they were ingested, green has evidence behind it.

The views are read three times: after a first stretch of drawn jobs, after acceptances and a second
stretch, and after everything has been mended. A failure prints the story of the DAG that shows it.
"""

from collections import defaultdict
from datetime import datetime, timedelta
from enum import Enum

import pytest

from harness.drawn_history import DrawnHistory
from pillars import Project
from pillars.dbt.package import call_macro
from pillars.status.assets import items

pytestmark = pytest.mark.only("duckdb")

SEED = 1
DAGS = 40
INGESTS_PER_STRETCH = 3
NOW = datetime(2024, 3, 18, 12)
START, MIDDLE, END = (NOW - timedelta(hours=hours, minutes=30) for hours in (400, 100, 2))
DEFAULT_GATE = set(call_macro("history/rules.sql", "_gate_states")["default"])


class Rule(Enum):
    NEEDS_A_PASS = "certified only with a pass on its present data"
    NONE_OUTDATED = "not certified beside an outdated pass"
    NO_OWN_FAULT = "not certified with a fault of its own"
    NO_FAULT_ABOVE = "not certified below a blocked or stale asset"
    PASS_IS_PRESENT = "a check passes only on the present data"
    FAILURE_STANDS = "a failure stands until it passes or is removed or accepted"
    BUILD_STANDS = "a failed build or batch stands until it is built"
    GATE_STOPS = "the default gate stops what is broken or cannot be checked"
    NO_FALSE_ALARM = "nothing fails without a failure"
    HEALTHY = "a healthy asset is certified"


def claims(asset, row, checks, is_night):
    """Each rule, with the asset or check that it is about, whether it applies, and if it holds."""
    is_certified = row["data_contract_status"] == "certified"
    stops = DEFAULT_GATE & set(items(row["gate_states"]))
    data_tests = [check for check in asset.checks if check.test != "unit_test"]
    enabled = [check for check in data_tests if is_night or not check.is_nightly]
    passed = [check for check in data_tests if check.passed_on_present_data(NOW)]
    is_outdated = any(check.attempt == "pass" and check not in passed for check in enabled)
    must_stop = asset.is_unbuilt or any(
        check.is_blocking
        or check.has_expired(NOW)
        or (check.attempt == "error" and check.severity == "error")
        for check in asset.checks
    )
    has_fault = must_stop or any(check.is_failing for check in asset.checks)
    is_below_fault = any(
        above.failed_batches or any(check.is_blocking for check in above.checks)
        for above in asset.ancestors
    )
    inherits = asset.last_run == "skipped" or any(c.may_inherit_a_failure for c in asset.checks)
    is_healthy = enabled and all(map(is_spotless, [asset, *asset.ancestors]))

    yield Rule.NEEDS_A_PASS, asset.id, not passed, not is_certified
    yield Rule.NONE_OUTDATED, asset.id, is_outdated, not is_certified
    yield Rule.NO_OWN_FAULT, asset.id, has_fault, not is_certified
    yield Rule.NO_FAULT_ABOVE, asset.id, is_below_fault, not is_certified
    yield (
        Rule.BUILD_STANDS,
        asset.id,
        asset.is_unbuilt,
        row["pipeline_health"] in ("failed", "skipped"),
    )
    yield Rule.GATE_STOPS, asset.id, must_stop, bool(stops)
    # Who still holds bad rows is the simulated warehouse's to say. Here they must have existed.
    may_be_wrong = any(one.has_had_wrong_rows for one in (asset, *asset.ancestors))
    # Deleting a test that fails mends nothing: its failure stands until the table is next checked.
    lost_a_failure = any(check.is_blocking for check in asset.removed_checks)
    excused = {"wrong": may_be_wrong, "interrupted": asset.was_killed, "blocked": lost_a_failure}
    unexcused = [state for state in stops if not excused.get(state)]
    yield Rule.NO_FALSE_ALARM, asset.id, not (must_stop or inherits), not unexcused
    yield Rule.HEALTHY, asset.id, is_healthy, is_certified
    for check in asset.checks:
        status = checks.get(check.id, {}).get("status")
        yield (
            Rule.PASS_IS_PRESENT,
            check.id,
            check in data_tests and check not in passed,
            status != "pass",
        )
        yield Rule.FAILURE_STANDS, check.id, check.is_failing, status in ("fail", "warn")
        may_fail = check.is_failing or check.may_inherit_a_failure
        yield Rule.NO_FALSE_ALARM, check.id, not may_fail, status not in ("fail", "warn")


def is_spotless(asset):
    return (
        asset.last_run != "skipped"
        and not asset.is_unbuilt
        and all(
            check.outcome == "pass"
            and (check.test == "unit_test" or check.passed_on_present_data(NOW))
            for check in asset.checks
        )
    )


class Trial:
    def __init__(self, project, seed):
        self.project = project
        self.history = DrawnHistory(project.folder / "runs", seed, DAGS)
        self.applied = defaultdict(int)
        self.breaches = defaultdict(list)

    def ingest(self, folders, calls):
        """One call sorts its files by time, so only several can take them out of order."""
        self.history.random.shuffle(folders)
        for call in range(calls):
            done = self.project.pillars("ingest", *folders[call::calls])
            assert done.code == 0, done.output
            for dag in self.history.dags:
                names = sorted(folder.name[4:11] for folder in folders[call::calls])
                dag.story.append(f"ingested {' '.join(names)}")

    def read(self):
        status = {row["asset_id"]: row for row in self.project.view("pillars_asset_status")}
        checks = self.project.view("pillars_checks")
        return status, {row["node_id"] or row["asset_id"]: row for row in checks}

    def judge(self):
        status, checks = self.read()
        for dag in self.history.dags:
            for asset in dag.assets:
                row = status[asset.id]
                for rule, subject, applies, holds in claims(
                    asset, row, checks, self.history.is_night
                ):
                    self.applied[rule] += bool(applies)
                    if applies and not holds:
                        shown = checks.get(subject, {}).get("status") or row["data_contract_status"]
                        self.breaches[rule].append([f"{subject} is {shown}", *dag.story])
        return status, checks

    def accept(self, checks):
        pillars = Project(self.project.folder, profiles_dir=self.project.folder)
        # From downstream up, since an acceptance covers the same failure below it.
        for check in [one for dag in self.history.dags for one in dag.accept(MIDDLE)[::-1]]:
            pillars.accept(check.asset.id, check=checks[check.id]["check_id"], reason="expected")


@pytest.fixture(scope="module")
def trial(new_project):
    project = new_project()
    views = ["pillars_asset_status", "pillars_checks", "pillars_incidents"]
    built = project.dbt("run", "--select", *(f"+{view}" for view in views), pillars_as_of=NOW)
    assert built.code == 0, built.output
    trial = Trial(project, SEED)

    trial.ingest(trial.history.draw(START, MIDDLE), INGESTS_PER_STRETCH)
    _, checks = trial.judge()
    trial.accept(checks)
    trial.ingest(trial.history.draw(MIDDLE, END), INGESTS_PER_STRETCH)
    trial.judge()
    trial.incidents = project.view("pillars_open_incidents")
    trial.failing = [
        (dag, check.asset.id)
        for dag in trial.history.dags
        for check in dag.checks
        if check.is_failing
    ]
    trial.ingest(trial.history.mend(END), calls=1)
    trial.mended, _ = trial.judge()
    return trial


@pytest.mark.parametrize("rule", Rule, ids=lambda rule: rule.value)
def test_rule(trial, rule):
    assert trial.applied[rule] >= 10, "the draw hardly puts this rule to the test"
    if breaches := trial.breaches[rule]:
        shortest = "\n".join(min(breaches, key=len))
        pytest.fail(
            f"{len(breaches)} of {trial.applied[rule]}, such as:\n{shortest}", pytrace=False
        )


def test_an_incident_stays_open_while_a_failure_stands(trial):
    still_open = {
        asset_id
        for row in trial.incidents
        for asset_id in [row["root_cause_asset_id"], *items(row["affected_asset_ids"])]
    }
    assert len(trial.failing) >= 10
    for dag, asset_id in trial.failing:
        assert asset_id in still_open, "\n".join(dag.story)


def test_a_mended_project_is_certified_throughout(trial):
    assert len(trial.mended) == 5 * DAGS
    assert [key for key, row in trial.mended.items() if row["uncertified_reason"]] == []
    assert {row["data_contract_status"] for row in trial.mended.values()} == {"certified"}
