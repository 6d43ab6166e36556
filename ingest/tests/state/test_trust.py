"""What `certified` means, over several days."""

import pytest

from harness.artifacts import finding, freshness, result
from harness.mornings import counts, day
from pillars import PillarsError

pytestmark = pytest.mark.long

VOLUME, TABLE = "pillars.volume_anomalies", "pillars.table_anomalies"


def lost(number, carriers, in_window=True, share=10):
    about = {"symptom": "too_few_rows", "subject": carriers, "in_window": in_window, "expected": 0}
    about["detail"] = f"{carriers} is gone on day {number}"
    return finding(day(number), share, "fail", "missing_segment_pct(carrier)", **about)


def changed_past(direction, size):
    about = {"symptom": "changed_past", "subject": f"row_count:{direction}", "size": size}
    return finding(None, None, "fail", "past", detail=f"its past is {direction} by {size}", **about)


def test_a_changed_past_or_a_test_that_begins_to_warn_caps_the_marts(shop):
    fact = shop.model("fact", shop.feed)
    mart, deduplicated = shop.model("mart", fact), shop.model("deduplicated", fact)
    report = shop.model("report", deduplicated)
    past = shop.test(TABLE, fact, severity="warn")
    unique, _ = (
        shop.test("unique", on, severity="warn", column_name="id") for on in (fact, deduplicated)
    )
    shop.morning(1)
    shop.morning(2, {unique: result("warn", failures=50)})
    assert shop.contracts(mart, deduplicated, report) == ["warning", "certified", "certified"]
    assert shop.open_incidents()[0]["affected_assets"] == "mart"
    assert [one.states for one in shop.pillars.gate("mart").failures] == [["wrong"]]
    assert shop.pillars.gate("deduplicated", fail_on="warning")
    assert shop.alerts()[0]["title"].startswith(
        "Quality incident: fact has 50 duplicated values in id"
    )
    shop.morning(3, {past: counts(3, {}, changed_past("down", 0.2))})
    assert shop.contracts(mart, deduplicated, report) == ["warning"] * 3
    (incident,) = shop.open_incidents()
    assert incident["affected_assets"] == "deduplicated, mart, report"
    assert "join" in incident["next_step"]


def test_a_test_that_has_always_warned_is_only_listed(shop):
    mart = shop.model("mart", shop.feed)
    dirty = shop.test("unique", shop.feed, severity="warn")
    for number in (1, 2):
        shop.morning(number, {dirty: "warn"})
    row = shop.status()[mart]
    assert row["data_contract_status"] == "certified"
    assert row["upstream_incidents"] == "quality incident in raw.feed"


def test_a_table_keeps_what_it_was_built_from(shop):
    view = shop.model("staged", shop.feed, materialized="view")
    table = shop.model("mart", view, owner="platform")
    incremental = shop.model("fact", view, materialized="incremental", owner="finance")
    below = shop.model("summary", incremental)
    assets = shop.feed, view, table, incremental, below
    shop.morning(1, {shop.check: counts(1)})
    shop.morning(2, {shop.check: counts(2, {1: 300})})
    assert shop.events() == ["opened"]
    shop.pillars.ack("raw.feed", by="ana")

    shop.morning(2, {shop.check: counts(2)}, hour=10, only=(), command="test")
    assert shop.contracts(*assets) == ["certified", "certified", "warning", "warning", "warning"]
    shop.morning(3, {shop.check: counts(3)})
    assert shop.contracts(*assets) == ["certified"] * 3 + ["warning"] * 2
    (incident,) = shop.open_incidents()
    assert (incident["owner"], incident["acknowledged_by"]) == ("finance", None)
    assert incident["next_step"].endswith("dbt build --select fact+ --full-refresh")
    (told,) = shop.alerts()
    assert (told["event"], told["owner"], told["needs_full_refresh"]) == (
        "escalated",
        "finance",
        True,
    )

    shop.morning(4, {shop.check: counts(4)}, full_refresh=True)
    assert shop.contracts(*assets) == ["certified"] * 5
    assert (shop.endings(), shop.events()) == (["fixed"], ["resolved"])


def test_an_incremental_model_is_cleared_by_its_own_check_or_an_acceptance(shop):
    checked, accepted, other = (
        shop.model(name, shop.feed, materialized="incremental") for name in ("a", "b", "c")
    )
    own = shop.test(VOLUME, checked, severity="warn")
    shop.morning(1, {shop.check: counts(1), own: counts(1)})
    shop.morning(2, {shop.check: counts(2, {1: 300}), own: counts(2, {1: 300})})
    shop.morning(3, {shop.check: counts(3), own: counts(3, {1: 300})})
    assert shop.contracts(checked, accepted, other) == ["warning"] * 3
    shop.morning(4, {shop.check: counts(4), own: counts(4)})
    shop.pillars.accept("b", reason="its lookback reloaded the day")
    assert shop.contracts(checked, accepted, other) == ["certified", "certified", "warning"]
    shop.pillars.accept("b", undo=True)
    assert shop.contracts(accepted) == ["warning"]
    assert len(shop.open_incidents()) == 1


