import json
from datetime import datetime

import pytest

from harness.artifacts import Artifacts, finding, findings, result
from harness.recorded import results_in, run_in
from pillars.dbt.artifacts.error_classes import classify
from pillars.dbt.artifacts.origin import given_url, url_from
from pillars.errors import PillarsError

AT = "2024-03-01 02:00"
DAY = "2024-02-29"


@pytest.fixture
def shop(tmp_path):
    return Artifacts(tmp_path)


def build(shop, results, **options):
    return results_in(shop.build(AT, results, **options) / "run_results.json")


@pytest.mark.parametrize(
    ("given", "outcome"),
    [
        (findings(finding(DAY, 1, "fail"), finding(DAY, 1, "warn")), "fail"),
        (findings(finding(DAY, 1, "warn"), finding(DAY, 1)), "warn"),
        (findings(finding(DAY, 1, "learning")), "learning"),
        (findings(finding(DAY, 1, "learning"), finding(DAY, 1)), "pass"),
        (findings(finding(DAY, 1, "fail", in_window=False)), "pass"),
        (result("fail", compiled_code="-- pillars-findings: {cut"), "fail"),
        (result("Pass"), "pass"),
        (result("reused"), "pass"),
        (result("quarantined"), "unknown"),
    ],
)
def test_a_checks_outcome(shop, given, outcome):
    test = shop.test("pillars.gaps", shop.model("orders"), severity="warn")
    assert build(shop, {test: given})[test]["outcome"] == outcome


def payload_line(**totals):
    return "-- pillars-findings: " + json.dumps({"version": 1, "totals": totals})


def test_findings_under_the_users_own_threshold_pass(shop):
    test = shop.test("pillars.gaps", shop.model("orders"))
    row = build(shop, {test: result("pass", compiled_code=payload_line(fail=2))})[test]
    assert (row["outcome"], row["failing_findings"]) == ("pass", 2)


def test_a_marker_counts_only_at_the_very_start(shop):
    test = shop.test("pillars.gaps", shop.model("orders"))
    row = build(
        shop, {test: result("pass", compiled_code=f"select '\n{payload_line(learning=1)}\n'")}
    )[test]
    assert row["outcome"] == "pass"


def test_findings_of_a_newer_format_are_refused(shop):
    test = shop.test("pillars.gaps", shop.model("orders"))
    with pytest.raises(PillarsError, match=r"format 2.*upgrade"):
        build(shop, {test: findings(version=2)})


@pytest.mark.parametrize(
    ("status", "outcome"),
    [("reused", "success"), ("warn", "success"), ("parked", "unknown"), (None, "unknown")],
)
def test_a_builds_outcome(shop, status, outcome):
    orders = shop.model("orders")
    row = build(shop, {orders: result(status, rows=-1)})[orders]
    assert row["outcome"] == outcome
    assert "rows_affected" not in row


def test_numbers_may_come_as_text(shop):
    orders = shop.model("orders")
    assert build(shop, {orders: result("success", rows="250")})[orders]["rows_affected"] == 250


def test_a_stale_source_explains_skips_through_an_ephemeral_model(shop):
    source = shop.source("raw.orders")
    test = shop.test("pillars.freshness", source)
    mart = shop.model("mart", shop.model("staged", source, materialized="ephemeral"))
    unrelated = shop.model("unrelated")
    row = build(shop, {unrelated: "error", test: "fail"})[mart]
    assert (row["cause_node_id"], row["cause_asset_id"], row["cause_pillar"]) == (
        test,
        source,
        "freshness",
    )


def test_a_test_of_two_tables_explains_only_what_reads_both(shop):
    left, right = shop.model("left"), shop.model("right")
    test = shop.singular_test("agree", left, right)
    one, both = shop.model("one", left), shop.model("both", left, right)
    rows = build(shop, {test: "fail", one: "skipped"})
    assert rows[both]["cause_node_id"] == test
    assert "cause_node_id" not in rows[one]


MARKER = '[pillars-refused-input v1 {{"asset_id": "{}", "pillar": "freshness"}}]'


@pytest.mark.parametrize(
    "refusal",
    [
        f"In any words. {MARKER}",
        MARKER.replace("{}", "quoted") + "x" * 9000 + MARKER + "x" * 9000,
    ],
    ids=["marker", "long"],
)
def test_a_model_that_refused_an_unhealthy_input_passes_the_blame_on(shop, refusal):
    source = shop.source("raw.orders")
    guarded = shop.model("guarded", source)
    child = shop.model("child", guarded)
    message = f"Compilation Error\n {refusal.format(source)}"
    rows = build(shop, {guarded: result("error", message)})
    for row in (rows[guarded], rows[child]):
        assert (row["outcome"], row["cause_asset_id"], row["cause_pillar"]) == (
            "skipped",
            source,
            "freshness",
        )


