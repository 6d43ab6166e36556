"""`metric_anomalies` and `distribution_shift`."""

import random
from datetime import datetime, timedelta

import pytest

from harness.checks import Cases

AS_OF = datetime(2024, 6, 5)
DAY, HOUR = timedelta(days=1), timedelta(hours=1)
CASES = Cases()


def table(name, value_type, stories, step=DAY):
    """Each story is a list of periods, and each period a list of values."""
    rows = [
        (story, AS_OF - back * step, value)
        for story, periods in stories.items()
        for back, values in enumerate(reversed(periods), start=1)
        for value in values
    ]
    CASES.table(name, {"story": "text", "at": "timestamp", "v": value_type}, rows)


def check(name, table, test="metric_anomalies", story=None, **arguments):
    scope = {"config": {"where": f"story = '{story}'"}} if story else {"partition_by": "story"}
    defaults = {"timestamp_column": "at", "column_name": "v", "as_of": str(AS_OF)}
    if test == "distribution_shift":
        defaults["show_values"] = True
    CASES.check(name, table, test, **scope, **defaults | arguments)


def scaled(factor):
    return [factor * value for value in range(91, 111)]


def month(values, last):
    return [values] * 28 + [last]


NUMBER_METRICS = ["sum", "avg", "min", "max", "median", "p95"]
AROUND_ZERO = [[(-1) ** day * (1 + day % 3)] for day in range(28)]
NUMBERS = {
    "steady": month(scaled(1), scaled(1.02)),
    "cents": month(scaled(1), scaled(100)),
    "negative": month(scaled(-1), scaled(-1.02)),
    "negative halved": month(scaled(-1), scaled(-0.5)),
    "sign flipped": month(scaled(1), scaled(-1)),
    "tiny doubled": month(scaled(1e-12), scaled(2e-12)),
    "huge halved": month(scaled(1e30), scaled(5e29)),
    "zero for weeks": [scaled(1)] * 15 + [[0] * 20] * 14,
    "one outlier": month(scaled(1), [*scaled(1)[1:], 300]),
    "around zero": [*AROUND_ZERO, [-2]],
    "far from zero": [*AROUND_ZERO, [500]],
    "vanished": month(scaled(1), []),
    "nulled": month(scaled(1), [None] * 20),
}
table("numbers", "double", NUMBERS)
check("numbers", "numbers", metrics=NUMBER_METRICS)
check("by_default", "numbers", story="cents")
check("drops", "numbers", metrics="avg", direction="drop")
check("absolute", "numbers", story="negative halved", metrics="avg", min_change=60)
check("relative", "numbers", story="negative halved", metrics="avg", min_change_pct=60)
check("fixed", "numbers", story="steady", metrics="avg", max_change_pct=1)
check("own", "numbers", story="cents", column_name=None, expressions={"it's": "max(v) - min(v)"})
check("filtered_out", "numbers", story="nothing", metrics="avg")

table("odd", "double", {"nan": [[1.0]] * 8 + [["NaN"]], "null": [[None]] * 9, "new": [[1.0]] * 2})
check("odd", "odd", metrics=["avg", "null_pct"])

WORDS = ["a", "b", "c", "d"] * 10
table(
    "texts",
    "text",
    {
        "few nulls": month(WORDS, [None] * 3 + ["a", "b", "c", "d"] * 249 + ["a"]),
        "many nulls": month(WORDS, [None] * 8 + WORDS[8:]),
        "one null in five": month(WORDS, [None, *WORDS[:4]]),
        "blanks": month(WORDS, ["", " "] * 8 + WORDS[16:]),
        "one value": month(WORDS, ["a"] * 40),
    },
)
check("texts", "texts", metrics=["null_pct", "empty_pct", "distinct_count"])
check("text_by_default", "texts", story="blanks")

