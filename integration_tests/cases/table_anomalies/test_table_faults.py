"""One line watches a whole table: each fault gets one finding, and a restless table gets none."""

import hashlib
import random
from datetime import date, datetime, timedelta

import pytest

from benchmarks import generated_tables
from harness import samples
from harness.checks import Cases

CHECK = "pillars.table_anomalies"
DAYS = samples.days("2024-01-01", "2024-04-14")
JUDGED = {"window": "28 days", "as_of": "2024-04-15 00:10"}
COLUMNS = {
    "at": "timestamp",
    "order_id": "bigint",
    "channel": "text",
    "post code": "text",
    "amount": "double",
    "contact": "text",
    "internal": "text",
}
CHANNELS = ["Web"] * 3 + ["iOS"] * 2 + ["it's \\ {{ 1 }}"]


def orders(start, length, count, rng):
    for n in range(count):
        at = start + length * n / count
        yield {
            "at": at,
            "order_id": int(at.timestamp()),
            "channel": CHANNELS[n % 6],
            "post code": str(rng.randrange(10000, 99999)),
            "amount": round(rng.lognormvariate(3, 0.3), 2),
            "contact": f"buyer{n % 4}@example.com",
            "internal": "fine",
        }


def put(column, value, every=2):
    def change(rows):
        return [
            row | {column: value(row[column]) if callable(value) else value}
            if n % every == 0
            else row
            for n, row in enumerate(rows)
        ]

    return change


def without(channel):
    return lambda rows: [row for row in rows if row["channel"] != channel]


# The day, what happens to its rows, and the finding's symptom and sentence.
FAULTS = {
    "03-18": (lambda rows: [], "too_few_rows", "loaded no rows on 2024-03-18; expected about 96"),
    "03-20": (
        lambda rows: rows[:72],
        "too_few_rows",
        "lacks 25% of its usual rows on 2024-03-20: 6 hours with few or none, the first from 18:00",
    ),
    "03-22": (
        lambda rows: rows + rows[:32],
        "too_many_rows",
        "has 25% duplicate rows on 2024-03-22; usually 0%",
    ),
    "03-24": (
        without("iOS"),
        "too_few_rows",
        "has no rows with channel = iOS on 2024-03-24; expected about 32",
    ),
    "03-26": (
        put("post code", None, 1),
        "nulls:post code",
        "has post code null in 100% of rows on 2024-03-26; usually 0%",
    ),
    "03-28": (
        put("amount", -1),
        "distribution:amount",
        "has amount = -1 in 50% of rows on 2024-03-28; usually 0%",
    ),
    "03-30": (put("amount", lambda old: old * 100, 1), "avg:amount", "has a typical amount of "),
    "04-01": (
        put("channel", lambda old: old.replace("iOS", "ios"), 1),
        "distribution:channel",
        "has channel = ios in 33% of rows on 2024-04-01; usually 0%."
        " It seems to replace channel = iOS",
    ),
    "04-03": (
        put("order_id", 424242),
        "distribution:order_id",
        "has a new value of order_id in 50% of rows on 2024-04-03. `pillars why` names it",
    ),
    "03-19": (
        put("order_id", 0, 4),
        "distribution:order_id",
        "has a new value of order_id in 25% of rows on 2024-03-19. `pillars why` names it",
    ),
    "04-05": (
        put("contact", "someone@example.com"),
        "distribution:contact",
        "has a new value of contact in 50% of rows on 2024-04-05. `pillars why` names it",
    ),
    "04-07": (
        lambda rows: rows + put("amount", lambda old: old + 1, 1)(rows[:32]),
        "too_many_rows",
        "repeats a value of order_id in 25% of rows on 2024-04-07; usually 0%",
    ),
    "04-09": (without(CHANNELS[5]), "too_few_rows", f"has no rows with channel = {CHANNELS[5]} on"),
    "04-10": (put("amount", lambda old: old * 1.609, 1), "avg:amount", "has a typical amount of 3"),
    "04-08": (put("amount", None, 12), "nulls:amount", "has amount null in 8% of rows"),
    "04-06": (
        put("post code", lambda old: f"{old}-0000"),
        "distribution:post code",
        "has a typical length of 7.12 in post code on 2024-04-06; expected about 5",
    ),
    "04-11": (
        put("channel", "Kiosk", 5),
        "distribution:channel",
        "has channel = Kiosk in 21% of rows on 2024-04-11; usually 0%",
    ),
}
HARMLESS = {
    "04-12": put("internal", None, 1),
    "04-13": put("amount", lambda old: old * 1e6, 96),
    "04-14": put("amount", "NaN", 96),
}


