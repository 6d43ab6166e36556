"""A small warehouse whose tables really hold good and bad rows. It shares no code with Pillars.

Events spoil and repair sources, break and mend SQL, build, test, crash, rename and accept. Each
leaves the rows that an ingest would have stored. The warehouse knows the truth to compare with.
"""

import json
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from random import Random

START = datetime(2024, 3, 1)
RULES = ("not_null", "unique")
SYMPTOMS = ("too_few_rows", "too_many_rows")
DAYS = [START - timedelta(days=age) for age in (7, 5, 3, 1)]


@dataclass(frozen=True)
class Defect:
    """Bad rows with one cause. They break a rule, or make one day's count wrong."""

    number: int
    table: int  # where they came about
    kind: str
    day: datetime | None


@dataclass
class Table:
    number: int
    name: str
    materialized: str | None  # none for a source
    parents: list["Table"]
    tests: dict[str, str]  # each one's severity, by rule or `volume`
    own: set[Defect] = field(default_factory=set)  # in its loads, or made by its SQL
    stored: set[Defect] = field(default_factory=set)
    edits: int = 0

    @property
    def id(self):
        return f"{'model' if self.materialized else 'source'}.shop.{self.name}"

    @property
    def inputs(self):
        return self.own.union(*(parent.rows for parent in self.parents))

    @property
    def rows(self):
        return self.inputs if self.materialized in (None, "view") else self.stored

    def seen_by(self, test):
        return {d for d in self.rows if d.kind == test or (test == "volume" and d.day)}


