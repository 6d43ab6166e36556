"""One cause is one incident, and a table's own fault is never hidden by another's."""

import pytest

from harness.artifacts import finding, findings, freshness, result
from harness.mornings import counts, day
from pillars import PillarsError
from pillars.status.formats import as_text

pytestmark = pytest.mark.long

VOLUME, TABLE, RECONCILES = (
    f"pillars.{name}" for name in ("volume_anomalies", "table_anomalies", "reconciles")
)


def found(number, symptom, metric, in_window=True, **about):
    about = {"symptom": symptom, "expected": 1, "in_window": in_window, "grade": "unusual"} | about
    return finding(day(number) if number is not None else None, 100, "fail", metric, **about)


def mismatch(number, symptom="too_few_rows", size=0.13, **about):
    return found(number, symptom, "row_count", grade="wrong", scope="step", size=size, **about)


def reconciles(shop, model, other):
    check = shop.test(RECONCILES, model, severity="warn")
    shop.nodes[check]["depends_on"]["nodes"].append(other)
    return check


def edit(shop, model, **config):
    shop.nodes[model]["checksum"] = {"checksum": str(shop.nodes[model].get("checksum"))}
    shop.nodes[model]["config"]["meta"]["pillars"] |= config


def roots(shop):
    return sorted(row["root_cause_asset_name"] for row in shop.open_incidents())


def news(shop):
    return [(one["event"], one["asset_name"]) for one in shop.alerts()]


def test_a_quiet_day_upstream_hides_no_broken_join(shop):
    fact = shop.model("fact", shop.feed, checksum={"checksum": "a"})
    mart = shop.model("mart", fact)
    step, own = reconciles(shop, fact, shop.feed), shop.test(VOLUME, fact, severity="warn")
    shop.morning(1, dict.fromkeys([shop.check, step, own], counts(1)))
    edit(shop, fact)
    quiet = dict.fromkeys([shop.check, own], counts(2, {1: 600}))
    shop.morning(2, quiet | {step: counts(2, {}, mismatch(1))})
    assert roots(shop) == ["fact", "raw.feed"]
    shop.pillars.accept("raw.feed", reason="a quiet day")
    (incident,) = shop.open_incidents()
    assert "Its SQL changed" in incident["detail"]
    assert shop.contracts(shop.feed, fact, mart) == ["unknown", "warning", "warning"]
    assert not shop.pillars.gate("mart")


def test_a_stuck_source_is_one_incident_across_pillars_symptoms_and_days(shop):
    age = shop.test("pillars.freshness", shop.feed, severity="warn")
    joined = shop.test(TABLE, shop.model("mart", shop.feed), severity="warn")
    shop.morning(1, {shop.check: counts(1), joined: counts(1), age: freshness(day(1), 9999)})
    nulls = found(1, "nulls:rain", "null_pct(rain)", grade="wrong")
    shop.morning(
        2,
        {shop.check: counts(2, {1: 0}), joined: counts(2, {}, nulls), age: freshness(day(1), 9999)},
    )
    assert news(shop) == [("opened", "raw.feed")]
    more = [nulls | {"in_window": False}, nulls | {"period_start": day(2)}]
    stale = {age: freshness(day(1), 40, "fail"), joined: counts(3, {}, *more)}
    shop.morning(3, stale | {shop.check: counts(3, {1: 0, 2: 0})})
    assert (shop.endings(), news(shop)) == ([None], [("escalated", "raw.feed")])


def test_an_older_incident_keeps_its_root_and_an_old_stale_source_explains_no_edit(shop):
    age = shop.test("pillars.freshness", shop.feed, severity="warn")
    orders = shop.model("orders", shop.feed, checksum={"checksum": "a"})
    payments = shop.model("payments", orders, shop.source("raw.payments"), owner="finance")
    of_orders, of_payments = (shop.test(VOLUME, on, severity="warn") for on in (orders, payments))
    fresh, stale = freshness(day(1), 9999), freshness(day(2), 20, "fail")
    shop.morning(1, {age: fresh, of_orders: counts(1), of_payments: counts(1)})
    shop.morning(2, {age: fresh, of_orders: counts(2), of_payments: counts(2, {1: 300})})
    shop.morning(3, {age: stale, of_orders: counts(3), of_payments: counts(3, {1: 300})})
    edit(shop, orders)
    shop.morning(4, {age: stale, of_orders: counts(4, {3: 500}), of_payments: counts(4, {1: 300})})
    by_root = {row["root_cause_asset_name"]: row for row in shop.open_incidents()}
    assert sorted(by_root) == ["orders", "payments", "raw.feed"]
    assert by_root["payments"]["owner"] == "finance"
    assert "Its SQL changed" in by_root["orders"]["detail"]