BY_HOUR = [[10.0 * (1 + hour % 24)] for hour in range(24 * 5)]
table(
    "hours",
    "double",
    {"on the bound": [*BY_HOUR[:-1], [288.0]], "up": [*BY_HOUR[:-1], [300.0]]},
    HOUR,
)
check("same_hour", "hours", metrics="sum", period="hour", max_change_pct=20)


def mix(**counts):
    return [name for name, count in counts.items() for _ in range(count)]


def drawn(size, length, seed):
    rng = random.Random(seed)
    return [rng.choices("abcd", (5, 3, 1, 1), k=size) for _ in range(length)]


USUAL, WEEKEND = mix(card=60, cash=30, gift=10), mix(card=15, cash=75, gift=10)
WEEKS = [WEEKEND if back % 7 in (2, 3) else USUAL for back in range(21, -1, -1)]
table(
    "mixes",
    "text",
    {
        "steady": [USUAL] * 15 + [mix(card=56, cash=33, gift=11)],
        "new value": [USUAL] * 15 + [mix(card=30, cash=30, gift=10, crypto=30)],
        "value gone": [USUAL] * 15 + [mix(card=90, gift=10)],
        "slight": [USUAL] * 15 + [mix(card=60, cash=16, gift=24)],
        "twice the rows": [USUAL] * 15 + [USUAL * 2],
        "nulled": [USUAL] * 15 + [[None] * 100],
        "always null": [[None] * 5] * 15,
        "vanished": [USUAL] * 15 + [[]],
        "young": [USUAL] * 4 + [WEEKEND],
        "weekend on a Tuesday": [*WEEKS[:-1], WEEKEND],
        "all different": [[f"{day}-{n}" for n in range(50)] for day in range(15)],
    },
)
check("mixes", "mixes", "distribution_shift")
check("keen", "mixes", "distribution_shift", "slight", sensitivity="high")
check("weighted", "mixes", "distribution_shift", "slight", row_count_column="10 * 1")
check("week_of_mixes", "mixes", "distribution_shift", "weekend on a Tuesday", window="7 days")
table("samples", "text", {str(size): drawn(size, 56, size) for size in (3, 8, 20)})
check("samples", "samples", "distribution_shift", window="28 days")

PRICES = [n / 4 for n in range(-20, 80)]
CODES = [200] * 90 + [404] * 10
table(
    "amounts",
    "decimal(12, 2)",
    {
        "steady": [PRICES] * 15 + [[price + 0.1 for price in PRICES]],
        "cents": [PRICES] * 15 + [[price * 100 for price in PRICES]],
        "codes": [CODES] * 15 + [[200] * 60 + [404] * 10 + [500] * 30],
    },
)
check("amounts", "amounts", "distribution_shift")

FILLED, NULLS, SPARSE = scaled(1), [None] * 20, [100.0] * 20 + [None] * 180
OUTAGES = {
    "five days": [FILLED] * 40 + [NULLS] * 5,
    "two months": [FILLED] * 20 + [NULLS] * 60,
    "again": [FILLED] * 30 + [NULLS] * 5 + [FILLED] * 10 + [NULLS] * 5,
    "one row a day": [[100.0]] * 40 + [[None]] * 5,
    "seldom filled": [SPARSE] * 20 + [[None] * 200] * 5,
}
NO_OUTAGES = {
    "mended": [FILLED] * 30 + [NULLS] * 20 + [FILLED] * 5,
    "null at weekends": [NULLS if back % 7 in (2, 3) else FILLED for back in range(40, -1, -1)],
    "null by chance": [[100.0, None] * 10] * 40 + [[None, None]],
}
table("outages", "double", OUTAGES | NO_OUTAGES)
check("null_outages", "outages", window="5 days")
check("mix_outages", "outages", "distribution_shift", window="5 days")
check("distinct_outage", "outages", story="again", window="5 days", metrics="distinct_count")
OWN = {"column_name": None, "expressions": {"total": "sum(v)"}}
check("own_outage", "outages", story="five days", window="5 days", **OWN)
check("own_never", "odd", story="null", **OWN)
table("blanked", "text", {"blanked": [WORDS] * 20 + [[""] * 40] * 5})
check("blank_outage", "blanked", story="blanked", window="5 days")
check("earlier_empty_day", "numbers", story="vanished", as_of="2024-06-06", metrics="avg")


