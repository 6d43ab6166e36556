"""A history for each state rule, with what the views must say of it on Monday 2024-03-18, 09:00."""

from datetime import datetime

from harness.artifacts import finding, findings, freshness, result
from harness.stories import Stories, times

NOW = "2024-03-18 09:00"
EARLY, LATE = "2024-03-18 02:00", "2024-03-18 08:00"
WEEKDAYS = range(5)

STORIES = Stories()
STATUS = {}  # asset id: columns of pillars_asset_status
INCIDENTS = {}  # asset id: all its (pillar, opened_at, resolved_at), to the minute
model, source, test, happen = STORIES.model, STORIES.source, STORIES.test, STORIES.happen


def expect(asset, incidents=None, **columns):
    STATUS[asset] = columns
    if incidents is not None:
        INCIDENTS[asset] = incidents


def settings(**keys):
    return {"pillars": keys}


def cadence(name, schedule, health, incidents=None, **keys):
    asset = model(name, meta=settings(**keys))
    STORIES.succeed(asset, schedule)
    expect(
        asset, [] if health == "healthy" and not incidents else incidents, pipeline_health=health
    )


def daily(last, first="2024-02-26 02:00", **filters):
    return list(times(first, last, **filters))


def hourly(last, first="2024-03-10 00:00", **filters):
    return list(times(first, last, hours=1, **filters))


# Learned cadence
cadence("daily", daily(EARLY), "healthy")
cadence("daily_missed", daily("2024-03-17 02:00"), "overdue", [("pipeline", "03-18 08:00", None)])
cadence("daily_dead_for_a_year", daily("2023-03-08 02:00", "2023-03-01 02:00"), "overdue")
cadence(
    "daily_after_an_outage",
    daily("2024-03-10 02:00") + daily(EARLY, "2024-03-14 02:00"),
    "healthy",
    [("pipeline", "03-11 08:00", "03-14 02:00")],
)
cadence(
    "weekday_evenings", daily("2024-03-15 18:00", "2024-02-26 18:00", weekdays=WEEKDAYS), "healthy"
)
cadence("first_weekend", daily("2024-03-15 18:00", "2024-03-11 18:00"), "healthy")
cadence(
    "weekdays_missed_monday",
    daily("2024-03-15 02:00", weekdays=WEEKDAYS),
    "overdue",
    [("pipeline", "03-18 08:00", None)],
)
cadence("office_hours", hourly("2024-03-15 17:00", weekdays=WEEKDAYS, between=(10, 17)), "healthy")
cadence("hourly", hourly(LATE, "2024-03-15 00:00"), "healthy")
cadence("hourly_stopped", hourly(EARLY), "overdue", [("pipeline", "03-18 06:30", None)])
cadence("weekly", daily("2024-03-12 02:00", weekdays=[1]), "healthy")
cadence("weekly_missed", daily("2024-03-05 02:00", "2024-02-20 02:00", weekdays=[1]), "overdue")
cadence("on_deployments", [f"2024-01-{day:02} 10:00" for day in (2, 3, 5, 8, 25)], "healthy")
cadence("three_times_in_a_morning", [f"2024-03-01 10:0{n}" for n in range(3)], "healthy")

# Declared cadence
cadence("declared", [EARLY], "healthy", run_every="8 hours")
cadence("declared_missed", [EARLY], "overdue", [("pipeline", "03-18 08:00", None)], run_every="6h")
cadence("declared_beats_learned", daily("2024-03-16 02:00"), "healthy", run_every="3 days")
BUSINESS = {"run_every": "26 hours", "days": ["mon", "tue", "wed", "thu", "fri"]}
cadence("declared_weekend", ["2024-03-15 18:00"], "healthy", **BUSINESS)
cadence(
    "declared_missed_friday",
    ["2024-03-14 18:00"],
    "overdue",
    [("pipeline", "03-15 20:00", None)],
    **BUSINESS,
)
cadence("declared_holiday", ["2024-03-14 18:00"], "healthy", holidays=["2024-03-15"], **BUSINESS)
cadence("learned_holiday", daily("2024-03-17 02:00"), "healthy", holidays=["2024-03-18"])


