"""`pillars alert --recheck` leaves the database alone until something may be due."""

from datetime import timedelta

import pytest

from harness import receivers
from harness.artifacts import Artifacts, freshness
from pillars.text.clock import now

pytestmark = pytest.mark.only("duckdb")

RESTED, LOOKED = "History is not read again until", "0 messages sent"
LATER = """
import datetime, pillars.alerts.next_look as look
look.now = lambda real=look.now: real() + datetime.timedelta(hours={})
"""


@pytest.fixture
def shop(new_project):
    """Its one table goes stale in two hours."""
    project = new_project()
    project.runs = runs = Artifacts(project.folder / "runs")
    project.orders = runs.model("orders")
    loaded = now().replace(microsecond=0) - timedelta(hours=1)
    project.deadline = loaded + timedelta(hours=3)
    runs.build(loaded, {runs.test("pillars.freshness", project.orders): freshness(loaded, 3)})
    runs.ingest(project)
    project.write("pillars.yml", {"routes": [{"webhook_env": "HOOK"}]})
    with receivers.webhook() as project.hook:
        yield project


def watch(shop, recheck="4h", hours_later=0):
    hook = {"HOOK": f"http://{shop.hook.address}"}
    return shop.pillars("alert", "--recheck", recheck, env=hook, before=LATER.format(hours_later))


def test_it_does_not_connect_until_the_next_deadline(shop):
    assert LOOKED in watch(shop).stdout
    shop.database.path.unlink()
    rested = watch(shop, hours_later=1.9)
    assert (rested.code, rested.stdout) == (0, f"{RESTED} {shop.deadline:%Y-%m-%d %H:%M} UTC.\n")
    assert "There is no database" in watch(shop, hours_later=2.1).stderr


def test_other_news_waits_no_longer_than_was_asked_and_a_failed_send_does_not_wait(shop):
    watch(shop, "1h")
    shop.runs.build(now() - timedelta(minutes=1), {shop.orders: "error"})
    shop.runs.ingest(shop)
    assert RESTED in watch(shop, "1h", hours_later=0.9).stdout
    shop.hook.status = 500
    assert watch(shop, "1h", hours_later=1.1).code == 2
    shop.hook.status = 200
    assert "1 message sent" in watch(shop, "1h", hours_later=1.1).stdout


def test_it_looks_now_after_a_change_of_routes_or_interval_or_a_damaged_file(shop):
    watch(shop)
    assert LOOKED in watch(shop, "10 minutes").stdout
    [file] = (shop.folder / "target/pillars-watch").iterdir()
    file.write_bytes(b"\xff")
    assert LOOKED in watch(shop).stdout
    shop.write("pillars.yml", {"routes": [{"webhook_env": "HOOK", "pillar": "quality"}]})
    assert LOOKED in watch(shop).stdout
    assert "'soon' is not a duration" in watch(shop, "soon").stderr


def test_a_run_log_is_read_every_time(shop):
    columns = {"pipeline_name": "text", "status": "text", "start_time": "timestamp"}
    shop.database.create_table("loads", columns | {"end_time": "timestamp", "batch_date": "date"})
    shop.configure(vars={"pillars_run_log": "main.loads"})
    assert shop.pillars("ingest", shop.runs.build(now() - timedelta(minutes=1))).code == 0
    assert [RESTED in watch(shop).stdout for _ in range(2)] == [False, False]
    assert list((shop.folder / "target/pillars-watch").iterdir())
