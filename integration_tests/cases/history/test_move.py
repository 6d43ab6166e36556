"""A history file moves into the warehouse whole, also from 0.2 and after a kill half-way."""

import shutil
from contextlib import suppress

import pytest

from harness import receivers
from harness.artifacts import result
from harness.mornings import Mornings, counts, day
from harness.recorded import Release
from pillars import PillarsError, Project
from pillars.history import History, layout, open_state
from pillars.history.markers import counted_loads
from pillars.text.clock import now

pytestmark = pytest.mark.only("duckdb", "postgres")

AWKWARD = "tab\there, 'quotes', \\N and é"
INCIDENTS = "incident_id, asset_id, opened_at, resolved_at, resolution"
QUERIES = {
    "pillars_incidents": INCIDENTS,
    "pillars_open_incidents": "incident_id, acknowledged_by, detail",
    "pillars_asset_status": "asset_id, data_contract_status",
    "pillars_run_history": "invocation_id, unique_id, finished_at, message",
    "pillars_anomalies": "check_id, period_start, observed, status",
    layout.DECISIONS: "decision_id, asset_id, note",
}


def story(folder):
    shop = Mornings(folder)
    (folder / "pillars.yml").write_text("routes: [{webhook_env: HOOK}]")
    owed, storm = (
        shop.test("pillars.volume_anomalies", shop.source(f"raw.{name}"), severity="warn")
        for name in ("owed", "storm")
    )
    mended, broken = shop.model("mended"), shop.model("broken")
    # Only the clock opens its incident, so the id is worked out anew by every command.
    shop.nodes[shop.model("overdue")]["config"]["meta"]["pillars"]["run_every"] = "1 hour"
    shop.results = lambda number: {
        **dict.fromkeys([owed, storm], counts(number, {56: 0})),
        mended: "error" if number == 55 else "success",
        broken: result("error", AWKWARD) if number >= 57 else "success",
    }
    return shop


@pytest.fixture(scope="module", params=["today", "0.2.0"])
def old(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("file")
    shop = story(folder)
    runs = [shop.build(day(number, 6), shop.results(number)) for number in (55, 56, 57)]
    with receivers.webhook() as server, pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("HOOK", hook := f"http://{server.address}")
        if request.param == "today":
            shop.pillars.ingest(*runs)
            shop.pillars.ack("owed", by="ana")
            shop.pillars.accept("storm", reason="a storm")
            shop.pillars.alert()
            # Two incidents ended before this, and must stay pruned when state is worked out anew.
            assert shop.pillars.prune(
                f"{(now() - day(56, 12)).total_seconds():.0f} seconds"
            ).results
        else:
            release = Release(request.param, tmp_path_factory.mktemp("release"))
            commands = [["ingest", *runs], ["ack", "owed", "--by", "ana"]]
            for command in [*commands, ["accept", "storm", "--reason", "a storm"], ["alert"]]:
                done = release.pillars(folder, *command, "--history-file", shop.file, HOOK=hook)
                assert done.returncode == 0, done.stderr
        shop.announced = {message["asset_name"] for message in server.received}
        shop.content = content(Project(history_file=shutil.copy(shop.file, folder / "read.duckdb")))
    return shop


@pytest.fixture
def project(new_project, monkeypatch):
    project = new_project()
    project.write("pillars.yml", "routes: [{webhook_env: HOOK}]")
    monkeypatch.chdir(project.folder)
    return project


def content(pillars):
    with open_state(pillars.options) as history:
        found = {
            name: sorted(map(str, history.rows(f"select {columns} from {history.relation(name)}")))
            for name, columns in QUERIES.items()
        }
        for table in (layout.NODES, layout.RESULTS, layout.FINDINGS):
            rows = f"from {history.relation(table)} where load_id in ({counted_loads(history)})"
            found[table] = history.rows(f"select count(*) as total {rows}")
    return found


def alerts(monkeypatch):
    with receivers.webhook() as server:
        monkeypatch.setenv("HOOK", f"http://{server.address}")
        Project().alert()
    return [(message["event"], message["asset_name"]) for message in server.received]


def move_until_killed(file, table, monkeypatch):
    """It dies when it has appended half of that table's rows to the warehouse."""
    append = History.append

    def dying(history, name, rows):
        is_last = name == table and len(rows) > 1 and not history.options.is_apart
        append(history, name, rows[: len(rows) // 2] if is_last else rows)
        if is_last:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
        patch.setattr(History, "append", dying)
        Project(history_file=file).move_history()


def test_all_of_it_arrives_once_however_often_the_move_is_killed(old, project, monkeypatch):
    before = old.file.read_bytes()
    for table in (layout.DECISIONS, layout.RESULTS, layout.LOADS):
        move_until_killed(old.file, table, monkeypatch)
        with pytest.raises(PillarsError, match="run `pillars move-history` again"):
            alerts(monkeypatch)
    Project(history_file=old.file).move_history()
    assert old.file.read_bytes() == before
    assert content(Project()) == old.content
    assert all(old.content.values()) and "ana" in str(old.content["pillars_open_incidents"])
    assert (old.announced, alerts(monkeypatch)) == ({"raw.owed", "broken", "overdue"}, [])

    results = old.results(58) | {"model.shop.broken": "success"}
    Project().ingest(old.build(day(58, 6), results, only=()))
    assert alerts(monkeypatch) == [("resolved", "broken")]


def test_a_second_move_brings_what_is_new_and_another_history_is_refused(project, tmp_path):
    shop = story(tmp_path)
    shop.morning(55, shop.results(55), target="dev")
    done = project.pillars("move-history", env={"PILLARS_HISTORY_FILE": str(shop.file)})
    assert done.stdout.startswith(f"Copied 1 run into {project.history_schema}"), done.output
    shop.morning(57, shop.results(57))
    assert [shop.pillars.move_history().runs for _ in range(2)] == [1, 0]
    assert content(Project()) == content(shop.pillars)

    other = Project(history_file=tmp_path / "other.duckdb")
    other.ingest(shop.build(day(58, 6)))
    with pytest.raises(PillarsError, match="already holds another history"):
        other.move_history()
    other.ingest(shop.build(day(59, 6), target="prod"))
    with pytest.raises(PillarsError, match=r"other\.duckdb is that of the dbt target 'prod'"):
        other.move_history()
    with pytest.raises(PillarsError, match="with --history-file"):
        Project().move_history()
    assert content(Project()) == content(shop.pillars)