def durations(name, seconds, health, full_refreshes=(), incidents=None, **keys):
    asset = model(name, meta=settings(**keys))
    for index, (at, took) in enumerate(zip(daily(EARLY)[-len(seconds) :], seconds, strict=True)):
        options = {"full_refresh": True} if index in full_refreshes else {}
        happen(at, {asset: result("success", seconds=took, rows=6000)}, **options)
    expect(asset, incidents, pipeline_health=health)


USUAL = [120, 130, 110, 125, 120, 115, 120, 120, 130, 110]
durations("slow", [*USUAL, 600], "degraded", incidents=[("pipeline", "03-18 02:10", None)])
durations(
    "was_slow",
    [*USUAL, 600, 120],
    "healthy",
    incidents=[("pipeline", "03-17 02:10", "03-18 02:02")],
)
durations("a_little_slower", [*USUAL, 160], "healthy", incidents=[])
durations("slower_for_good", [*USUAL, 600, 600, 600, 600, 600], "healthy")
durations("tiny_jump", [0.1] * 8 + [0.4], "healthy", incidents=[])
durations("full_refresh", [*USUAL, 3000], "healthy", full_refreshes=[10], incidents=[])
durations("slow_after_full_refreshes", [*USUAL, *[3000] * 8, 600], "degraded", range(10, 18))
durations("over_its_limit", [400], "degraded", max_duration="5 minutes")
durations("within_its_limit", [200], "healthy", max_duration="5 minutes")


def verdicts(name, outcomes, kind="not_null", options=None, incidents=None, **columns):
    """A table that is rebuilt and checked each day until today."""
    asset = model(name, meta={"owner": "shop", "pillars": {"quality_owner": "stewards"}})
    check = test(kind, asset, **options or {})
    for at, outcome in zip(daily(EARLY)[-len(outcomes) :], outcomes, strict=True):
        happen(at, {asset: "success", check: outcome})
    expect(asset, incidents, **columns)
    return asset, check


def quality(status, contract, certification, incident):
    return {
        "data_quality_status": status,
        "data_contract_status": contract,
        "quality_certification": certification,
        "incident_type": incident,
    }


PASSED = quality("passed", "certified", "certified", None)
FAILED = quality("failed", "blocked", "suspended", "quality")
LEARNING = findings(finding("2024-03-17", 5, "learning"))
ANOMALY = findings(finding("2024-03-17", 5, "fail", detail="it loaded 5 rows"))
VOLUME = "pillars.volume_anomalies"

