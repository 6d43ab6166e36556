"""Draws what happens to many small DAGs in one project, and keeps their true state.

    feed (source) -> staged (view) -> orders (table) -> mart (table)
                  -> events (microbatch) -------------^

The DAGs share the dbt jobs, so that one history holds them all. Each draws for itself whether it
takes part in a job, what the job selects of it, what breaks, and how its tests are edited.
"""

import json
import os
import random
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone

from harness.artifacts import Artifacts, finding, findings, result

MAX_CHECK_AGE = timedelta(days=8)
SOURCE_SLA = timedelta(days=5)
LONG_AGO = datetime(2023, 1, 1)
JOBS = [*["build"] * 3, "run", "test", "retry", "killed", "empty", "replay", "freshness"]
RULE = "dbt_utils.expression_is_true"
LEARNED = "pillars.volume_anomalies"


@dataclass(eq=False)
class Asset:
    id: str
    parents: tuple
    is_live: bool  # a source or a view, whose rows change without dbt
    is_microbatch: bool = False
    checks: list = field(default_factory=list)
    removed_checks: list = field(default_factory=list)
    version: int = 0  # of its rows: it grows whenever dbt replaces any
    last_run: str | None = None
    failed_batches: set = field(default_factory=set)
    has_had_wrong_rows: bool = False
    was_killed: bool = False  # while it was being built
    is_below_an_acceptance: bool = False  # which covers the skips that the failure caused

    @property
    def ancestors(self):
        return {above for parent in self.parents for above in (parent, *parent.ancestors)}

    @property
    def is_unbuilt(self):
        is_skipped = self.last_run == "skipped" and not self.is_below_an_acceptance
        return self.last_run == "error" or is_skipped or bool(self.failed_batches)


@dataclass(eq=False)
class Check:
    asset: Asset
    test: str
    severity: str = "error"
    rule: str | None = None
    is_nightly: bool = False
    id: str | None = None
    threshold: int = 0
    defects: int = 0  # it finds one more failing row, or a later day, with each new defect
    accepted_defect: int | None = None
    defect_accepted_above: int | None = None  # if it is the same fault as there
    outcome: str | None = None  # the last
    attempt: str | None = None  # the last that was not a skip
    verdict: str | None = None  # the last pass or fail
    verdict_at: datetime | None = None
    version_seen: int | None = None

    @property
    def is_failing(self):
        accepted = self.accepted_defect, self.defect_accepted_above
        return self.verdict == "fail" and self.defects not in accepted

    @property
    def is_blocking(self):
        return self.is_failing and self.severity == "error"

    @property
    def may_inherit_a_failure(self):
        """Until the manifest that holds both is ingested, a test that came and a like one that went
        look like one with a new threshold. Ids stay as given, so the failure stands until it runs.
        """
        if self.verdict == "fail" and self.defect_accepted_above == self.defects:
            return True  # unless it began before the one above
        return self.verdict is None and any(
            gone.test == self.test and (gone.verdict == "fail" or gone.attempt == "error")
            for gone in self.asset.removed_checks
        )

    def has_expired(self, now):
        is_measured = self.test == "source_freshness" and self.verdict == "pass"
        return is_measured and now > self.verdict_at + SOURCE_SLA

    def passed_on_present_data(self, now):
        return (
            self.verdict == "pass"
            and self.version_seen == self.asset.version
            and not (self.asset.is_live and now > self.verdict_at + MAX_CHECK_AGE)
            and not self.has_expired(now)
        )

    def record(self, outcome, at):
        self.outcome = outcome
        self.asset.has_had_wrong_rows |= outcome == "fail"
        if outcome != "skipped":
            self.attempt = outcome
        if outcome in ("pass", "fail"):
            self.verdict, self.verdict_at, self.version_seen = outcome, at, self.asset.version