def rotating(values_a_week, rows):
    """Twelve weeks in which so many of 200 rows have one of that week's coupons."""
    rng = random.Random(rows)
    return [
        [f"week {day // 7}, {rng.randrange(values_a_week)}" for _ in range(rows)]
        + [None] * (200 - rows)
        for day in range(84)
    ]


def clumpy():
    """Countries of a day's rows, of which a few big orders make up a fifth."""
    rng = random.Random(1)
    return [
        mix(NL=150, DE=50) + rng.choices(["FR", "ES", "PT", "IT", "BE", "AT"], k=2) * 25
        for _ in range(84)
    ]


def rarely_huge():
    rng = random.Random(2)
    return [
        [1e5 if rng.random() < 0.001 else rng.uniform(5, 15) for _ in range(60)] for _ in range(84)
    ]


CLUMPY, HUGE = clumpy(), rarely_huge()
RESTLESS = {"one coupon": rotating(1, 40), "five coupons": rotating(5, 200), "clumps": CLUMPY}
RESTLESS_FAULTS = {
    "clumps, lost": [*CLUMPY[:-1], [country for country in CLUMPY[-1] if country != "DE"]],
    "after an incident": [USUAL] * 20
    + [mix(card=90, gift=10)] * 3
    + [USUAL] * 9
    + [mix(card=90, gift=10)],
}
table("restless", "text", RESTLESS | RESTLESS_FAULTS)
check("restless", "restless", "distribution_shift", window="28 days")
table(
    "huge", "double", {"huge": HUGE, "cents": [*HUGE[:-1], [100 * value for value in scaled(0.1)]]}
)
check("huge", "huge", window="28 days")
MOVED = mix(card=30, cash=60, gift=10)
table(
    "moved",
    "text",
    {"for good": [USUAL] * 28 + [MOVED] * 4, "and back": [USUAL] * 28 + [MOVED] * 3 + [USUAL]},
)
check("moved", "moved", "distribution_shift")

REFUSALS = {
    "`metrics` must be among": {"metrics": ["mean"]},
    "`expressions` must map names": {"expressions": ["sum(v)"]},
    "it needs `column_name`": {"column_name": None},
    "it needs `timestamp_column`": {"timestamp_column": None},
    "`row_count_column` does not apply": {"row_count_column": "v"},
    "or to stand under a column": {"test": "distribution_shift", "column_name": None},
}
for number, arguments in enumerate(REFUSALS.values()):
    check(f"refused_{number}", "numbers", **arguments)


@pytest.fixture(scope="module")
def run(new_project):
    return CASES.run(new_project())


def about(result, story):
    found = [row for row in result.findings if row["partition_key"] == story]
    assert found, story
    return found


def failing(result, story=None):
    return {row["metric"] for row in about(result, story) if row["status"] == "fail"}


@pytest.mark.parametrize(
    ("story", "metrics"),
    [
        ("steady", []),
        ("cents", NUMBER_METRICS),
        ("negative", []),
        ("negative halved", NUMBER_METRICS),
        ("sign flipped", NUMBER_METRICS),
        ("tiny doubled", NUMBER_METRICS),
        ("huge halved", NUMBER_METRICS),
        ("zero for weeks", ["sum", "avg", "max", "median", "p95"]),
        ("around zero", []),
        ("far from zero", NUMBER_METRICS),
        ("vanished", ["row_count"]),
        ("nulled", ["row_count"]),
    ],
)
def test_metrics_of_numbers(run, story, metrics):
    assert failing(run["numbers"], story) == set(metrics)