verdicts("passes", ["pass"], incidents=[], next_step=None, incident_key=None, **PASSED)
verdicts(
    "fails_ten_times",
    ["pass"] + ["fail"] * 10,
    incidents=[("quality", "03-09 02:00", None)],
    broken_since=datetime(2024, 3, 9, 2, 0, 2),
    incident_owner="stewards",
    **FAILED,
)
verdicts(
    "fails_ten_times_then_passes",
    ["fail"] * 10 + ["pass"],
    incidents=[("quality", "03-08 02:00", "03-18 02:00")],
    **PASSED,
)
verdicts(
    "fails_twice_apart",
    ["fail", "fail", "fail", "pass", "fail", "fail", "fail"],
    incidents=[("quality", "03-12 02:00", "03-15 02:00"), ("quality", "03-16 02:00", None)],
    broken_since=datetime(2024, 3, 16, 2, 0, 2),
)
verdicts("fails_then_is_skipped", ["fail", "skipped", "skipped"], **FAILED)
verdicts("fails_then_errors", ["fail", "error"], **FAILED)
verdicts("fails_then_learns", [ANOMALY, LEARNING], VOLUME, **FAILED)
verdicts("errors", ["pass", "error"], **quality("warning", "warning", "uncertified", "quality"))
verdicts("is_skipped", ["pass", "skipped"], **quality("warning", "warning", "uncertified", None))
verdicts("learns", [LEARNING], VOLUME, **quality("unknown", "unknown", "uncertified", None))
verdicts(
    "anomaly",
    [ANOMALY],
    VOLUME,
    {"severity": "warn"},
    summary="it loaded 5 rows",
    **quality("warning", "warning", "uncertified", "quality"),
)
verdicts(
    "fails_a_pipeline_test",
    ["fail"],
    options={"meta": {"pillar": "pipeline"}},
    incidents=[("pipeline", "03-18 02:00", None)],
    pipeline_health="failed",
    incident_type="pipeline",
)
verdicts("gap", [ANOMALY], "pillars.gaps", freshness_status="delayed", incident_type="freshness")
untested, dropped = verdicts(
    "failing_check_removed",
    ["fail"],
    incidents=[("quality", "03-18 02:00", "03-18 08:00")],
    **quality("unknown", "unknown", "uncertified", None),
)
STORIES.remove("2024-03-18 05:00", dropped)
happen(LATE, {untested: "success"})

masked = model("one_pass_hides_no_failure")
happen(EARLY, {masked: "success", test("unique", masked): "fail"})
happen(LATE, {test("not_null", masked): "pass"})
expect(masked, failed_checks_count=1, checks_count=2, **FAILED)

left, right = model("left_side"), model("right_side")
happen(EARLY, {STORIES.singular_test("sides_agree", left, right): "fail"})
expect(left, [("quality", "03-18 02:00", None)], **FAILED)
expect(right, [], root_cause_asset_id=left, **FAILED)

REMOVED = model("removed")
happen(EARLY, {REMOVED: "error"})
STORIES.remove("2024-03-18 05:00", REMOVED)
INCIDENTS[REMOVED] = [("pipeline", "03-18 02:00", "03-18 05:00")]


def aged(asset, status, incident, incidents=None, sla_hours=3, **facts):
    """Measured fresh at 02:00, with its newest row of 01:00."""
    check = test("pillars.freshness", asset)
    happen(EARLY, {asset: "success", check: freshness("2024-03-18 01:00", sla_hours, **facts)})
    contract = "certified" if status == "fresh" else "warning"
    expect(
        asset,
        incidents,
        freshness_status=status,
        incident_type=incident,
        data_contract_status=contract,
    )
    return check


aged(model("still_fresh"), "fresh", None, [], sla_hours=12)
aged(model("expired_table"), "stale", "freshness", [("freshness", "03-18 04:00", None)])
aged(model("past_warning"), "delayed", "freshness", sla_hours=12, warn_at="2024-03-18 07:00")
aged(model("expired_view", materialized="view"), "unknown", None, [])
aged(source("raw.expired"), "unknown", None, [])
aged(rebuilt := model("expired_but_rebuilt"), "unknown", None, [])
happen("2024-03-18 03:00", {rebuilt: "success"})
happen(LATE, {aged(source("raw.query_broke"), "unknown", "freshness", sla_hours=12): "error"})
happen(
    LATE,
    {
        aged(
            model("stale_then_measured"), "stale", "freshness", [("freshness", "03-18 04:00", None)]
        ): freshness("2024-03-18 01:00", 3, "fail")
    },
)
STATUS["model.shop.stale_then_measured"]["broken_since"] = datetime(2024, 3, 18, 4)

