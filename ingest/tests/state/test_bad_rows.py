"""Which tables hold bad rows, for which days, and what the gate makes of that."""

import pytest

from harness.artifacts import finding
from harness.mornings import counts, day

pytestmark = pytest.mark.long

VOLUME, TABLE = "pillars.volume_anomalies", "pillars.table_anomalies"


def bad(number, symptom, metric, grade):
    return finding(day(number), 100, "fail", metric, symptom=symptom, grade=grade, expected=1)


def reconciled(shop, name, **options):
    model = shop.model(name, shop.feed, **options)
    check = shop.test("pillars.reconciles", model, severity="warn")
    shop.nodes[check]["depends_on"]["nodes"].append(shop.feed)
    return model, check


def periods(shop):
    names = ("period_start", "period_end", "grade", "is_inherited")
    return {
        row["asset_name"]: [*map(row.get, names)] for row in shop.query("from pillars_bad_periods")
    }


def test_a_day_loaded_twice_fails_the_default_gate_below_and_a_quiet_one_does_not(shop):
    _, step = reconciled(shop, "follows")
    shop.model("summary", shop.feed)
    shop.morning(2, {shop.check: counts(2, {1: 600}), step: counts(2)})
    assert shop.pillars.gate()
    shop.pillars.accept("raw.feed", reason="a holiday")
    assert periods(shop) == {}
    twice = bad(2, "too_many_rows", "duplicate_pct", "wrong")
    shop.morning(3, {shop.check: counts(3, {1: 600}, twice), step: counts(3)})
    assert periods(shop) == {
        "raw.feed": [day(2), day(3), "wrong", False],
        "follows": [day(2), day(3), "wrong", True],
        "summary": [None, None, "wrong", True],
    }
    assert [one.states for one in shop.pillars.gate().failures] == [["wrong"]] * 3
    assert shop.pillars.gate(fail_on="blocked,stale,overdue,skipped,errored,expired")
    assert [row["grade"] for row in shop.pillars.bad_periods("follows")] == ["wrong"]


def test_an_incremental_model_keeps_bad_rows_through_any_number_of_builds(shop):
    fact = shop.model("fact", shop.model("staged", shop.feed), materialized="incremental")
    models = [key for key in shop.nodes if key.startswith("model.")]
    shop.morning(1, {shop.check: counts(1)})
    shop.morning(2, {shop.check: counts(2, {1: 300})})
    for hour in range(7, 12):
        shop.build(day(2, hour), only=models, command="run")
    shop.pillars.ingest(shop.folder)
    for number in (3, 4):
        shop.morning(number, {shop.check: counts(number)})
        assert shop.contracts(*models) == ["certified", "warning"]
    shop.nodes[fact]["config"]["full_refresh"] = False
    shop.morning(5, {shop.check: counts(5)}, full_refresh=True)
    assert shop.contracts(fact) == ["warning"]


def test_a_fault_that_is_found_late_reaches_what_was_built_since_and_nothing_else(shop):
    (mart, step), earlier = reconciled(shop, "mart"), shop.model("earlier", shop.feed)
    shop.morning(0, {shop.check: counts(0), step: counts(0)})
    shop.morning(2, {step: counts(2)}, only=[key for key in shop.nodes if "mart" in key])
    assert shop.contracts(mart, earlier) == ["certified"] * 2
    shop.morning(2, {shop.check: counts(2, {1: 300})}, hour=8, only=(), command="test")
    assert shop.contracts(mart, earlier) == ["warning", "certified"]


def test_a_pass_clears_only_the_faults_that_its_check_would_see(shop):
    fact, step = reconciled(shop, "fact", materialized="incremental")
    shop.morning(2, {shop.check: counts(2, {1: 300}), step: counts(2)})
    shop.morning(3, {shop.check: counts(3), step: counts(3)})
    assert shop.contracts(fact) == ["certified"]
    nulls = bad(3, "nulls:customer", "null_pct", "wrong")
    shop.morning(4, {shop.check: counts(4, {}, nulls), step: counts(4)})
    shop.morning(5, {shop.check: counts(5), step: counts(5)})
    assert periods(shop) == {"fact": [day(3), day(4), "wrong", True]}


def test_accepted_dates_cover_how_much_data_there_is_here_and_below(shop):
    below = shop.test(TABLE, shop.model("mart", shop.feed), severity="warn")
    shop.morning(1, {shop.check: counts(1), below: counts(1)})
    shop.pillars.accept("raw.feed", reason="a holiday", dates=f"{day(1):%F}..{day(2):%F}")
    total = bad(1, "sum:revenue", "sum", "unusual")
    shop.morning(2, {shop.check: counts(2, {1: 0}), below: counts(2, {1: 0}, total)})
    assert shop.alerts() == []
    cents = bad(2, "avg:amount", "avg(amount)", "wrong")
    shop.morning(3, {shop.check: counts(3, {1: 0, 2: 400}, cents)}, only=())
    assert ["avg(amount)" in one["title"] for one in shop.alerts()] == [True]