def test_what_was_skipped_while_its_input_was_bad_holds_nothing(shop):
    incremental = shop.model("fact", shop.feed, materialized="incremental")
    key = shop.test("unique", shop.feed)
    for number, outcome in enumerate(["pass", "fail", "pass"]):
        shop.morning(number, {key: outcome})
    assert (shop.contracts(incremental), shop.endings()) == (["certified"], ["fixed"])


def test_a_table_built_from_a_stale_source_needs_only_an_ordinary_build(shop):
    incremental = shop.model("fact", shop.feed, materialized="incremental")
    age = shop.test("pillars.freshness", shop.feed, severity="warn")
    shop.morning(1, {age: freshness(day(1), 10_000)})
    shop.morning(2, {age: freshness(day(1), 2, "fail")})
    shop.morning(2, {age: freshness(day(2, 9), 10_000)}, hour=10, only=(), command="test")
    assert shop.contracts(shop.feed, incremental) == ["certified", "warning"]
    shop.morning(3, {age: freshness(day(3), 10_000)})
    assert (shop.contracts(incremental), shop.endings()) == (["certified"], ["fixed"])


@pytest.mark.parametrize(("rows", "last_day"), [(300, 31), (700, 8)], ids=["severe", "mild"])
def test_a_bad_period_stands(shop, rows, last_day):
    shop.nodes[shop.check]["config"]["severity"] = "error"
    shop.morning(2, {shop.check: counts(2, {1: rows})})
    assert not shop.pillars.gate()
    shop.morning(last_day, {shop.check: counts(last_day, {1: rows})})
    assert (shop.contracts(shop.feed), shop.endings()) == (["warning"], [None])
    assert shop.pillars.gate()  # as in dbt, only the window blocks
    shop.morning(last_day + 1, {shop.check: counts(last_day + 1, {1: rows})})
    assert (shop.contracts(shop.feed), shop.endings()) == (["certified"], ["unrepaired"])
    shop.morning(last_day + 2, {shop.check: counts(last_day + 2, {1: rows})})
    assert shop.endings() == ["unrepaired"]


@pytest.mark.parametrize(
    ("mended_on", "still_bad", "ending"),
    [(41, 0, "fixed"), (44, 0, "fixed"), (41, 20, "unrepaired")],
)
def test_mended_sql_also_mends_the_days_that_have_left_the_chart(
    shop, mended_on, still_bad, ending
):
    mart = shop.model("mart", checksum={"checksum": "a"})
    check = shop.test(VOLUME, mart, severity="warn")
    shop.morning(39, {check: counts(39)})
    shop.nodes[mart]["checksum"] = {"checksum": "b"}
    for number in sorted({40, mended_on - 1}):
        shop.morning(number, {check: counts(number, dict.fromkeys(range(number), 300))})
    for number in (mended_on, 55):
        shop.morning(number, {check: counts(number, dict.fromkeys(range(still_bad), 300))})
    assert shop.endings() == [ending]


def test_an_acknowledged_period_stands_until_it_is_accepted(shop):
    shop.morning(2, {shop.check: counts(2, {1: 700})})
    shop.pillars.ack("source:raw")
    shop.morning(40, {shop.check: counts(40)})
    assert shop.endings() == [None]
    shop.pillars.accept("raw.feed+", reason="a holiday")
    assert (shop.contracts(shop.feed), shop.endings()) == (["certified"], ["accepted"])


def test_an_accepted_day_counts_again_once_it_is_twice_as_bad(shop):
    shop.morning(2, {shop.check: counts(2, {1: 700})})
    shop.pillars.accept("raw.feed", reason="a holiday")
    shop.morning(3, {shop.check: counts(3, {1: 650})})
    assert shop.contracts(shop.feed) == ["certified"]
    shop.morning(4, {shop.check: counts(4, {1: 100})})
    assert (shop.contracts(shop.feed), shop.endings()) == (["warning"], ["accepted", None])


def test_a_chart_that_passes_the_same_numbers_repairs_nothing(shop):
    shop.morning(2, {shop.check: counts(2, {1: 300})})
    charted = counts(3, {1: 300})
    for entry in charted["payload"]["findings"]:
        entry["status"] = "pass"
    shop.morning(3, {shop.check: charted})
    assert shop.endings() == [None]