stands = source("raw.stale_stands")
STORIES.measure("2024-03-10 00:00", stands, newest="2024-03-01")
expect(stands, [("freshness", "03-10 00:00", None)], freshness_status="stale")
unruled = source("raw.rule_removed")
STORIES.measure("2024-03-10 00:00", unruled, newest="2024-03-01")
STORIES.change("2024-03-18 05:00", unruled, freshness=None)
expect(
    unruled,
    [("freshness", "03-10 00:00", "03-18 05:00")],
    freshness_status="unknown",
    incident_type=None,
)
dropped_out = source("raw.dropped_out")
STORIES.measure("2024-03-10 00:00", dropped_out, newest="2024-03-09 23:00")
STORIES.measure(LATE, source("raw.still_measured"), newest=EARLY)
expect(dropped_out, [], freshness_status="unknown", data_contract_status="warning")
lapsed = source("raw.delayed_then_expired")
STORIES.measure("2024-03-10 00:00", lapsed, newest="2024-03-09 06:00")
expect(lapsed, freshness_status="unknown", incident_type="freshness", is_freshness_unsure=True)

# One stale source, and sixty models that are skipped until they too are overdue and stale.
feed = source("raw.feed", meta={"owner": "shop", "pillars": {"pipeline_owner": "platform"}})
feed_check = test("pillars.freshness", feed)
parent = feed
for number in range(60):
    parent = model(f"waits_{number}", parent, meta=settings(run_every="25 hours"))
    check = test("pillars.freshness", parent)
    happen("2024-03-16 02:00", {parent: "success", check: freshness("2024-03-16 02:00", 26)})
    for at in ("2024-03-17 02:00", EARLY):
        happen(
            at,
            {feed_check: freshness("2024-03-15", 26, "fail"), parent: "skipped", check: "skipped"},
        )
    expect(
        parent,
        [],
        pipeline_health="skipped",
        incident_type="freshness",
        root_cause_asset_id=feed,
        incident_key=f"freshness:{feed}",
        incident_owner="platform",
    )
STORIES.exposure("revenue", parent)
expect(
    feed,
    [("freshness", "03-17 02:00", None)],
    root_cause_asset_id=feed,
    affected_exposures="revenue",
)

# Lateness passes through models that nobody measures, and stops at one that is fresh.
STALE, FRESH = freshness("2024-03-10", 26, "fail"), freshness(EARLY, 26)
origin = source("raw.origin")
staging = model("staging", origin, materialized="view")
joined = model("joined", model("unrelated"), staging, materialized="ephemeral")
mart, fresh_one = model("stale_mart", joined), model("fresh_between", origin)
summary, beyond = model("stale_summary", mart), model("stale_beyond_fresh", fresh_one)
for asset, verdict in {
    origin: STALE,
    mart: STALE,
    summary: STALE,
    fresh_one: FRESH,
    beyond: STALE,
}.items():
    happen(LATE, {test("pillars.freshness", asset, severity="warn"): verdict})
expect(staging, incident_type=None, root_cause_asset_id=None)
expect(joined, pipeline_health="unknown", data_contract_status="warning", incident_type=None)
expect(mart, root_cause_asset_id=origin, incident_key=f"freshness:{origin}")
expect(summary, root_cause_asset_id=origin, root_cause_asset_name="raw.origin")
expect(beyond, root_cause_asset_id=beyond)

# An old stale source explains neither a failure nor a scheduler that stopped.
fails_itself = model("fails_below_stale", origin)
happen(EARLY, {fails_itself: result("error", "permission denied for table [bold]x\x1b[31m")})
expect(fails_itself, root_cause_asset_id=fails_itself, error_class="permissions")
first = model("stopped_first", origin, meta=settings(run_every="1 hour"))
second = model("stopped_second", first, meta=settings(run_every="1 hour"))
happen(EARLY, {first: "success", second: "success"})
expect(first, pipeline_health="overdue", root_cause_asset_id=first)
expect(second, pipeline_health="overdue", incident_key=f"pipeline:{first}")