def test_more_rows_that_go_from_an_announced_day_are_news(shop):
    channel = found(1, "too_few_rows", "missing_segment_pct(channel)", subject="app", size=10)
    shop.morning(2, {shop.check: counts(2, {}, channel)})
    assert shop.events() == ["opened"]
    shop.morning(2, {shop.check: counts(2, {1: 450}, channel)}, hour=9)
    assert shop.events() == ["escalated"]


def test_rows_that_are_sent_again_with_the_next_load_end_the_incident(shop):
    model = shop.model("flights", shop.feed)
    by_event_day = shop.test(TABLE, model, severity="warn")
    shop.morning(2, dict.fromkeys([shop.check, by_event_day], counts(2)))
    shop.morning(3, {shop.check: counts(3, {2: 700}), by_event_day: counts(3, {1: 700})})
    assert news(shop) == [("opened", "raw.feed")]
    shop.morning(4, {shop.check: counts(4, {2: 700, 3: 1300}), by_event_day: counts(4)})
    assert (shop.endings(), shop.events()) == (["fixed"], ["resolved"])
    assert shop.contracts(shop.feed, model) == ["certified"] * 2


def test_a_backfill_that_makes_two_marts_grow_takes_one_acceptance(shop):
    marts = [shop.test(TABLE, shop.model(name, shop.feed), severity="warn") for name in "ab"]
    shop.morning(1, {shop.check: counts(1)} | dict.fromkeys(marts, findings(finding())))
    past = counts(2, {}, found(None, "changed_past", "past", grade="wrong"))
    grown = findings(found(None, "too_many_rows", "total_rows"))
    shop.morning(2, {shop.check: past} | dict.fromkeys(marts, grown))
    assert news(shop) == [("opened", "raw.feed")]
    shop.pillars.accept("raw.feed", reason="a backfill")
    assert shop.endings() == ["accepted"]


def test_rows_that_an_incremental_model_keeps_day_after_day_are_one_incident(shop):
    step = reconciles(shop, shop.model("fact", shop.feed, materialized="incremental"), shop.feed)
    shop.morning(1, {step: counts(1)})
    days = {2: 1, 3: -9, 4: -4, 5: 4}
    for number in days:
        kept = (mismatch(days[n], "too_many_rows", 0.002 * number) for n in days if n <= number)
        shop.morning(number, {step: counts(number, {}, *kept)})
    (incident,) = shop.open_incidents()
    assert "has since deleted" in incident["next_step"]
    assert shop.endings() == [None] and shop.query(
        "select max(revision) as n from pillars_stored_incidents"
    ) == [{"n": 0}]


def test_a_test_that_flaps_is_one_incident_from_its_second_failure_on(shop):
    flaky, events = shop.test("not_null", shop.feed, severity="warn"), []
    shop.pillars = shop.at(day(1, 8))
    shop.morning(0)
    for hour in range(8):
        shop.morning(1, {flaky: "pass" if hour % 2 else "warn"}, hour=hour)
        events += shop.events()
    assert (events, shop.endings()) == (["opened", "resolved", "opened"], ["fixed", None])
    assert shop.contracts(shop.feed) == ["certified"]
    shop.pillars = shop.at(day(1, 14))
    shop.morning(1, hour=8)
    assert (shop.events(), shop.endings()) == (["resolved"], ["fixed", "fixed"])


def test_an_input_whose_code_changed_is_the_one_root_of_what_breaks_below(shop):
    rates = shop.model("rates", kind="seed", checksum={"checksum": "a"})
    tests = [shop.test("unique", shop.model(name, rates), severity="warn") for name in "ab"]
    shop.morning(1)
    edit(shop, rates)
    shop.morning(2, dict.fromkeys(tests, "warn"))
    (told,) = shop.alerts()
    assert told["asset_name"] == "rates" and "rates's file changed" in told["detail"]
    shop.paste(told["commands"]["accept"])
    assert shop.endings() == ["accepted"]