def test_every_period_is_judged_but_none_from_before_the_first_run(shop):
    odd = {-10: 0}
    shop.morning(1, {shop.check: counts(1, odd)})
    assert shop.endings() == []
    odd[2] = 0  # while it did not run
    shop.morning(4, {shop.check: counts(4, odd)})
    odd[0] = 100  # deleted long after it was judged
    shop.morning(5, {shop.check: counts(5, odd)})
    details = [row["detail"].split(";")[0] for row in shop.open_incidents()]
    assert details == ["it has 0 rows on day 2", "it has 100 rows on day 0"]


def test_a_period_from_before_the_first_run_counts_once_it_goes_bad(shop):
    shop.morning(1, {shop.check: counts(1, {-10: 0})})
    shop.morning(2, {shop.check: counts(2, {-10: 0, -5: 700})})
    details = [row["detail"].split(";")[0] for row in shop.open_incidents()]
    assert details == ["it has 700 rows on day -5"]


def test_a_new_fault_is_news_and_the_same_one_is_not(shop):
    def morning(number, odd, *more):
        gone = [lost(n, "aa", in_window=n == number - 1) for n in range(1, number)]
        shop.morning(number, {shop.check: counts(number, odd, *gone, *more)})
        return [(message["event"], message["title"].split(": ", 2)[2]) for message in shop.alerts()]

    assert morning(2, {}) == [("opened", "aa is gone on day 1")]
    assert morning(3, {}) == []
    assert morning(4, {3: 510}) == [("escalated", "it has 510 rows on day 3")]
    assert morning(5, {3: 510}, changed_past("up", 0.06)) == [("opened", "its past is up by 0.06")]
    assert morning(6, {3: 510}, changed_past("up", 0.07)) == []
    assert morning(7, {3: 510}, changed_past("down", 0.16)) == [
        ("escalated", "its past is down by 0.16")
    ]
    assert morning(8, {3: 510}, changed_past("down", 0.4)) == [
        ("escalated", "its past is down by 0.4")
    ]


def test_a_lasting_change_is_quiet_downstream_too_and_hides_no_other(shop):
    mart = shop.model("mart", shop.feed)
    late = shop.test(TABLE, mart, severity="warn")

    def found(number, carriers):
        return counts(
            number,
            {},
            *(lost(n, "aa", False) for n in range(1, number - 1)),
            lost(number - 1, carriers),
        )

    shop.morning(2, {shop.check: found(2, "aa"), late: counts(2)})
    shop.pillars.accept("raw.feed", reason="two carriers merged", lasting=True)
    for number in (3, 4):
        shop.morning(number, dict.fromkeys([shop.check, late], found(number, "aa")))
    assert (shop.contracts(shop.feed, mart), shop.alerts()) == (["certified"] * 2, [])
    shop.morning(5, dict.fromkeys([shop.check, late], found(5, "aa,bb")))
    assert shop.events() == ["opened"]
    with pytest.raises(PillarsError, match="takes no --dates"):
        shop.pillars.accept("mart", reason="x", lasting=True, dates="2024-03-04")


def test_one_fault_in_three_tables_is_one_incident_whichever_is_tested_first(shop):
    fact = shop.model("fact", shop.feed)
    checks = [
        shop.check,
        *(shop.test(VOLUME, on, severity="warn") for on in (fact, shop.model("mart", fact))),
    ]
    shop.morning(2, dict.fromkeys(checks, counts(2, {1: 300})))
    shop.morning(3, dict.fromkeys(checks, counts(3)))
    assert shop.endings() == ["fixed"]
    shop.morning(4, dict.fromkeys(checks[1:], counts(4, {3: 300})), only=())
    assert shop.events() == ["opened"]
    shop.morning(4, {shop.check: counts(4, {3: 300})}, hour=8, only=())
    assert (shop.endings(), shop.events()) == (["fixed", "merged", None], ["opened"])
    shop.morning(5, dict.fromkeys(checks, counts(5)))
    assert shop.events() == ["resolved", "resolved"]


def test_two_bad_days_that_are_found_together_are_announced_once(shop):
    mart = shop.test(VOLUME, shop.model("mart", shop.feed), severity="warn")
    shop.morning(2, dict.fromkeys([shop.check, mart], counts(2)))
    weekend = counts(5, {3: 750, 4: 100}, window=2)
    shop.morning(5, {shop.check: weekend}, only=())
    assert shop.events() == ["opened"]
    shop.morning(5, {mart: weekend}, hour=8, only=())
    assert shop.events() == []


def test_the_rerun_command_builds_what_fail_fast_skipped(shop):
    broken, unrelated = shop.model("broken"), shop.model("unrelated")
    shop.model("child", broken)
    shop.morning(1, {broken: "error", unrelated: "skipped"}, fail_fast=True)
    assert shop.alerts()[0]["rerun_selection"] == ["broken+", "unrelated+"]