# A skip keeps its root cause until it is rebuilt.
mended = model("mended")
forgotten = model("forgotten", mended)
happen(EARLY, {mended: "error", forgotten: "skipped"})
happen(LATE, {mended: "success"})
expect(mended, [("pipeline", "03-18 02:00", None)], pipeline_health="healthy")
expect(
    forgotten,
    incident_key=f"pipeline:{mended}",
    next_step="mended has recovered: run dbt build --select forgotten+",
)
tested = model("fails_its_test")
behind = model("behind_a_failed_test", tested)
happen(EARLY, {tested: "success", test("unique", tested): "fail", behind: "skipped"})
expect(behind, [], incident_type="quality", root_cause_asset_id=tested)

retried = model("retried")
after_retry = model("after_retry", retried)
happen(EARLY, {retried: "error", after_retry: "skipped"})
happen("2024-03-18 02:30", {retried: "success", after_retry: "success"}, retry=True)
expect(retried, [("pipeline", "03-18 02:00", "03-18 02:30")], pipeline_health="healthy")
expect(after_retry, [], pipeline_health="healthy", incident_type=None)

partial = model("partial")
for at in daily(EARLY, "2024-03-07 02:00"):
    happen(at, {partial: "partial success"})
expect(partial, pipeline_health="failed", broken_since=datetime(2024, 3, 7, 2, 0, 1))

for name, until, is_muted in [("muted", "2024-03-20", True), ("mute_ran_out", "2024-03-10", False)]:
    asset = model(name, meta=settings(mute={"until": until, "reason": "migration"}))
    happen(EARLY, {asset: "error"})
    expect(asset, pipeline_health="failed", is_muted=is_muted, mute_reason="migration")

happen(EARLY, {(puzzling := model("puzzling")): "postponed"})
expect(
    puzzling, pipeline_health="unknown", summary="The last run has an unknown status: postponed."
)
expect(model("never_ran"), [], pipeline_health="unknown", data_contract_status="unknown")
expect(model("unwatched", meta=settings(monitoring_required=True)), data_contract_status="warning")
expect(model("misconfigured", meta=settings(run_every="often")), data_contract_status="warning")

# A pass speaks only for the data that it saw.
OUTDATED = quality("unknown", "unknown", "uncertified", None)
for name, status, expected in [("rebuilt", "success", OUTDATED), ("reused", "reused", PASSED)]:
    asset, _ = verdicts(f"passes_then_is_{name}", ["pass"], incidents=[], **expected)
    happen(LATE, {asset: status})
STATUS["model.shop.passes_then_is_rebuilt"] |= {
    "certify_step": "Run a data test on it: dbt test --select passes_then_is_rebuilt",
    "gate_states": "unknown\nuncertified",
}
for name, at, expected in [("week", "2024-03-11", PASSED), ("month", "2024-02-18", OUTDATED)]:
    asset = source(f"raw.passed_a_{name}_ago")
    happen(at, {test("not_null", asset): "pass"})
    expect(asset, [], **expected)
imagined = model("only_a_unit_test")
happen(EARLY, {STORIES.singular_test("adds_up", imagined, kind="unit_test"): "pass"})
expect(imagined, **OUTDATED)

referred, referring = model("referred"), model("refers_to_a_rebuilt_table")
relationships = test("relationships", referring, column_name="id")
STORIES.nodes[relationships]["depends_on"]["nodes"].append(referred)
happen(EARLY, {referred: "success", referring: "success", relationships: "pass"})
happen(LATE, {referred: "success"})
expect(referring, **OUTDATED)
expect(referred, uncertified_reason="It has no checks.")
expect(
    source("raw.never_measured", freshness={"error_after": {"count": 1, "period": "day"}}),
    certify_step="Run its freshness checks, with dbt source freshness or dbt test.",
)

# A failure stands until that check passes.
REPLAY = findings(finding("2024-03-07", 5), checked_at="2024-03-08")
verdicts("fails_then_is_replayed", [ANOMALY, REPLAY], VOLUME, **FAILED)