def shop():
    rng = random.Random(0)
    changes = {day: fault[0] for day, fault in FAULTS.items()} | HARMLESS
    for day in DAYS:
        change = changes.get(f"{day:%m-%d}", list)
        for row in change(list(orders(day, timedelta(days=1), 96, rng))):
            yield tuple(row.values())


def hourly():
    rng = random.Random(0)
    for hour in samples.hours("2024-04-06", "2024-04-14 23:00"):
        rows = list(orders(hour, timedelta(hours=1), 48, rng))
        for row in without("iOS")(rows) if hour == datetime(2024, 4, 14, 9) else rows:
            yield row["at"], row["channel"]


def daily_totals():
    """Weekends bring in half as much, and so does one Thursday."""
    rng = random.Random(0)
    for day in DAYS:
        is_half = day.weekday() >= 5 or day == datetime(2024, 4, 11)
        yield day.date(), round(rng.gauss(11000, 500) / (2 if is_half else 1), 2)


def readings():
    """Each station repeats one reading on the last two days. Fog comes now and then."""
    rng, last = random.Random(0), {}
    for hour in samples.hours("2024-02-15", "2024-04-14 23:00"):
        day = (hour - DAYS[0]).days
        miles = {0: 6.5, 4: 7.5, 9: 6.8}.get(day % 13, 9.8) * (0.25 if day == 99 else 1)
        for station in "ABC":
            if hour < DAYS[-2]:
                last[station] = round(rng.gauss(50, 4), 1)
            yield hour, station, last[station], miles + rng.uniform(0, 0.2)


def fares():
    """One day is loaded twice, and the last has no fares."""
    rng = random.Random(0)
    for day in DAYS[-28:]:
        rows = [(day.date(), None if day == DAYS[-1] else rng.gauss(50, 5)) for _ in range(60)]
        yield from rows * (2 if day == DAYS[-3] else 1)


def shop_cases():
    cases = Cases()
    cases.table("orders", COLUMNS, shop())
    return cases


def watch(cases, name, table="orders", **arguments):
    arguments.setdefault("timestamp_column", "at")
    if table == "orders":
        arguments.setdefault("exclude_columns", "Internal")
    cases.check(name, table, "table_anomalies", **arguments)


def failures(result):
    return [(row["period_start"][:10], row["metric"], row["detail"]) for row in result.failing]


@pytest.fixture(scope="module")
def run(new_project):
    cases = shop_cases()
    watch(cases, "month", **JUDGED)
    cases.table("events", {"at": "timestamp", "channel": "text"}, hourly())
    watch(cases, "hours", "events", period="hour", as_of=JUDGED["as_of"])
    restless = generated_tables.orders
    cases.table(
        "restless", generated_tables.TABLES[restless], restless(random.Random(0), DAYS[42:])
    )
    watch(cases, "restless", "restless", timestamp_column="happened_at", **JUDGED)
    cases.table("totals", {"at": "date", "revenue": "double"}, daily_totals())
    watch(cases, "totals", "totals", **JUDGED)
    weather = {"at": "timestamp", "station": "text", "temp": "double", "visibility": "double"}
    cases.table("weather", weather, readings())
    watch(cases, "weather", "weather", window="7 days", as_of=JUDGED["as_of"])
    usual = ["UA"] * 50 + ["AA", "AA", "MQ"] * 10
    odd = {DAYS[-4]: usual[25:], DAYS[-1]: usual[:50]}
    flights = [(day.date(), carrier) for day in DAYS[-28:] for carrier in odd.get(day, usual)]
    cases.table("flights", {"at": "date", "carrier": "text"}, flights)
    watch(cases, "flights", "flights", window="4 days", as_of=JUDGED["as_of"])
    cases.table("fares", {"at": "date", "fare": "double"}, fares())
    watch(cases, "fares", "fares", columns=["fare"], window="3 days", as_of=JUDGED["as_of"])
    return cases.run(new_project())


def test_one_row_a_day_has_its_sums_judged(run):
    [(day, metric, detail)] = failures(run["totals"])
    assert (day, metric) == ("2024-04-11", "sum(revenue)")
    assert detail.startswith("totals has a total revenue of 5,")


def test_rows_that_agree_only_in_a_nulled_column_are_no_duplicates(run):
    assert sorted(row[:2] for row in failures(run["fares"])) == [
        ("2024-04-12", "duplicate_pct"),
        ("2024-04-14", "null_pct(fare)"),
    ]