def test_a_row_from_the_future_does_not_postpone_a_sources_deadline(shop):
    source = shop.source("raw.orders")
    rows = results_in(shop.source_freshness(AT, {source: "2099-01-01"}) / "sources.json")
    assert rows[source]["expected_by"] == datetime(2024, 3, 2, 2)


def test_a_warning_that_would_not_come_before_the_error_is_left_out(shop):
    source = shop.source("raw.orders")
    rows = results_in(shop.source_freshness(AT, {source: AT}, warn_hours=24) / "sources.json")
    assert ("warn_at" in rows[source], rows[source]["expected_by"].day) == (False, 2)


def test_a_pass_expires_even_without_error_after(shop):
    source = shop.source("raw.orders")
    rows = results_in(shop.source_freshness(AT, {source: AT}, error_hours=None) / "sources.json")
    assert rows[source]["expected_by"] == datetime(2024, 3, 1, 14)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"api_key": "hunter2"}, "rejected hunter2"),
        ({"db": {"Password": "hunter2"}}, "rejected hunter2"),
        ({"token": "hunter2-and-more"}, "syntax error\nLINE 1: ... select 'hunter2-a..."),
        ({"DBT_ENV_SECRET_X": "*****"}, "Could not convert string 'hunter2' to INT32"),
        ({}, "cannot reach postgres://loader:hunter2@db/shop"),
        ({}, "cannot attach host=db password=hunter2"),
        ({}, "rejected hunter2-from-the-environment"),
    ],
)
def test_secrets_are_masked_in_messages(shop, monkeypatch, variables, message):
    monkeypatch.setenv("DBT_ENV_SECRET_KEY", "hunter2-from-the-environment")
    orders = shop.model("orders")
    stored = build(shop, {orders: result("error", message)}, vars=variables)[orders]["message"]
    assert "hunter2" not in stored
    assert stored.startswith(message[:8])


def test_ordinary_vars_stay_readable_in_messages(shop):
    orders = shop.model("orders")
    message = "no column order_id\nLINE 1: select order_id"
    rows = build(shop, {orders: result("error", message)}, vars={"unique_key": "order_id"})
    assert rows[orders]["message"] == message


def test_labels_leave_out_secrets(shop):
    labels = {"JOB": "nightly", "SLACK_TOKEN": "x", "STRIPE_KEY": "x", "DB": "postgres://a:b@c"}
    marker = run_in(shop.build(AT, env=labels) / "run_results.json").marker
    assert json.loads(marker["labels"]) == {"JOB": "nightly"}


@pytest.mark.parametrize(
    ("variables", "url"),
    [
        (
            {
                "GITHUB_SERVER_URL": "https://git.example",
                "GITHUB_REPOSITORY": "a/b",
                "GITHUB_RUN_ID": "7",
            },
            "https://git.example/a/b/actions/runs/7",
        ),
        (
            {"CI_JOB_URL": "https://ci:hunter2@ci.example/7?token=hunter2"},
            "https://ci.example/7?token=*****",
        ),
        (
            {"DBT_CLOUD_ACCOUNT_ID": "1", "DBT_CLOUD_PROJECT_ID": "2", "DBT_CLOUD_RUN_ID": "3"},
            "https://cloud.getdbt.com/deploy/1/projects/2/runs/3",
        ),
        ({"BUILD_URL": "javascript:alert(1)"}, None),
        ({"GITHUB_RUN_ID": "7"}, None),
    ],
)
def test_the_runs_url_comes_from_ci(variables, url):
    assert url_from(variables) == url


def test_a_run_url_must_be_a_web_address():
    with pytest.raises(PillarsError, match="--run-url"):
        given_url("nightly")


@pytest.mark.parametrize(
    ("message", "error_class"),
    [
        ("Database Error in model memory limit (models/x.sql)\n  division by zero", "sql"),
        ("Conversion Error: Could not convert string 'permission denied' to INT32", "sql"),
        ("syntax error\n  LINE 3: where status = 'connection refused'", "sql"),
        ('column "a" of relation "b" does not exist', "missing_column"),
        ("could not resize shared memory segment: No space left on device", "resources"),
        ('connection to server at "db", port 5432 failed: Connection refused', "connection"),
        (
            'connection to server at "db" failed: FATAL: password authentication failed',
            "permissions",
        ),
        (
            "TrinoUserError(type=USER_ERROR, name=PERMISSION_DENIED, message=Access Denied)",
            "permissions",
        ),
    ],
)
def test_an_error_is_classed_by_its_cause(message, error_class):
    assert classify(message) == error_class