def test_one_outlier_moves_the_maximum_and_not_the_median(run):
    assert failing(run["numbers"], "one outlier") - {"p95"} == {"max"}


def test_each_metric_is_measured(run):
    observed = {row["metric"]: row["observed"] for row in about(run["numbers"], "cents")}
    exact = {"sum": 201_000, "avg": 10_050, "min": 9100, "max": 11_000}
    assert {name: observed[name] for name in exact} == exact
    # Trino's percentiles are approximate.
    assert [observed["median"], observed["p95"]] == pytest.approx([10_050, 10_905], rel=0.01)


@pytest.mark.parametrize(
    ("story", "metrics"),
    [
        ("few nulls", []),
        ("many nulls", ["null_pct"]),
        ("one null in five", []),
        ("blanks", ["empty_pct"]),
        ("one value", ["distinct_count"]),
    ],
)
def test_metrics_of_text(run, story, metrics):
    assert failing(run["texts"], story) == set(metrics)


def test_default_metrics_suit_the_type(run):
    assert {row["metric"] for row in run["by_default"].findings} == {"null_pct", "empty_pct", "avg"}
    assert {row["metric"] for row in run["text_by_default"].findings} == {"null_pct", "empty_pct"}
    assert (
        run["by_default"]
        .failing[0]["detail"]
        .startswith("numbers has avg(v) of 10,050 on 2024-06-04; expected about 10")
    )


def test_own_expressions(run):
    [finding] = run["own"].failing
    assert (finding["metric"], finding["observed"]) == ("it's", 1900)


def test_direction_and_smallest_changes(run):
    assert failing(run["drops"], "cents") == set()
    assert failing(run["drops"], "huge halved") == {"avg"}
    assert failing(run["absolute"]) == failing(run["relative"]) == set()


def test_a_fixed_band_replaces_the_learned_one(run):
    [finding] = run["fixed"].failing
    assert finding["upper_bound"] == pytest.approx(100.5 * 1.01)


def test_a_fixed_band_compares_the_same_hour(run):
    [finding] = run["same_hour"].failing
    band = [finding[name] for name in ("lower_bound", "expected", "upper_bound")]
    assert (finding["partition_key"], band) == ("up", pytest.approx([192, 240, 288]))


def test_what_cannot_be_measured_is_never_fine(run):
    assert failing(run["odd"], "nan") == {"avg"}
    for story in ("null", "new"):
        assert {row["status"] for row in about(run["odd"], story)} == {"learning"}
    assert run["filtered_out"].failing


@pytest.mark.parametrize(
    ("story", "status"),
    [
        ("steady", "pass"),
        ("new value", "fail"),
        ("value gone", "fail"),
        ("slight", "pass"),
        ("twice the rows", "pass"),
        ("nulled", "fail"),
        ("always null", "learning"),
        ("vanished", "fail"),
        ("young", "learning"),
        ("weekend on a Tuesday", "fail"),
        ("all different", "pass"),
    ],
)
def test_mix_of_categories(run, story, status):
    assert [row["status"] for row in about(run["mixes"], story)] == [status]


def test_the_values_that_moved_are_named(run):
    assert about(run["mixes"], "new value")[0]["detail"] == (
        "mixes [new value] has a changed mix of v on 2024-06-04: "
        "crypto is 30.0% (expected 0.0%), card is 30.0% (expected 60.0%)"
    )
    assert "cash is 0.0% (expected 30.0%)" in about(run["mixes"], "value gone")[0]["detail"]


def test_more_rows_or_more_sensitivity_reveal_a_slight_shift(run):
    assert run["keen"].status == run["weighted"].status == "warn"


def test_a_weekend_may_have_its_own_mix(run):
    assert [row["period_start"][:10] for row in run["week_of_mixes"].failing] == ["2024-06-04"]