def test_a_missing_day_broke_when_it_fell_due(shop):
    gaps = shop.test("pillars.gaps", shop.feed, severity="warn", due_after="31 hours")
    shop.morning(6, {gaps: counts(6, {2: 0}, window=7)})
    assert shop.open_incidents()[0]["opened_at"] == day(3, 7)
    assert [row["symptom"] for row in shop.query("from pillars_bad_periods")] == ["no_rows"]


def test_a_model_that_is_pointed_at_another_source_keeps_its_rows_until_it_is_refreshed(shop):
    other = shop.source("raw.other")
    fact = shop.model("fact", shop.feed, materialized="incremental")
    shop.morning(2, {shop.check: counts(2, {1: 300})})
    shop.nodes[fact]["depends_on"]["nodes"] = [other]
    shop.morning(3, {shop.check: counts(3, {1: 300})})
    assert shop.contracts(fact) == ["warning"]
    shop.morning(4, {shop.check: counts(4, {1: 300})}, full_refresh=True)
    assert shop.contracts(fact) == ["certified"]


@pytest.mark.parametrize(
    ("rule", "symptom", "days"),
    [
        ("unique", "too_many_rows", [day(1), day(2)]),
        ("not_null", "nulls:id", [day(1), day(2)]),
        ("not_null", "too_many_rows", [None, None]),
    ],
)
def test_a_rule_takes_its_days_from_a_check_that_sees_the_same_rows(shop, rule, symptom, days):
    test = shop.test(rule, shop.feed, severity="warn", column_name="ID")
    shop.nodes[test]["column_name"] = "ID"
    fact, step = reconciled(shop, "fact", materialized="incremental")
    sees = {"sees": ["too_many_rows", "nulls:id"]}
    shop.morning(1, {shop.check: counts(1), step: counts(1, **sees)})
    found = counts(2, {}, bad(1, symptom, "share", "wrong"))
    shop.morning(2, {shop.check: found, test: "warn", step: counts(2, **sees)})
    rows = shop.query("from pillars_bad_periods where asset_name = 'fact' order by 4 nulls first")
    assert [rows[0]["period_start"], rows[0]["period_end"]] == days
    shop.morning(3, {shop.check: counts(3), step: counts(3, **sees)})
    assert shop.contracts(fact) == ["certified" if days[0] else "warning"]


def test_a_check_of_some_columns_clears_no_fault_of_another(shop):
    watched = {"all": ["*"], "that": ["*:tax"], "other": ["*:net"]}
    facts = [shop.model(name, shop.feed, materialized="incremental") for name in watched]
    checks = [shop.test(TABLE, fact, severity="warn", columns="some") for fact in facts]
    for number, found in [(2, [bad(1, "nulls:tax", "null_pct", "wrong")]), (3, [])]:
        passes = (counts(number, sees=sees) for sees in watched.values())
        results = dict(zip(checks, passes, strict=True))
        shop.morning(number, results | {shop.check: counts(number, {}, *found)})
    assert shop.contracts(*facts) == ["certified", "certified", "warning"]


def test_a_check_clears_a_fault_of_a_column_that_was_renamed_on_the_way(shop):
    staged, renaming = reconciled(shop, "staged", materialized="view")
    facts = [shop.model(name, staged, materialized="incremental") for name in ("that", "other")]
    checks = [renaming, *(shop.test("pillars.reconciles", one, severity="warn") for one in facts)]
    watched = [["avg:amount", "price as amount"], ["avg:amount"], ["avg:tax"]]
    for number, found in [(2, [bad(1, "avg:price", "typical", "wrong")]), (3, [])]:
        results = {k: counts(number, sees=sees) for k, sees in zip(checks, watched, strict=True)}
        shop.morning(number, results | {shop.check: counts(number, {}, *found)})
    assert shop.contracts(*facts) == ["certified", "warning"]


def test_days_that_pass_only_because_a_fault_was_learned_are_not_good(shop):
    """Days 1 to 5 are rewritten at once. The check fails three, and takes the rest for normal."""

    def rewritten(failing, passing=()):
        result = counts(6, dict.fromkeys([*failing, *passing], 300), window=5)
        for one in result["payload"]["findings"]:
            one["status"] = "pass" if one["period_start"] in map(day, passing) else one["status"]
        return result

    def bad_days():
        rows = shop.query("from pillars_bad_periods order by period_start")
        return [row["period_start"] for row in rows], {row["incident_id"] for row in rows}

    shop.morning(6, {shop.check: counts(6)})
    shop.morning(6, {shop.check: rewritten([1, 2, 3], [4, 5])}, hour=8)
    days, incidents = bad_days()
    assert days == [day(number) for number in range(1, 6)]
    shop.morning(6, {shop.check: rewritten([4])}, hour=9)
    assert bad_days() == ([day(4)], incidents)