def test_an_incident_says_whose_sql_changed_in_the_run_that_broke_it(shop):
    staged = shop.model("staged", checksum={"checksum": "a"})
    mart = shop.model("mart", staged, checksum={"checksum": "a"})
    unique = shop.test("unique", mart, severity="warn")
    for number, (changed, outcome) in enumerate(
        [(None, "pass"), (staged, "warn"), (None, "pass"), (mart, "warn")]
    ):
        if changed:
            shop.nodes[changed]["checksum"] = {"checksum": "b"}
        shop.morning(number, {unique: outcome}, env={"GITHUB_SHA": f"{number}" * 40})
    assert [row["detail"] for row in shop.query("from pillars_incidents order by opened_at")] == [
        "unique failed. staged's SQL changed in the run that broke it (commit 1111111).",
        "unique failed. Its SQL changed in the run that broke it (commit 3333333).",
    ]


@pytest.mark.parametrize(
    ("asset", "options", "covered"),
    [
        ("raw.feed", {}, "feed:4 feed:5 feed:4 feed:5 feed: mart:4 mart:5 skipped:"),
        ("raw.feed", {"check": "unique"}, "feed: skipped:"),
        ("raw.feed", {"check": "gaps"}, "feed:4 feed:5 feed:4 feed:5 mart:4 mart:5"),
        ("raw.feed", {"dates": f"{day(3):%F} .. {day(4):%F}"}, "feed:4 feed:4 mart:4"),
        ("raw.feed", {"dates": f"{day(20):%F}"}, ""),
        ("mart", {}, "mart:3 mart:4 mart:5"),
    ],
)
def test_an_acceptance_covers_one_fault_downstream_and_nothing_else(shop, asset, options, covered):
    below = shop.test(VOLUME, shop.model("mart", shop.feed), severity="warn")
    gaps = shop.test("pillars.gaps", shop.feed, severity="warn", meta={"pillar": "quality"})
    empty = dict.fromkeys([shop.check, gaps], counts(6, {4: 0, 5: 0}, window=3))
    results = empty | {below: counts(6, {3: 0, 4: 0, 5: 0}, window=3)}
    results |= {shop.test("unique", shop.feed): "fail", shop.model("skipped", shop.feed): "skipped"}
    shop.morning(6, results, only=())
    days = {f"{day(number):%F}": number for number in range(6)} | {"": ""}
    assert sorted(
        f"{fault['asset_name'].split('.')[-1]}:{days[(fault['failing_periods'] or '')[:10]]}"
        for fault in shop.pillars.accept(asset, reason="expected", **options).faults
    ) == sorted(covered.split())


def test_an_accepted_failure_counts_again_with_more_rows(shop):
    unique = shop.test("unique", shop.feed)
    shop.morning(1, {unique: result("fail", failures=2)})
    shop.pillars.accept("raw.feed", reason="two known duplicates")
    shop.morning(2, {unique: result("fail", failures=2)})
    assert shop.endings() == ["accepted"]
    shop.morning(3, {unique: result("fail", failures=3)})
    assert shop.open_incidents()[0]["opened_at"] > day(3)


def test_state_that_lags_its_facts_is_unknown_until_the_next_command(shop, monkeypatch):
    well, broken = shop.model("well"), shop.model("broken")
    shop.morning(1, {broken: "error"})
    new = shop.model("new")
    with monkeypatch.context() as killed:
        killed.setattr("pillars.history.states.updating.State.update", lambda state: None)
        shop.morning(2, {well: "error"})
    assert shop.contracts(well, broken, new) == ["unknown", "blocked", "unknown"]
    assert not shop.pillars.gate("well")
    assert shop.contracts(well, broken, new) == ["blocked", "certified", "certified"]


@pytest.mark.parametrize("is_accepted", [True, False])
@pytest.mark.parametrize(
    ("field", "first", "same", "other"),
    [("partition_key", "#1", "#3fa2c91b07de", "#00a2c91b07de"), ("subject", None, "aa", "bb")],
)
def test_a_private_group_is_the_same_once_it_has_a_digest(
    shop, is_accepted, field, first, same, other
):
    def morning(number, *names):
        days = [lost(n, None, n == number - 1) for n in range(1, number)]
        found = [one | {field: names[0]} for one in days]
        if field == "subject":
            found[-1][field] = names[0] and ",".join(names)
        else:
            found += [days[-1] | {field: name} for name in names[1:]]
        shop.morning(number, {shop.check: counts(number, {}, *found)})
        return len(shop.alerts())

    assert morning(2, first) == 1
    if is_accepted:
        shop.pillars.accept("raw.feed", reason="it has closed", lasting=True)
        assert shop.events() == ["resolved"]
    assert [morning(3, same), morning(4, same), morning(5, same, other)] == [0, 0, 1]