def test_a_reading_that_is_stuck_fails_and_thick_fog_does_not(run):
    found = failures(run["weather"])
    assert [row[:2] for row in found] == [(f"2024-04-{day}", "stuck_pct(temp)") for day in (14, 13)]
    assert found[1][2].startswith("weather has only 3 distinct values of temp on 2024-04-13;")


def test_two_segments_that_vanish_are_both_named_and_half_of_one_is_missed(run):
    assert [detail for _, _, detail in failures(run["flights"])] == [
        "flights has no rows with carrier = AA or MQ on 2024-04-14; expected about 31",
        "flights has carrier = UA in only 45% of rows on 2024-04-11; usually 63%",
    ]


@pytest.mark.parametrize("day", FAULTS)
def test_a_fault_gets_one_finding_that_names_it(run, day):
    _, symptom, sentence = FAULTS[day]
    [finding] = [row for row in run["month"].failing if row["period_start"][5:10] == day]
    assert finding["detail"].startswith(f"orders {sentence}")
    assert (finding["symptom"], finding["priority"]) == (symptom, 1)


@pytest.mark.parametrize(("day", "value"), [("03-24", "iOS"), ("04-11", "Kiosk")])
def test_a_finding_about_values_has_their_digests(run, day, value):
    [finding] = [row for row in run["month"].failing if row["period_start"][5:10] == day]
    assert finding["subject"] == hashlib.md5(value.encode()).hexdigest()[:6]


def test_it_warns_and_the_other_days_pass(run):
    assert run["month"].status == "warn"
    assert len(run["month"].failing) == len(FAULTS)
    assert run["month"].payload["pillar"] == "quality"


def test_keys_addresses_and_excluded_columns_stay_out_of_history(run):
    stored = str(run["month"].payload)
    assert not [word for word in ("424242", "424,242", "example.com", "internal") if word in stored]


def test_only_the_row_count_and_series_that_failed_are_charted(run):
    findings = run["month"].payload["findings"]
    charted = {row["metric"] for row in findings if row["period_start"]}
    assert charted == {row["metric"] for row in run["month"].failing}
    assert len([row for row in findings if row["metric"] == "null_pct(post code)"]) >= 29


def test_hours_are_judged_too(run):
    assert [row["detail"] for row in run["hours"].failing] == [
        "events has no rows with channel = iOS in the hour from 2024-04-14 09:00 UTC;"
        " expected about 16"
    ]


def test_rotating_coupons_big_orders_and_huge_prices_are_no_faults(run):
    assert failures(run["restless"]) == []
    assert run["restless"].payload["totals"]["pass"] == 28


@pytest.fixture(scope="module")
def more(new_project):
    """What does not depend on the database."""
    cases = shop_cases()
    watch(cases, "month", **JUDGED)
    for day in ("04-02", "04-11"):
        watch(
            cases, f"on_{day[:2]}{day[3:]}", as_of=date.fromisoformat(f"2024-{day}") + timedelta(1)
        )
    watch(cases, "chosen", columns=["amount"], **JUDGED)
    watch(cases, "young", as_of="2024-01-03")
    watch(cases, "dead", as_of="2025-01-03")
    watch(cases, "misspelt", exclude_columns=["intrnal"])
    watch(cases, "grouped", partition_by="channel")
    watch(cases, "timeless", timestamp_column=None, window="2 days")

    rng, rows = random.Random(0), []
    for number, day in enumerate(DAYS[50:]):
        made = list(orders(day, timedelta(days=1), 96, rng))
        if number >= 50:
            made = put("amount", None, 1)(without("iOS")(made))
        if number == 54:
            made = put("contact", None)(made)
        rows += [tuple(row.values()) for row in made]
    cases.table("lasting", COLUMNS, rows)
    watch(cases, "lasting", "lasting", **JUDGED)
    return cases.run(new_project())


@pytest.mark.only("duckdb")
@pytest.mark.parametrize("day", ["04-02", "04-11"])
def test_a_long_window_gives_the_verdicts_of_daily_runs(more, day):
    """A daily run also lists the earlier days' failures, for history to tell a backfill."""
    daily = more[f"on_{day[:2]}{day[3:]}"].payload["findings"]
    listed = {
        (row["period_start"][:10], row["metric"], row["detail"])
        for row in daily
        if row["priority"] and row["period_start"]
    }
    assert listed == {row for row in failures(more["month"]) if row[0] <= f"2024-{day}"}
    assert [row["period_start"][5:10] for row in daily if row["in_window"] and row["priority"]] == (
        [day] if day in FAULTS else []
    )


@pytest.mark.only("duckdb")
def test_columns_narrows_what_is_watched(more):
    named = {metric.partition("(")[2] for _, metric, _ in failures(more["chosen"])}
    assert named == {"", "amount)"}


