"""A fault that takes another form downstream is still one incident, and one acceptance."""

import pytest

from harness.artifacts import finding
from harness.mornings import counts, day

VOLUME, TABLE = "pillars.volume_anomalies", "pillars.table_anomalies"


def bad(morning, symptom, *days):
    about = {"symptom": symptom, "expected": 1}
    listed = [
        finding(day(n), 100, "fail", symptom, in_window=n == morning - 1, **about) for n in days
    ]
    return counts(morning, {}, *listed)


def roots(shop):
    return sorted(row["root_cause_asset_name"] for row in shop.open_incidents())


def test_a_marts_total_belongs_with_the_rows_that_it_sums(shop):
    results = {}
    for name, cause in enumerate(["avg:amount", "nulls:amount", "too_few_rows", "distribution:a"]):
        feed = shop.source(f"raw.feed{name}")
        mart = shop.model(f"mart{name}", shop.model(f"staged{name}", feed))
        results[shop.test(TABLE, feed, severity="warn")] = bad(2, cause, 1)
        results[shop.test(TABLE, mart, severity="warn")] = bad(2, "sum:revenue", 1)
    results[shop.test(TABLE, shop.model("apart"), severity="warn")] = bad(2, "sum:revenue", 1)
    shop.morning(2, results)
    assert roots(shop) == ["apart", "raw.feed0", "raw.feed1", "raw.feed2", "raw.feed3"]
    shop.pillars.accept("raw.feed0", reason="prices are in cents now")
    assert shop.contracts("model.shop.mart0", "model.shop.mart1") == ["certified", "warning"]


def test_a_total_that_goes_wrong_after_the_rows_did_is_news(shop):
    total = shop.test(TABLE, shop.model("mart", shop.feed), severity="warn")
    shop.morning(2, {shop.check: bad(2, "nulls:postcode", 1), total: counts(2)})
    shop.morning(3, {shop.check: bad(3, "nulls:postcode", 1, 2), total: bad(3, "sum:revenue", 2)})
    assert roots(shop) == ["mart", "raw.feed"]


@pytest.mark.parametrize(
    "options", [{"check": "volume_anomalies"}, {"dates": f"{day(1):%F}"}], ids=["check", "dates"]
)
def test_accepting_a_check_accepts_the_kept_rows_that_it_sees(shop, options):
    fact = shop.model("fact", shop.feed, materialized="incremental")
    summary = shop.model("summary", fact)
    own = shop.test(VOLUME, fact, severity="warn")
    shop.morning(2, dict.fromkeys([shop.check, own], counts(2, {1: 300})))
    shop.morning(3, {shop.check: counts(3), own: counts(3, {1: 300})})
    assert shop.pillars.accept("fact", reason="not worth a rebuild", **options).other_faults == []
    shop.morning(4, {shop.check: counts(4), own: counts(4, {1: 300})})
    assert (shop.contracts(fact, summary), shop.endings()) == (["certified"] * 2, ["accepted"])


def test_but_not_those_that_it_cannot_see(shop):
    fact = shop.model("fact", shop.feed, materialized="incremental")
    own = shop.test(VOLUME, fact, severity="warn")
    nulls = finding(day(1), 100, "fail", "null_pct(amount)", symptom="nulls:amount")
    shop.morning(2, {shop.check: counts(2, {1: 300}, nulls), own: counts(2, {1: 300})})
    shop.morning(3, {shop.check: counts(3), own: counts(3, {1: 300})})
    said = shop.pillars.accept("fact", reason="a quiet day", check="volume_anomalies")
    assert [fault["status"] for fault in said.other_faults] == ["inherited"]
    assert shop.contracts(fact) == ["warning"]