class Warehouse:
    def __init__(self, seed):
        self.random = random = Random(seed)
        self.now, self.story, self.facts = START, [], []
        self.tables = []
        for number in range(random.randint(3, 6)):
            is_source = number == 0 or (number == 1 and random.random() < 0.4)
            kind = (
                None
                if is_source
                else random.choice(["table", "incremental", "incremental", "view"])
            )
            parents = random.sample(self.tables, min(number, random.randint(1, 2))) if kind else []
            names = random.sample([*RULES, "volume"], random.randint(1, 3))
            tests = {name: random.choice(["warn", "warn", "error"]) for name in names}
            self.tables.append(Table(number, f"t{number}", kind, parents, tests))
        self.story.append(
            [(t.name, t.materialized, [p.name for p in t.parents], t.tests) for t in self.tables]
        )
        self.defects, self.unrest = [], random.choice([1, 3])
        self.known = set()  # the defects that a check has seen where they came about
        self.accepted = set()
        self._define(self.tables)
        self.run("build")

    def step(self):
        random, table = self.random, self.random.choice(self.tables)
        event = random.choices(
            ["spoil", "repair", "build", "run", "test", "refresh", "crash", "rename"],
            [self.unrest, 2.5, 5, 2, 2, 1, 0.5, 0.3],
        )[0]
        chosen = (
            [one for one in self.tables if random.random() < 0.6] if random.random() < 0.4 else None
        )
        if event == "spoil":
            self._spoil(random.choice(self.tables[: 1 + table.number]))
        elif event == "repair":
            self._repair(random.choice([one for one in self.tables if one.own] or [table]))
        elif event == "crash" and table.materialized:
            self._crash(table)
        elif event == "rename" and table.materialized:
            self._rename(table)
        elif event in ("build", "run", "test", "refresh"):
            self.run(event, chosen)

    def mend_everything(self):
        for table in self.tables:
            self._repair(table)
        self.run("refresh")

    def run(self, command, chosen=None):
        """As dbt does it, a failing test at severity `error` stops what is built after it."""
        chosen = self.tables if chosen is None else chosen
        self.story.append(f"{command} {[table.name for table in chosen]}")
        started, results, stopped = self._tick(hours=7), [], {}
        for table in self.tables:
            cause = next((stopped[p.number] for p in table.parents if p.number in stopped), None)
            if cause:
                stopped[table.number] = cause
            if table not in chosen:
                continue
            if table.materialized and command != "test":
                results.append(self._build(table, command == "refresh", cause))
            for test, severity in table.tests.items() if command != "run" else ():
                results.append(self._test(table, test, is_skipped=bool(cause)))
                if command != "test" and (results[-1]["outcome"], severity) == ("fail", "error"):
                    stopped.setdefault(table.number, results[-1])
        self._store("run_results", started, results)

    def _spoil(self, table):
        """No two defects look alike, so that it is always clear which one a check has seen."""
        kind = self.random.choice([*RULES, *SYMPTOMS])
        day = self.random.choice(DAYS) if kind in SYMPTOMS else None
        if not any(old.day == day if day else old.kind == kind for old in self.defects):
            self.defects.append(Defect(len(self.defects), table.number, kind, day))
            table.own.add(self.defects[-1])
            self.story.append(f"spoil {table.name} {kind} {day}")
            self._deploy(table)

    def _repair(self, table):
        if table.own:
            table.own.clear()
            self.story.append(f"repair {table.name}")
            self._deploy(table)

    def _deploy(self, table):
        """A view's new SQL is in effect only once dbt has built it."""
        table.edits += 1
        if table.materialized == "view":
            self.run("run", [table])

    def _crash(self, table):
        self.story.append(f"killed after {table.name}")
        self._build(table, is_refresh=False, cause=None)
        at = self._tick(hours=7)
        self._store(
            "rebuilds", at, [], [{"asset_id": table.id, "rebuilt_at": at, "reason": "killed"}]
        )

    def _rename(self, table):
        self.story.append(f"rename {table.name}")
        ids = [table.id, *(self._check(table, test)["node_id"] for test in table.tests)]
        table.name += "x"
        self._define([one for one in self.tables if table in (one, *one.parents)], ids)

    def _build(self, table, is_refresh, cause):
        row = {"node_id": table.id, "asset_id": table.id, "resource_type": "model"}
        if cause:
            skip = {"cause_asset_id": cause["asset_id"], "cause_node_id": cause["node_id"]}
            return row | skip | self._ran("skipped") | {"cause_pillar": "quality"}
        keeps = table.materialized == "incremental" and not is_refresh
        table.stored = table.inputs | (table.stored if keeps else set())
        code = {"code": json.dumps({"SQL": str(table.edits)}), "checksum": str(table.edits)}
        return row | code | self._ran("success") | {"is_full_refresh": is_refresh}

    def _test(self, table, test, is_skipped):
        row = self._check(table, test) | {"asset_id": table.id, "check_name": test}
        if is_skipped:
            return row | self._ran("skipped")
        seen = table.seen_by(test)
        self.known |= {defect for defect in seen if defect.table == table.number}
        is_failure = test == "volume" or table.tests[test] == "error"
        row |= self._ran("pass" if not seen else "fail" if is_failure else "warn")
        if test != "volume":
            return row | {"failures": 5 * len(seen)}
        findings = [
            {"symptom": d.kind, "period": str(d.day), "metric": "row_count", "size": 0.7}
            for d in sorted(seen, key=lambda defect: defect.number)
        ]
        window = {"charted_from": DAYS[0], "window_start": DAYS[0], "window_end": DAYS[-1]}
        return row | window | {"bad_findings": json.dumps(findings), "sees": "row_count"}

    def _check(self, table, test):
        name = "pillars.volume_anomalies" if test == "volume" else test
        return {
            "node_id": f"test.shop.{test}_{table.name}",
            "check_id": f"{table.id}:{test}",
            "resource_type": "test",
            "test_name": name,
            "severity": table.tests[test],
        }

    def _define(self, tables, removed=()):
        nodes = [{"node_id": key, "is_removed": True} for key in removed]
        for table in tables:
            own = {"node_id": table.id, "resource_type": table.id.split(".")[0], "name": table.name}
            own |= {"materialized": table.materialized, "relation_identifier": str(table.number)}
            own |= {"run_every_seconds": 1e9, "has_source_freshness": False}
            nodes.append(own | {"parent_ids": "\n".join(parent.id for parent in table.parents)})
            nodes += (
                self._check(table, test) | {"name": test, "rule": test, "parent_ids": table.id}
                for test in table.tests
            )
        self.facts.append(("manifest", self._tick(), nodes))

    def _ran(self, outcome):
        times = {"started_at": self._tick(), "run_at": self._tick()}
        return times | {
            "outcome": outcome,
            "status": outcome,
            "invocation_id": str(len(self.facts)),
        }

    def _store(self, kind, started, results, rebuilds=()):
        marker = {"kind": kind, "started_at": started, "finished_at": self._tick()}
        self.facts.append(
            ("run", marker | {"invocation_id": str(len(self.facts))}, results, rebuilds)
        )

    def _tick(self, hours=0):
        self.now += timedelta(hours=hours, seconds=1)
        return self.now
