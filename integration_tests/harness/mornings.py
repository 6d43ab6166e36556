"""A project's mornings without dbt: made-up artifacts, a history file, and the real commands.

shop = Mornings(tmp_path)
feed = shop.source("raw.feed")
volume = shop.test("pillars.volume_anomalies", feed, severity="warn")
shop.morning(1, {volume: counts(1, {0: 500})})   # yesterday's load had half of its rows
assert shop.contract(feed) == "warning"
"""

import shlex
from datetime import timedelta

import duckdb
from typer.testing import CliRunner

from harness.artifacts import Artifacts, finding, findings
from pillars import Project
from pillars.alerts import ledger
from pillars.alerts.delivery import EVERYTHING, read_situation
from pillars.alerts.plan import plan_route
from pillars.cli.app import app
from pillars.history import layout, open_state
from pillars.text.clock import now

USUAL = 1000
_DAY_ZERO = (now() - timedelta(days=60)).replace(hour=0, minute=0, second=0, microsecond=0)


def day(number, hour=0):
    return _DAY_ZERO + timedelta(days=number, hours=hour)


def counts(morning, odd=None, *others, window=1, **payload):
    """What a volume check finds that morning. `odd` has the rows of the days that are unusual."""
    listed = []
    for number in range(morning - 30, morning):
        rows = (odd or {}).get(number, USUAL)
        band = {"expected": USUAL, "lower_bound": 0.8 * USUAL, "upper_bound": 1.2 * USUAL}
        listed.append(
            finding(
                day(number),
                rows,
                "pass" if 0.8 * USUAL <= rows <= 1.2 * USUAL else "fail",
                in_window=number >= morning - window,
                detail=f"it has {rows} rows on day {number}; expected about {USUAL}",
                **band,
            )
        )
    return findings(*listed, *others, **payload)


class Mornings(Artifacts):
    def __init__(self, folder):
        super().__init__(folder / "runs")
        self.file = folder / "history.duckdb"
        # The mornings are weeks ago, and no story is about what the clock has done since.
        self.pillars = self.at(None)

    def at(self, time):
        """The commands, with the views' clock at this time."""
        variables = {"pillars_max_check_age": "99 years"} | (
            {"pillars_as_of": time} if time else {}
        )
        return Project(history_file=self.file, vars=variables)

    def paste(self, command):
        done = CliRunner().invoke(app, shlex.split(command)[1:])
        assert done.exit_code == 0, done.output or done.exception

    def model(self, name, *parents, owner=None, **options):
        """With a test that passes unless a story says otherwise."""
        meta = {"owner": owner, "pillars": {"run_every": "99 years"}}
        model = super().model(name, *parents, meta=meta, **options)
        self.test("not_null", model, column_name="id")
        return model

    def morning(self, number, results=None, hour=6, **options):
        self.pillars.ingest(self.build(day(number, hour), results, **options))

    def query(self, sql):
        with duckdb.connect(self.file) as connection:
            cursor = connection.execute(sql)
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]

    def status(self):
        return {row["asset_id"]: row for row in self.query("from pillars_asset_status")}

    def contracts(self, *assets):
        status = self.status()
        return [status[asset]["data_contract_status"] for asset in assets]

    def open_incidents(self):
        return self.query("from pillars_open_incidents order by opened_at, root_cause_asset_id")

    def endings(self):
        rows = self.query("from pillars_incidents order by opened_at, asset_id")
        return [row["resolution"] for row in rows]

    def alerts(self):
        """The documents that a route without filters gets now."""
        with open_state(self.pillars.options) as history:
            told = ledger.read(history)
            situation = read_situation(history, [EVERYTHING], told, None)
            plan = plan_route(EVERYTHING, situation, told[EVERYTHING.variable])
            sent = [ledger.delivered(EVERYTHING.variable, message) for message in plan.messages]
            history.append(layout.ALERTS, [*ledger.silent_changes(plan), *sent])
        return [message.document for message in plan.messages]

    def events(self):
        return [message["event"] for message in self.alerts()]