@pytest.mark.only("duckdb")
def test_lasting_faults_keep_their_symptoms_and_a_period_has_two_findings_at_most(more):
    failing = more["lasting"].failing
    assert [row["symptom"] for row in failing] == ["too_few_rows", "nulls:amount"] * 5
    assert failing[1]["detail"].endswith("usually 0%. Also changed: 1 more column")


@pytest.mark.only("duckdb")
def test_a_young_table_is_learning_and_a_dead_one_fails(more):
    assert [row["status"] for row in more["young"].findings] == ["learning"]
    assert [row["detail"] for row in more["dead"].failing] == [
        "orders has no rows in the last 115 periods"
    ]


@pytest.mark.only("duckdb")
@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("misspelt", "`exclude_columns` names `intrnal`, which is not one of its columns"),
        ("grouped", "`partition_by`"),
        ("timeless", "`window` needs `timestamp_column`"),
    ],
)
def test_bad_arguments_are_refused(more, name, reason):
    assert more[name].status == "error"
    assert reason in more[name].message


@pytest.mark.only("duckdb", "postgres")
def test_large_periods_are_sampled_and_still_judged(new_project):
    """A twin column once left Postgres's sample empty, and alike rows cannot be sampled by hash."""
    project = new_project()
    project.database.query(
        """create table main.large as
        select date '2024-04-03' + cast(floor(n / 6000.0) as integer) as day, n, n as twin,
            'channel ' || n % 4 as channel
        from generate_series(0, 71999) as numbers (n)
        where n < 66000 or n % 4 > 0""",
        "insert into main.large select * from main.large where n between 60000 and 61999",
        "create table main.alike as select day, channel from main.large",
    )
    arguments = {"timestamp_column": "day", "window": "2 days", "as_of": JUDGED["as_of"]}
    tables = [
        {"name": name, "data_tests": [{CHECK: {"name": name, "arguments": arguments}}]}
        for name in ("large", "alike")
    ]
    project.write("models/raw.yml", {"sources": [{"name": "main", "tables": tables}]})
    run = project.dbt("test", "--select", "source:main")
    lost, repeated = run["large"].failing
    assert "no rows with channel = channel 0 on 2024-04-14" in lost["detail"]
    assert (repeated["metric"], repeated["observed"]) == ("duplicate_pct", pytest.approx(25, abs=3))
    assert run["alike"].failing[0]["detail"] == (
        "alike has no rows with channel = channel 0 on 2024-04-14; expected about 1,500"
    )


@pytest.mark.only("duckdb", "postgres", "trino")
def test_a_wide_table_works_and_says_what_it_left_out(new_project):
    project = new_project()
    database = project.database
    odd = {
        "duckdb": "cast('{}' as json) as doc, [n] as tags, cast('a' as blob) as bytes",
        "postgres": "cast('{}' as json) as doc, array[n] as tags, cast('a' as bytea) as bytes",
        "trino": "map(array[1], array[n]) as doc, array[n] as tags, to_utf8('a') as bytes",
    }[database.kind]
    rows = [(day.date(), n) for day in DAYS[-10:] for n in range(20)]
    database.create_table("narrow", {"at": "date", "n": "bigint"}, rows)
    plain = ", ".join(f"n + {number} as c{number}" for number in range(292))
    database.query(
        f"""create table {database.schema}.wide as
        select "at", {odd}, {plain}, n > 3 as flag, "at" as seen_on,
            rpad(cast(n as varchar), 5000, 'words ') as essay,
            case when "at" < date '2024-04-14' then n end as broken
        from {database.schema}.narrow"""
    )
    arguments = {"timestamp_column": "at", "as_of": JUDGED["as_of"]}
    test = {CHECK: {"name": "wide", "arguments": arguments}}
    tables = [{"name": "wide", "data_tests": [test]}]
    source = {"name": "raw", "schema": database.schema, "tables": tables}
    project.write("models/raw.yml", {"sources": [source]})
    run = project.dbt("test", "--select", "source:raw")
    assert [row["metric"] for row in run["wide"].failing] == ["null_pct(broken)"]
    left_out = "left out the values of doc, tags, bytes"
    assert left_out in run.output
    assert any(left_out in row["detail"] for row in run["wide"].findings)


def test_it_does_not_claim_to_see_a_column_that_it_leaves_out(run):
    assert run["hours"].payload["sees"] == ["*"]
    assert run["fares"].payload["sees"] == ["too_few_rows", "too_many_rows", "*:fare"]
    assert {"*", "*:amount"}.intersection(run["month"].payload["sees"]) == {"*:amount"}