SNOWFLAKE_LOGIN = "250001 (08001): Failed to connect to DB: account.snowflakecomputing.com:443."


@pytest.mark.parametrize(
    ("message", "error_class"),
    [
        (
            "SQL compilation error:\n Object 'A.B' does not exist or not authorized.",
            "missing_relation",
        ),
        ("000904 (42000): SQL compilation error: invalid identifier 'AMT'", "missing_column"),
        ("SQL access control error:\n Insufficient privileges to operate on B", "permissions"),
        ("Statement reached its statement or warehouse timeout of 60 second(s)", "timeout"),
        ("Numeric value 'invalid identifier' is not recognized", "sql"),
        ("Not found: Table shop:raw.orders was not found in location US", "missing_relation"),
        ("Unrecognized name: amt at [3:8]", "missing_column"),
        ("Resources exceeded during query execution", "resources"),
        (
            "[TABLE_OR_VIEW_NOT_FOUND] The table or view `a`.`b` cannot be found.",
            "missing_relation",
        ),
        ("[UNRESOLVED_COLUMN.WITH_SUGGESTION] `amt`", "missing_column"),
        ("[INSUFFICIENT_PERMISSIONS] User does not have USE SCHEMA", "permissions"),
        ("No active warehouse selected in the current session.", "permissions"),
        ("Schema 'A' already exists, but current role has no privileges on it.", "permissions"),
        # Snowflake reports a refused login as a failure to connect, and a retry does not help.
        (f"{SNOWFLAKE_LOGIN} JWT token is invalid.", "permissions"),
        (f"{SNOWFLAKE_LOGIN} IP 203.0.113.7 is not allowed to access Snowflake.", "permissions"),
        (f"{SNOWFLAKE_LOGIN} Connection reset by peer", "connection"),
        ("390114 (08001): Authentication token has expired.", "permissions"),
        (
            "Warehouse 'W' cannot be resumed because resource monitor 'M' has exceeded its quota.",
            "resources",
        ),
        ("Object does not exist, or operation cannot be performed.", "missing_relation"),
        ("Unable to generate access token, if you're using impersonate_service", "permissions"),
        ("Operation did not complete within the designated timeout of 900 seconds.", "timeout"),
        ("Job execution was cancelled: Job timed out after 30 sec", "timeout"),
        ("Operation timed out after 6.0 hours. Consider reducing the amount of work", "timeout"),
        ("Query exceeded limit for bytes billed: 100. 10485760 or higher required.", "resources"),
        ("Query exceeded resource limits.", "resources"),
        ("Exceeded rate limits: too many table update operations for this table.", "resources"),
        ("Name amt not found inside t at [2:3]", "missing_column"),
        ("Bad int64 value: quota exceeded", "sql"),
        ("Error during request to server: : Invalid access token.", "permissions"),
        ("Error during request to server", "connection"),
        ("[QUERY_EXECUTION_TIMEOUT_EXCEEDED] Query execution was cancelled", "timeout"),
        ("Query has been timed out due to inactivity", "timeout"),
        ("Statement has timed out after 60 seconds", "timeout"),
        ("[Databricks] timed out: RUNNING", "timeout"),
        ("org.apache.spark.memory.SparkOutOfMemoryError: Unable to acquire 28 bytes", "resources"),
        ("[FIELD_NOT_FOUND] No such struct field `month` in `day`, `year`.", "missing_column"),
        ("[NO_SUCH_CATALOG_EXCEPTION] Catalog 'main' was not found.", "missing_relation"),
    ],
)
def test_errors_of_snowflake_bigquery_and_databricks_are_classed(message, error_class):
    assert (
        classify(f"Database Error in model orders (models/orders.sql)\n  {message}") == error_class
    )


def test_a_failed_function_is_the_cause_of_its_models_skip(shop):
    function = shop.model("net_price", kind="function")
    orders = shop.model("orders", function)
    row = build(shop, {function: result("error", "permission denied for language sql")})[orders]
    assert (row["cause_node_id"], row["error_class"]) == (function, "permissions")
    assert "the function net_price failed: permission denied" in row["detail"]