def test_a_root_that_moves_to_a_table_without_an_owner_is_announced_and_a_repair_is_not(shop):
    shop.nodes[shop.feed]["config"]["meta"] = {}
    fact = shop.model("fact", shop.feed, materialized="incremental")
    past = shop.test(TABLE, shop.model("mart", fact, owner="finance"), severity="warn")
    shop.morning(1, {shop.check: counts(1), past: counts(1)})
    shop.morning(2, {shop.check: counts(2, {1: 300}), past: counts(2, {1: 300})})
    assert news(shop) == [("opened", "raw.feed")]
    shop.morning(3, {shop.check: counts(3), past: counts(3, {1: 300})})
    assert news(shop) == [("escalated", "fact")]
    changed = counts(4, {}, found(None, "changed_past", "past", grade="wrong"))
    shop.morning(4, {shop.check: counts(4), past: changed}, full_refresh=True)
    assert (shop.events(), shop.endings()) == (["resolved"], ["fixed"])
    assert "changed_past" in {
        row["accepted_symptoms"] for row in shop.query("from pillars_stored_check_states")
    }


def test_an_intended_change_is_quiet_at_the_merge_and_at_the_refresh_and_hides_no_short_load(shop):
    fact = shop.model("fact", shop.feed, materialized="incremental", checksum={"checksum": "a"})
    mart = shop.model("mart", fact)
    own, below = (shop.test(TABLE, on, severity="warn") for on in (fact, mart))
    shop.morning(1, dict.fromkeys([shop.check, own, below], counts(1)))

    def morning(number, odd, *more, **options):
        net = [found(n, "avg:amount", "avg", n == number - 1, size=0.2) for n in range(1, number)]
        results = dict.fromkeys([own, below], counts(number, odd, *net, *more))
        shop.morning(number, results | {shop.check: counts(number, odd)}, **options)
        return news(shop)

    edit(shop, fact, intended="revenue is now net of tax")
    assert morning(2, {1: 300}) == [("opened", "raw.feed")]
    assert morning(3, {}) == [("resolved", "raw.feed")]
    past = found(None, "changed_past", "past", grade="wrong", size=0.2)
    assert morning(4, {}) == morning(5, {}, past, full_refresh=True) == []
    assert shop.contracts(fact, mart) == ["certified"] * 2
    assert morning(6, {}) == []
    edit(shop, fact)  # the same value of `intended` covers nothing more
    assert morning(7, {}, found(6, "nulls:amount", "null_pct")) == [("opened", "fact")]


@pytest.mark.parametrize("intended", ["revenue is now net of tax", None])
def test_a_refresh_that_is_pending_is_said_and_alerts_nobody(shop, intended):
    fact = shop.model("fact", shop.feed, materialized="incremental", checksum={"checksum": "a"})
    mart = shop.model("mart", fact)
    shop.exposure("board", mart)

    def said():
        read = shop.pillars.explain("exposure:board")
        answers = [read.answers[mart], read.exposure_answers["board"]]
        return [
            "--select fact+ --full-refresh" in as_text(shop.pillars.explain("fact")),
            "follow the old code" in as_text(shop.pillars.explain()),
            *("still follow the old logic" in answer.text for answer in answers),
        ]

    shop.morning(1)
    assert said() == [False] * 4
    edit(shop, fact, intended=intended)
    shop.morning(2)
    shop.morning(3, {fact: "error"}, full_refresh=True)
    shop.morning(4)
    assert said() == [True] + [bool(intended)] * 3
    assert (shop.contracts(fact, mart), shop.alerts()) == (["certified"] * 2, [])
    shop.morning(5, full_refresh=True)
    assert said() == [False] * 4


def test_what_moves_at_a_full_refresh_is_put_down_to_the_commit(shop):
    fact = shop.model("fact", shop.feed, materialized="incremental", checksum={"checksum": "a"})
    own = shop.test(TABLE, fact, severity="warn")
    shop.morning(1, {own: counts(1)})
    edit(shop, fact)
    shop.morning(2, {own: counts(2)}, env={"GITHUB_SHA": "abc1234" + "0" * 33})
    past = found(None, "changed_past", "past")
    shop.morning(5, {own: counts(5, {}, past)}, full_refresh=True, env={"GITHUB_SHA": "f" * 40})
    assert (
        "Its SQL changed earlier (commit abc1234), and this full refresh"
        in shop.alerts()[0]["detail"]
    )