class Dag:
    def __init__(self, shop, number, seed):
        self.shop = shop
        self.random = random.Random(f"{seed} {number}")
        self.activity = self.random.choice([0.25, 0.5, 0.8])
        self.fault_rate = self.random.choice([0.03, 0.1, 0.25])
        self.edit_rate = self.random.choice([0.03, 0.2])
        self.unfinished = set()  # what `dbt retry` would run
        self.story = []

        feed = Asset(shop.source(f"raw.feed_{number}"), (), is_live=True)
        staged = self._model(f"staged_{number}", "view", feed)
        orders = self._model(f"orders_{number}", "table", staged)
        events = self._model(f"events_{number}", "incremental", feed)
        mart = self._model(f"mart_{number}", "table", orders, events)
        self.assets = [feed, staged, orders, events, mart]
        for asset in self.assets:
            self._define(Check(asset, "not_null"))
        self._define(Check(self.random.choice([feed, orders]), LEARNED, self._severity()))
        self._define(Check(self.random.choice([orders, mart]), "unique", is_nightly=True))
        self._define(Check(orders, RULE, self._severity(), rule="amount > {}"))
        self._define(Check(mart, "unit_test"))
        self.spare = Check(orders, RULE, rule="quantity * price <= {} + total")
        self.freshness = Check(feed, "source_freshness", id=feed.id)
        if self._chance(0.5):
            feed.checks.append(self.freshness)

    @property
    def checks(self):
        return [check for asset in self.assets for check in asset.checks]

    def edit(self, at):
        """Maybe add a like test, change a threshold or remove a test."""
        rules = [check for check in self.checks if check.rule]
        if self.spare and rules and self._chance(self.edit_rate):
            self._define(self.spare)
            self._tell(at, "added", {self.spare.id: ""})
            self.spare = None
        elif rules and self._chance(self.edit_rate):
            check = self.random.choice(rules)
            del self.shop.nodes[check.id]
            check.threshold += 1
            check.version_seen = None  # a pass under the old threshold says nothing of the new one
            self._define(check)
            self._tell(at, "new threshold", {check.id: ""})
        elif self._chance(self.edit_rate / 3) and (tests := self._tests(self.assets, nightly=True)):
            check = self.random.choice(tests + rules)
            del self.shop.nodes[check.id]
            check.asset.checks.remove(check)
            check.asset.removed_checks.append(check)
            self._tell(at, "removed", {check.id: ""})

    def accept(self, at):
        """The checks whose present failure somebody now calls expected."""
        failing = [check for check in self._tests(self.assets, nightly=True) if check.is_failing]
        accepted = [check for check in failing if self._chance(0.5)]
        for check in accepted:
            check.accepted_defect = check.defects
            for asset in (asset for asset in self.assets if check.asset in asset.ancestors):
                asset.is_below_an_acceptance |= asset.last_run == "skipped"
                for like in asset.checks:
                    if like.test == check.test and like.is_failing and like not in accepted:
                        like.defect_accepted_above = like.defects
            self._tell(at, "accepted", {check.id: ""})
        return accepted

    def mend(self):
        """From now on nothing breaks, and every job selects all of it."""
        self.activity, self.fault_rate = 1, 0
        for asset in self.assets:
            if not any(check.test == "not_null" for check in asset.checks):
                self._define(Check(asset, "not_null"))

    def take_part(self, job, at, nightly):
        """Its results in this job, by node id."""
        if not self._chance(self.activity):
            return {}
        assets = self.assets
        if self.fault_rate and self._chance(0.6):
            assets = [asset for asset in assets if self._chance(0.5)]
        models = [asset for asset in assets if asset.parents]
        tests = self._tests(assets, nightly)
        if job == "freshness":
            results = self._measure(at)
        elif job == "replay":
            results = self._replay(at)
        elif job in ("killed", "empty"):
            for model in models:
                model.was_killed |= job == "killed"
                model.version += 1
            results = {model.id: result("success") for model in models}
            results |= {test.id: result("pass") for test in tests if job == "empty"}
        else:
            selected = {
                "build": {*models, *tests},
                "run": set(models),
                "test": set(tests),
                "retry": self.unfinished & {*self.assets, *self._tests(self.assets, nightly)},
            }
            results = self._build(selected[job], at, is_retry=job == "retry")
        self._tell(at, job + " nightly" * nightly, results)
        return results

    def _build(self, selected, at, is_retry):
        results, stopped, self.unfinished = {}, set(), set()
        for asset in self.assets:
            is_skipped = not stopped.isdisjoint(asset.ancestors)
            if asset in selected:
                results[asset.id] = self._run(asset, at, is_skipped, is_retry)
                if results[asset.id]["status"] != "success":
                    is_skipped = True
                    stopped.add(asset)
                    self.unfinished.add(asset)
            for check in filter(selected.__contains__, asset.checks):
                check.record("skipped" if is_skipped else self._outcome(check), at)
                results[check.id] = _result_of(check, at)
                if check.outcome in ("skipped", "error") or (
                    check.outcome == "fail" and check.severity == "error"
                ):
                    stopped.add(asset)
                    self.unfinished.add(check)
        return results

    def _run(self, model, at, is_skipped, is_retry):
        if is_skipped or not model.is_microbatch:
            fails = self._chance(self.fault_rate / 2)
            model.last_run = "skipped" if is_skipped else "error" if fails else "success"
            model.version += model.last_run == "success"
            model.is_below_an_acceptance &= model.last_run != "success"
            return result(model.last_run)
        days = {at.date(), at.date() - timedelta(days=1)}
        if is_retry or not self.fault_rate or self._chance(0.3):
            days |= model.failed_batches
        failed = {day for day in sorted(days) if self._chance(self.fault_rate / 2)}
        model.failed_batches = model.failed_batches - days | failed
        model.has_had_wrong_rows |= bool(failed)
        model.last_run = "error" if failed else "success"
        model.version += failed != days
        model.is_below_an_acceptance &= bool(failed)
        batches = {"successful": _bounds(days - failed), "failed": _bounds(failed)}
        status = "partial success" if failed and failed != days else model.last_run
        return result(status, batch_results=batches)

    def _outcome(self, check):
        if self._chance(self.fault_rate * (2 if check.verdict == "fail" else 0.3)):
            return "error"
        if check.test == LEARNED and self._chance(self.fault_rate):
            return "learning"
        if self._chance(self.fault_rate):
            check.defects += 1
            return "fail"
        return (
            "fail" if check.verdict == "fail" and self.fault_rate and self._chance(0.6) else "pass"
        )

    def _measure(self, at):
        if self.freshness not in self.checks:
            return {}
        is_stale = self._chance(self.fault_rate)
        self.freshness.record("fail" if is_stale else "pass", at)
        return {self.freshness.id: at - 2 * SOURCE_SLA * is_stale}

    def _replay(self, at):
        """All was well long ago, which changes nothing that is known of today."""
        measured = [check for check in self.checks if check.test == LEARNED and check.verdict]
        passed = findings(finding(LONG_AGO - timedelta(days=1), 100), checked_at=LONG_AGO)
        return {check.id: passed for check in measured}

    def _tests(self, assets, nightly):
        checks = (check for asset in assets for check in asset.checks)
        return [c for c in checks if c is not self.freshness and (nightly or not c.is_nightly)]

    def _model(self, name, materialized, *parents):
        unique_id = self.shop.model(
            name,
            *(parent.id for parent in parents),
            materialized=materialized,
            meta={"pillars": {"run_every": "90 days"}},  # jobs at random times have no cadence
            original_file_path=f"models/{name}.sql",
            path=f"{name}.sql",
        )
        return Asset(unique_id, parents, materialized == "view", materialized == "incremental")

    def _define(self, check):
        asset = check.asset
        if check.test == "unit_test":
            check.id = self.shop.singular_test(
                f"{_name(asset.id)}.sums", asset.id, kind="unit_test"
            )
        else:
            arguments = {"column_name": "id"}
            if check.rule:
                arguments = {"expression": check.rule.format(check.threshold)}
            check.id = self.shop.test(check.test, asset.id, severity=check.severity, **arguments)
        if check not in asset.checks:
            asset.checks.append(check)

    def _severity(self):
        return self.random.choice(["error", "warn"])

    def _chance(self, probability):
        return self.random.random() < probability

    def _tell(self, at, event, results):
        def status(entry):
            if not isinstance(entry, dict):
                return entry
            return entry["status"] or entry["payload"]["findings"][0]["status"]

        told = ", ".join(f"{_name(key)} {status(entry)}".strip() for key, entry in results.items())
        if told:
            self.story.append(f"{at:%m-%d %H:%M} {event}: {told}")


