"""A history file that 0.2 or 0.3 wrote and pruned opens whole, also after a kill half-way."""

import shutil
import signal
from types import SimpleNamespace

import duckdb
import pytest

from harness import processes, receivers
from harness.artifacts import finding, result
from harness.kills import kill_after
from harness.mornings import Mornings, counts, day
from harness.recorded import Release
from pillars.history import layout
from pillars.text.clock import now

VOLUME = "pillars.volume_anomalies"
SETTLE_OFTEN = "import pillars.history.settling as s; s.RESULTS_BETWEEN_SETTLEMENTS = 1"
PAST = "incident_id, asset_id, pillar, opened_at, resolved_at, resolution"
OPEN = "incident_id, root_cause_asset_id, opened_at, acknowledged_by"


@pytest.fixture(scope="module", params=["0.2.0", "0.3.0"])
def old(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("old")
    release, shop = Release(request.param, tmp_path_factory.mktemp("release")), Mornings(folder)
    (folder / "pillars.yml").write_text("routes: [{webhook_env: HOOK}]")
    sources = {
        name: shop.source(f"raw.{name}") for name in ("mended", "lost", "owed", "storm", "now")
    }
    checks = {name: shop.test(VOLUME, source, severity="warn") for name, source in sources.items()}
    mart_check = shop.test(VOLUME, shop.model("mart", sources["now"]), severity="warn")
    broken, slow = shop.model("broken"), shop.model("slow")
    shop.model("skipped", broken)
    known = shop.test("unique", shop.model("dirty"))

    def results(number):
        odd = {"mended": {44: 0} if number == 45 else {}, "lost": {45: 0}, "owed": {55: 0}}
        odd |= {"storm": {55: 0}, "now": {57: 0, 58: 0}}
        found = {checks[name]: counts(number, days) for name, days in odd.items()}
        found[mart_check] = found[checks["now"]]
        found[broken] = "error" if number in (41, 42, 43, 44, 47) or number >= 58 else "success"
        found[slow] = result("success", seconds=900 if number in (50, 59) else 100)
        return found | {known: result("fail", failures=2) if number >= 54 else "pass"}

    def pillars(*arguments, **more):
        arguments += ("--history-file", str(shop.file))
        done = release.pillars(folder, *map(str, arguments), **more)
        assert done.returncode == 0, done.stdout + done.stderr

    def mornings(first, last, **more):
        pillars(
            "ingest", *(shop.build(day(n, 6), results(n)) for n in range(first, last + 1)), **more
        )

    mornings(38, 48, before=SETTLE_OFTEN if request.param == "0.2.0" else "")
    mornings(49, 56)
    pillars("ack", "owed", "--by", "ana")
    pillars("accept", "storm", "--reason", "a storm")
    pillars("accept", "dirty", "--reason", "two known duplicates")
    with duckdb.connect(shop.file) as history:  # as if on that day
        history.execute(f"update {layout.LOADS} set loaded_at = finished_at")
        history.execute(
            f"update {layout.DECISIONS} set decided_at = decided_at + ?", [day(56, 9) - now()]
        )
    mornings(57, 59)
    with duckdb.connect(shop.file) as history:
        history.execute(
            f"""insert into {layout.LOADS} by name
            select * replace (
                load_id || 'x' as load_id, 'killed' as invocation_id, 'crash' as kind,
                0 as result_count, $at as started_at, $at as finished_at, $at as loaded_at
            )
            from {layout.LOADS} where kind = 'run_results' order by finished_at desc limit 1""",
            {"at": day(59, 7)},
        )
    with receivers.webhook() as server:
        pillars("alert", HOOK=f"http://{server.address}")
    pillars("prune", "--keep", "17 days")
    return SimpleNamespace(
        shop=shop,
        results=results,
        announced={message["incident_id"] for message in server.received},
        past=shop.query(f"select {PAST} from pillars_incidents where resolved_at is not null"),
        open=shop.query(f"select {OPEN} from pillars_open_incidents order by all"),
    )


@pytest.fixture
def shop(old, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pillars.yml").write_text("routes: [{webhook_env: HOOK}]")
    shop = Mornings(tmp_path)
    shop.nodes = old.shop.nodes
    shutil.copy(old.shop.file, shop.file)
    return shop


def alerts(shop, monkeypatch):
    with receivers.webhook() as server:
        monkeypatch.setenv("HOOK", f"http://{server.address}")
        shop.pillars.alert()
    return [(message["event"], message["asset_name"]) for message in server.received]


@pytest.mark.parametrize("killed_after", [None, layout.LOADS, layout.BALANCES, layout.ASSET_STATES])
def test_incidents_and_decisions_are_kept(old, shop, killed_after, monkeypatch):
    if killed_after:
        command, kill = ["status", "--history-file", shop.file], kill_after(killed_after)
        killed = processes.run("pillars", command, shop.file.parent, before=kill)
        assert killed.code == -signal.SIGKILL, killed.output
    assert alerts(shop, monkeypatch) == []
    assert shop.query(f"select {OPEN} from pillars_open_incidents order by all") == old.open
    assert {row["incident_id"] for row in old.open} == old.announced
    assert len(old.open) >= 4 and "ana" in str(old.open)

    def rows(incidents):  # all of an asset's slow runs had one id, which the open one keeps
        return sorted(str([*row.values()][row["asset_id"].endswith("slow") :]) for row in incidents)

    past = shop.query(f"select {PAST} from pillars_incidents where resolution <> 'merged'")
    assert rows(past) == rows(old.past)
    # The lost day still stands in 0.3, and 0.2 gave it up as unrepaired.
    assert len({row["resolution"] for row in past}) + len(old.open) == 8


def test_the_next_run_announces_only_what_has_changed(old, shop, monkeypatch):
    shop.morning(59, old.results(59) | {"model.shop.broken": "success"}, hour=9)
    assert sorted(alerts(shop, monkeypatch)) == [("resolved", "broken"), ("resolved", "dbt")]
    shop.pillars.accept("storm", undo=True)
    shop.pillars.accept("dirty", undo=True)
    assert ("opened", "dirty") in alerts(shop, monkeypatch)


def test_rows_that_0_3_knew_to_be_kept_or_wrong_still_count(
    tmp_path, tmp_path_factory, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    release, shop = Release("0.3.0", tmp_path_factory.mktemp("release")), Mornings(tmp_path)
    mended, empty, quiet = (shop.source(f"raw.{name}") for name in ("mended", "empty", "quiet"))
    checks = [shop.test(VOLUME, source, severity="warn") for source in (mended, empty, quiet)]
    kept, accepted = (shop.model(name, mended, materialized="incremental") for name in "ab")
    below = shop.model("below", empty)

    def results(number, *odd):
        return {check: counts(number, days) for check, days in zip(checks, odd, strict=True)}

    nulls = finding(day(57), 100, "fail", "null_pct", symptom="nulls:amount")
    mornings = [results(57, {56: 300}, {}, {}), results(58, {}, {57: 0}, {})]
    mornings[1][checks[2]] = counts(58, {}, nulls)
    for arguments in [
        ["ingest", *(shop.build(day(57 + n, 6), found) for n, found in enumerate(mornings))],
        ["accept", "b", "--reason", "its lookback reloaded the day"],
        ["accept", "quiet", "--dates", f"{day(57):%F}", "--reason", "a known outage"],
    ]:
        done = release.pillars(tmp_path, *map(str, [*arguments, "--history-file", shop.file]))
        assert done.returncode == 0, done.stdout + done.stderr
    before = shop.query(f"select {OPEN} from pillars_open_incidents order by all")

    assert [one.states for one in shop.pillars.gate("below").failures] == [["wrong"]]
    assert shop.query(f"select {OPEN} from pillars_open_incidents order by all") == before
    assert shop.contracts(kept, accepted, below) == ["warning", "certified", "warning"]
    shop.morning(59, results(59, {}, {}, {}), full_refresh=True)
    assert (shop.open_incidents(), shop.contracts(kept, below)) == ([], ["certified"] * 2)