def test_another_rule_neither_clears_nor_is_accepted_with_a_failing_one(shop):
    fact = shop.model("fact", shop.feed)
    mart = shop.model("mart", fact)
    positive, other = (
        shop.test("expression_is_true", on, severity="warn", expression=rule)
        for on, rule in [(fact, "amount >= 0"), (mart, "id > 0")]
    )
    shop.morning(1)
    shop.morning(2, {positive: result("warn", failures=3)})
    assert shop.contracts(mart) == ["warning"]
    shop.morning(3, dict.fromkeys([positive, other], result("warn", failures=3)))
    shop.pillars.accept("fact", reason="refunds")
    assert roots(shop) == ["mart"]


def test_a_fault_keeps_its_incident_when_its_input_later_breaks_in_the_same_way(shop):
    orders = shop.model("orders", checksum={"checksum": "a"})
    payments = shop.model("payments", orders)
    of_orders, of_payments = (shop.test(VOLUME, on, severity="warn") for on in (orders, payments))
    shop.morning(2, {of_orders: counts(2), of_payments: counts(2, {1: 300})})
    edit(shop, orders)
    shop.morning(2, {of_orders: counts(2, {1: 300})}, hour=9, only=[orders])
    assert roots(shop) == ["orders", "payments"]


def test_an_old_day_that_only_the_source_changes_is_the_sources_incident(shop):
    fact = shop.model("fact", shop.feed, materialized="incremental")
    step = reconciles(shop, fact, shop.feed)
    shop.morning(1, {shop.check: counts(1), step: counts(1)})
    shop.morning(2, {shop.check: counts(2, {-9: 2000}), step: counts(2, {}, mismatch(-9))})
    assert roots(shop) == ["raw.feed"]
    shop.pillars.accept("raw.feed", reason="a backfill")
    assert (roots(shop), shop.contracts(fact)) == (["fact"], ["warning"])


def changed_past(size=0.04):
    return found(None, "changed_past", "past", grade="wrong", size=size)


def late_rows(number):
    return findings(found(number, "late_rows", "late_pct"))


@pytest.mark.parametrize("is_accepted_at_once", [True, False])
def test_a_backfill_is_one_incident_until_the_model_that_missed_it_is_refreshed(
    shop, is_accepted_at_once
):
    late = shop.test("pillars.late_arrivals", shop.feed, severity="warn")
    fact = shop.model("fact", shop.feed, materialized="incremental", owner="finance")
    step = reconciles(shop, fact, shop.feed)
    below = shop.test(TABLE, shop.model("mart", fact), severity="warn")

    def morning(number, results, **options):
        usual = dict.fromkeys([shop.check, step, below], counts(number))
        usual[late] = findings(finding(day(number - 1)))
        shop.morning(number, usual | results, **options)
        return news(shop)

    def missed(number):
        return {step: counts(number, {}, *(mismatch(n) for n in range(number - 30, -20)))}

    morning(1, {})
    backfilled = {shop.check: counts(2, {}, changed_past())}
    assert morning(2, backfilled | missed(2)) == [("opened", "raw.feed")]
    if not is_accepted_at_once:
        backfilled = {shop.check: counts(3, {}, changed_past())}
        assert morning(3, backfilled | missed(3) | {late: late_rows(2)}) == []
    said = shop.pillars.accept("raw.feed", reason="a backfill")
    assert {fault["asset_name"] for fault in said.other_faults} == {"fact"}
    (told,) = shop.alerts()
    assert (told["asset_name"], told["needs_full_refresh"]) == ("fact", True)
    assert told["next_step"].endswith("run dbt build --select fact+ --full-refresh")
    if is_accepted_at_once:
        assert morning(3, missed(3) | {late: late_rows(2)}) == []
    grown = {below: counts(4, {}, changed_past())}
    assert morning(4, grown, full_refresh=True) == [("resolved", "fact")]
    assert (shop.endings(), shop.contracts(shop.feed, fact)) == (["fixed"], ["certified"] * 2)
    assert morning(5, {late: late_rows(4)}) == [("opened", "raw.feed")]