class DrawnHistory:
    def __init__(self, folder, seed, dags):
        self.random = random.Random(seed)
        self.shop = Artifacts(folder)
        self.dags = [Dag(self.shop, number, seed) for number in range(dags)]
        self.is_night = False  # in the last job, whose manifest is the current one

    def draw(self, start, end):
        """Each of JOBS twice, in any order and at any times. Returns their folders."""
        jobs = self.random.sample(JOBS * 2, 2 * len(JOBS))
        # An --empty run's manifest is not stored, so the edits before it need a later job.
        jobs.append("test")
        hours = sorted(self.random.sample(range((end - start) // timedelta(hours=1)), len(jobs)))
        folders = []
        for job, hour in zip(jobs, hours, strict=True):
            at = start + timedelta(hours=hour)
            for dag in self.dags:
                dag.edit(at)
            folders.append(self._job(job, at, nightly=self.random.random() < 0.4))
        return folders

    def mend(self, at):
        for dag in self.dags:
            dag.mend()
        later = at + timedelta(minutes=5)
        measured = self._job("freshness", at, nightly=False)
        return [measured, self._job("build", later, nightly=True, full_refresh=True)]

    def _job(self, job, at, nightly, **flags):
        self.is_night = nightly
        results = {}
        for dag in self.dags:
            results |= dag.take_part(job, at, nightly)
        if job == "killed":
            folder = self.shop.parse(at)
        elif job == "freshness":
            hours = SOURCE_SLA // timedelta(hours=1)
            folder = self.shop.source_freshness(at, results, hours, hours)
        else:
            options = {
                "retry": {"retry": True},
                "empty": {"empty": True},
                "replay": {"command": "test", "vars": {"pillars_as_of": str(LONG_AGO)}},
            }.get(job, {"command": job})
            folder = self.shop.build(at, results, only=(), **options, **flags)
        if not nightly:
            self._disable_nightly_tests(folder / "manifest.json")
        if job == "killed":
            self._leave_traces(folder, at, results)
        return folder

    def _disable_nightly_tests(self, path):
        manifest = json.loads(path.read_text())
        by_var = {"unrendered_config": {"enabled": "{{ var('nightly', false) }}"}}
        nightly = [check.id for dag in self.dags for check in dag.checks if check.is_nightly]
        manifest["disabled"] = {key: [manifest["nodes"].pop(key) | by_var] for key in nightly}
        path.write_text(json.dumps(manifest))

    def _leave_traces(self, folder, at, model_ids):
        """A killed run leaves its manifest, and the SQL of the models that it began."""
        began = at.replace(tzinfo=timezone.utc).timestamp()
        os.utime(folder / "manifest.json", (began, began))
        for model_id in model_ids:
            file = folder / "run" / "shop" / self.shop.nodes[model_id]["original_file_path"]
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
            os.utime(file, (began + 5, began + 5))


def _result_of(check, at):
    if check.outcome in ("skipped", "error"):
        return result(check.outcome)
    fails = check.outcome == "fail"
    if check.test == LEARNED:
        day = LONG_AGO + timedelta(days=check.defects) if fails else at.date() - timedelta(days=1)
        return findings(finding(day, 0 if fails else 100, check.outcome, expected=100))
    status = "warn" if fails and check.severity == "warn" else check.outcome
    return result(status, failures=check.defects if fails else 0)


def _bounds(days):
    return [[f"{day + timedelta(days=n)}T00:00:00+00:00" for n in (0, 1)] for day in sorted(days)]


def _name(unique_id):
    return unique_id.split(".", 2)[2]