def batches(status, built, failed=()):
    def days(numbers):
        return [[f"2024-03-{n}T00:00:00+00:00", f"2024-03-{n + 1}T00:00:00+00:00"] for n in numbers]

    return result(status, batch_results={"successful": days(built), "failed": days(failed)})


for name, redone in [("batch_left_out", []), ("batch_redone", [12])]:
    asset = model(name, materialized="incremental")
    happen("2024-03-14 02:00", {asset: batches("partial success", [11, 13], failed=[12])})
    for day in (15, 16, 17, 18):
        happen(
            f"2024-03-{day} 02:00", {asset: batches("success", [day - 1] + redone * (day == 16))}
        )
expect(asset, [("pipeline", "03-14 02:00", "03-16 02:00")], pipeline_health="healthy")
expect(
    "model.shop.batch_left_out",
    [("pipeline", "03-14 02:00", None)],
    pipeline_health="failed",
    summary="The batch of 2024-03-12 failed and has not been built since.",
)

# A check that cannot run is no pass.
STATUS["model.shop.errors"]["gate_states"] = "errored\nwarning\nuncertified"
STATUS[dropped_out]["gate_states"] = "expired\nwarning\nuncertified"
STATUS[rebuilt]["gate_states"] = "warning\nuncertified"

# Trust does not exceed that of the inputs, but dirty inputs are normal.
dirty = source("raw.dirty")
happen(EARLY, {test("unique", dirty, severity="warn"): "warn"})
for parent, contract, named in [
    (staging, "warning", "freshness incident in raw.origin"),
    (dirty, "certified", "quality incident in raw.dirty"),
]:
    asset = model(f"{contract}_by_its_inputs", parent)
    happen(EARLY, {asset: "success", test("not_null", asset): "pass"})
    expect(asset, [], data_contract_status=contract, upstream_incidents=named, incident_type=None)

# A day that is bad in the same way upstream has its root there. In a table that follows
# it day by day, another day does not.
doubled = source("raw.doubled")
between = model("between", doubled, materialized="view")
same_day, other_day = model("same_day", between), model("other_day", between)
for asset, days in [(doubled, [17]), (same_day, [17]), (other_day, [17, 10])]:
    band = {"expected": 100, "lower_bound": 70, "upper_bound": 130}
    spikes = (finding(f"2024-03-{day}", 200 * (day == 17), "fail", **band) for day in days)
    happen(EARLY, {test(VOLUME, asset, severity="warn"): findings(*spikes)})
for asset in (doubled, same_day):
    expect(asset, incident_key=f"quality:{doubled}")
expect(other_day, [("quality", "03-18 02:00", None)])
copied = model("copies_the_duplicates", between)
for asset in (doubled, copied):
    happen(EARLY, {test("unique", asset, severity="warn", column_name="id"): "warn"})
expect(copied, incident_key=f"quality:{doubled}")

narrowed = source("raw.narrowed")
for asset in (narrowed, model("narrowed_too", narrowed)):
    dropped = finding(None, None, "fail", "dropped", partition_key="kind")
    happen(EARLY, {test("pillars.schema_changes", asset, severity="warn"): findings(dropped)})
    expect(asset, incident_key=f"quality:{narrowed}")

# A day leaves the volume check's window while `unique` still fails, and then both are mended.
slowly = model("mended_slowly")
volume, unique = (test(kind, slowly, severity="warn") for kind in (VOLUME, "unique"))
for day, status, verdict in [(16, "fail", "warn"), (17, "fail", "warn"), (18, "pass", "pass")]:
    bad_day = finding("2024-03-15", 200 if status == "fail" else 100, status, in_window=day == 16)
    others = [finding(f"2024-03-{day - 1}", 100)] * (day > 16)
    happen(
        f"2024-03-{day} 02:00",
        {slowly: "success", volume: findings(bad_day, *others), unique: verdict},
    )
expect(slowly, [("quality", "03-16 02:00", "03-18 02:00")], **PASSED)