def test_small_periods_do_not_alarm_by_chance(run):
    assert run["samples"].payload["totals"] == {"fail": 0, "warn": 0, "learning": 0, "pass": 84}


def failing_days(result, story=None, metric=None):
    found = (row for row in about(result, story) if metric in (None, row["metric"]))
    return sorted({row["period_start"][5:10] for row in found if row["status"] == "fail"})


LAST_FIVE_DAYS = ["05-31", "06-01", "06-02", "06-03", "06-04"]


@pytest.mark.parametrize("story", OUTAGES)
def test_a_column_that_goes_null_fails_on_every_day(run, story):
    assert failing_days(run["null_outages"], story, "null_pct") == LAST_FIVE_DAYS
    assert failing_days(run["mix_outages"], story) == LAST_FIVE_DAYS


@pytest.mark.parametrize("story", NO_OUTAGES)
def test_nulls_that_are_no_outage(run, story):
    assert failing_days(run["null_outages"], story) == failing_days(run["mix_outages"], story) == []


@pytest.mark.parametrize("name", ["distinct_outage", "own_outage", "blank_outage"])
def test_no_metric_learns_an_outage(run, name):
    assert failing_days(run[name]) == LAST_FIVE_DAYS


def test_an_outage_is_named(run):
    def newest(name, story=None):
        finding = about(run[name], story)[0]
        return finding["detail"].split(" has ", 1)[1].split(" (")[0], finding["symptom"]

    assert newest("null_outages", "five days") == (
        "null_pct(v) of 100 on 2024-06-04; expected about 0",
        "nulls:v",
    )
    assert newest("mix_outages", "five days") == ("only nulls in v on 2024-06-04", "nulls:v")
    assert newest("mixes", "vanished") == ("no rows on 2024-06-04", "too_few_rows")
    assert newest("numbers", "nulled")[1] == "nulls:v"
    assert newest("own_outage")[0] == "no value for total on 2024-06-04; it usually has one"


def test_an_expression_that_never_has_a_value_is_no_pass(run):
    assert [row["status"] for row in run["own_never"].findings] == ["learning"]


def test_an_empty_day_before_the_window_is_charted_as_failing(run):
    charted = [row for row in run["earlier_empty_day"].payload["findings"] if not row["in_window"]]
    assert [row["period_start"][:10] for row in charted if row["status"] == "fail"] == [
        "2024-06-04"
    ]


@pytest.mark.parametrize("story", RESTLESS)
def test_a_restless_mix_is_quiet(run, story):
    assert {row["status"] for row in about(run["restless"], story)} == {"pass"}


@pytest.mark.parametrize("story", RESTLESS_FAULTS)
def test_restlessness_hides_no_fault(run, story):
    assert failing_days(run["restless"], story)[-1:] == ["06-04"]


def test_rare_huge_values_do_not_fail_an_average_but_a_changed_unit_does(run):
    assert max(row["observed"] for row in about(run["huge"], "huge")) > 1000
    assert failing_days(run["huge"], "huge") == []
    assert failing_days(run["huge"], "cents") == ["06-04"]


def test_a_mix_that_changed_for_good_is_marked_as_the_new_normal(run):
    verdicts = {
        row["partition_key"]: (row["status"], row["is_new_normal"]) for row in run["moved"].findings
    }
    assert verdicts == {"for good": ("pass", True), "and back": ("pass", False)}


def test_mix_of_numbers(run):
    assert failing(run["amounts"], "steady") == set()
    assert " to 1,975 is " in about(run["amounts"], "cents")[0]["detail"]
    assert "500 is 30.0% (expected 0.0%)" in about(run["amounts"], "codes")[0]["detail"]


@pytest.mark.parametrize(("number", "message"), list(enumerate(REFUSALS)))
def test_a_wrong_argument_is_named(run, number, message):
    assert run[f"refused_{number}"].status == "error"
    assert message in run[f"refused_{number}"].message