def test_late_rows_and_the_model_that_missed_them_are_one_incident(shop):
    late = shop.test("pillars.late_arrivals", shop.feed, severity="warn")
    fact = shop.model("fact", shop.feed, materialized="incremental")
    step, on_time = reconciles(shop, fact, shop.feed), findings(finding(day(3)))
    shop.morning(1, {step: counts(1)})
    shop.morning(2, {late: late_rows(1), step: counts(2, {}, mismatch(-3))})
    assert roots(shop) == ["raw.feed"]
    shop.morning(3, {late: on_time, step: counts(3, {}, mismatch(-3))})
    assert roots(shop) == ["fact"]
    shop.morning(4, {late: on_time, step: counts(4)}, full_refresh=True)
    assert shop.endings() == ["fixed"]


def test_a_backfill_explains_no_mismatch_on_the_newest_day(shop):
    step = reconciles(shop, shop.model("fact", shop.feed, materialized="incremental"), shop.feed)
    shop.morning(1, {shop.check: counts(1), step: counts(1)})
    shop.morning(2, {shop.check: counts(2, {}, changed_past()), step: counts(2, {}, mismatch(1))})
    assert roots(shop) == ["fact", "raw.feed"]


def test_the_late_rows_that_mend_a_day_are_not_announced_on_the_next_morning(shop):
    late = shop.test("pillars.late_arrivals", shop.feed, severity="warn")
    shop.morning(2, {shop.check: counts(2, {1: 0})})
    shop.morning(3, {shop.check: counts(3)})
    shop.morning(4, {shop.check: counts(4), late: late_rows(3)})
    assert shop.endings() == ["fixed"]


@pytest.mark.parametrize(("size", "blamed"), [(27, []), (52, []), (70, ["fact"])])
def test_an_edited_table_is_blamed_only_for_more_than_its_input_shows(shop, size, blamed):
    fact = shop.model("fact", shop.feed, checksum={"checksum": "a"})
    own = shop.test(TABLE, fact, severity="warn")
    shop.morning(1, {shop.check: counts(1), own: counts(1)})
    edit(shop, fact)
    twice = [counts(2, {}, found(1, "too_many_rows", "duplicate_pct", size=n)) for n in (50, size)]
    shop.morning(2, dict(zip([shop.check, own], twice, strict=True)))
    assert roots(shop) == [*blamed, "raw.feed"]


@pytest.mark.parametrize("edited", ["fact", "mart"])
def test_an_edit_that_changes_the_past_does_not_hide_behind_a_repair_upstream(shop, edited):
    fact = shop.model("fact", shop.feed, checksum={"checksum": "a"})
    own = shop.test(TABLE, shop.model("mart", fact, checksum={"checksum": "a"}), severity="warn")
    shop.morning(1, dict.fromkeys([shop.check, own], counts(1)))
    shop.morning(2, dict.fromkeys([shop.check, own], counts(2, {1: 300})))
    edit(shop, f"model.shop.{edited}")
    shop.morning(3, {shop.check: counts(3), own: counts(3, {}, changed_past(0.3))})
    assert roots(shop) == [edited]


def test_an_edit_that_mends_a_table_may_change_the_past_below_it(shop):
    fact = shop.model("fact", shop.feed, checksum={"checksum": "a"})
    step = reconciles(shop, fact, shop.feed)
    below = shop.test(TABLE, shop.model("mart", fact), severity="warn")
    shop.morning(1, {step: counts(1), below: counts(1)})
    shop.morning(2, {step: counts(2, {}, mismatch(1)), below: counts(2)})
    edit(shop, fact)
    shop.morning(3, {step: counts(3), below: counts(3, {}, changed_past())})
    assert shop.endings() == ["fixed"]


def test_the_command_that_accepts_one_incident_leaves_another_of_the_same_check(shop):
    nulls, mix = found(1, "nulls:tax", "null_pct"), found(2, "distribution:carrier", "share")
    shop.morning(2, {shop.check: counts(2, {}, nulls)})
    assert "--incident" not in shop.alerts()[0]["commands"]["accept"]
    shop.morning(3, {shop.check: counts(3, {}, nulls | {"in_window": False}, mix)})
    shop.paste(shop.alerts()[0]["commands"]["accept"])
    assert shop.endings() == [None, "accepted"]
    with pytest.raises(PillarsError, match="has no open incident `zz`"):
        shop.pillars.accept("raw.feed", reason="a typo", incident="zz")
