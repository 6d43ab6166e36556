"""One production build, a source that grows, and one pull request that does many things."""

import json
import re
import shutil
from types import SimpleNamespace

import pytest
import yaml

import pillars
from harness.project import REPOSITORY
from harness.pull_requests import ORDERS, RAW, orders, prepare, write_files
from pillars.compare.warehouse import Warehouse

BUILT, GROWN = 2020, 2060  # 100 orders a day, so both builds fall on one unfinished day
HOSTILE = "<b>@all | [x](y)"

STAGED, FIXED = "{{ ref('stg_orders') }}", "{{ ref('fixed') }}"
JOIN = f"""select stg_orders.* from {STAGED}
    %s join {{{{ ref('carriers') }}}} as known on stg_orders.carrier = known.code"""
DAILY = f"select cast(ordered_at as date) as ordered_on, sum(amount) as revenue from {RAW}"
INCREMENTAL = f"""{{{{ config(materialized='incremental') }}}} select * from {RAW}
    {{% if is_incremental() %}} where order_id > (select max(order_id) from {{{{ this }}}})
    {{% endif %}}"""
# With Jinja that only dbt can compile.
OPAQUE = "{{ config(materialized='incremental') }} {{ var('nothing', '') }}"
OPAQUE += "{% if is_incremental() %}{% endif %}"
RECENT = "{% if target.name == 'ci' %} and ordered_at >= date '2024-03-15' {% endif %}"
RELABEL = "select order_id, case when order_id < 9 then '%s' else channel end as channel from "

# By model: its SQL in production, and in the pull request. One text stands for both.
MODELS = {
    "stg_orders": (f"select * from {RAW}", f"select * from {RAW} order by amount"),
    "fct_orders": (JOIN % "left", JOIN % "inner"),
    "by_channel": "select channel, sum(amount) as revenue from {{ ref('fct_orders') }} group by 1",
    "channels": "select distinct channel from {{ ref('fct_orders') }}",
    "by_country": f"select country, sum(amount) as revenue from {STAGED} group by 1",
    "shuffled": f"select order_id, random() as luck from {STAGED}",
    "shuffled_total": "select sum(luck) as luck from {{ ref('shuffled') }}",
    "incremental": (INCREMENTAL, INCREMENTAL + " -- tidied"),
    "opaque": (f"{OPAQUE} select * from {RAW}", f"{OPAQUE} select * from {RAW} where true"),
    "opaque_daily": (f"{OPAQUE} {DAILY} group by 1", f"{OPAQUE} {DAILY} where true group by 1"),
    "opaque_loss": (
        f"{OPAQUE} select * from {RAW}",
        f"{OPAQUE} select * from {RAW} where channel <> 'app'",
    ),
    "recent": (
        f"select * from {RAW} where true {RECENT}",
        f"select * from {RAW} where 1 = 1 {RECENT}",
    ),
    "recent_total": "select count(*) as orders from {{ ref('recent') }}",
    "cut_off": (
        f"select * from {RAW}",
        f"select * from {RAW} where ordered_at >= date '2024-03-04'",
    ),
    "stamped": (
        f"select *, current_timestamp as built_at, '{{{{ invocation_id }}}}' as run from {FIXED}",
        f"select *, current_timestamp as built_at, '{{{{ invocation_id }}}}' as run\nfrom {FIXED}",
    ),
    "fixed": f"select * from {RAW} where order_id < 2000",
    "rounded": (
        f"select order_id, amount + 0.1e0 + 0.2e0 as total from {FIXED}",
        f"select order_id, amount + (0.1e0 + 0.2e0) as total from {FIXED}",
    ),
    "a_cent": (
        f"select order_id, amount from {FIXED}",
        f"select order_id, amount + case order_id when 7 then 0.01e0 else 0 end as amount"
        f" from {FIXED}",
    ),
    "reshaped": (
        f"select order_id, carrier, channel, amount from {FIXED}",
        f"select cast(order_id as bigint) as order_id, channel as medium, country, amount"
        f" from {FIXED}",
    ),
    "fanned_out": (
        f"select * from {FIXED}",
        f"select * from {FIXED} union all"
        f" select * from {FIXED} where channel = 'app' and country = 'DE'",
    ),
    "swapped": (
        f"select order_id, country, channel from {FIXED}",
        "select order_id, country, case order_id when 0 then 'app' when 1 then 'web'"
        f" else channel end as channel from {FIXED}",
    ),
    "swapped_numbers": (
        "select 'a' as name, 1e0 as x, 2e0 as y union all select 'a', 3e0, 4e0",
        "select 'a' as name, 1e0 as x, 4e0 as y union all select 'a', 3e0, 2e0",
    ),
    "nulled": (
        f"select order_id, country, channel from {FIXED}",
        f"select order_id, country, nullif(channel, 'shop') as channel from {FIXED}",
    ),
    "patients": (f"select * from {FIXED}", f"select * from {FIXED} where country <> 'IT'"),
    "people": (
        f"select order_id, carrier as surname from {FIXED}",
        f"select order_id, carrier as surname from {FIXED} where carrier not in ('MQ', 'AA')",
    ),
    "relabelled": (RELABEL % "web" + FIXED, RELABEL % HOSTILE + FIXED),
    "lost_in_production": (f"select * from {FIXED}", f"select * from {FIXED} where true"),
    "broken": ("select 1 as one", "select no_such_column"),
    "retired": ("select 1 as one", None),
    "brand_new": (None, f"select * from {FIXED}"),
}
PROPERTIES = {
    "models": [
        {"name": "by_channel", "config": {"meta": {"owner": "sales"}}},
        {"name": "patients", "config": {"tags": ["PII"]}},
    ],
    "exposures": [
        {
            "name": name,
            "type": "dashboard",
            "owner": {"name": "finance"},
            "depends_on": [f"ref('{model}')"],
        }
        for name, model in (("board_pack", "by_channel"), ("channel_list", "channels"))
    ],
}


def step_of_the_recipe(name):
    """The arguments of that step in the manual's workflow for pull requests."""
    page = (REPOSITORY / "docs/recipes.md").read_text()
    workflow = yaml.safe_load(re.search(r"name: pull request.*?(?=```)", page, re.DOTALL)[0])
    step = next(step for step in workflow["jobs"]["diff"]["steps"] if step.get("name") == name)
    return step["run"].partition(" > ")[0].replace("prod-artifacts", "prod").split()[1:]


@pytest.fixture(scope="module")
def pull_request(new_project):
    project = new_project(models={"+materialized": "table"})
    database, folder = project.database, project.folder
    prepare(project, orders(range(BUILT)))
    project.write("models/properties.yml", PROPERTIES)
    project.write("seeds/carriers.csv", "code\nUA\nDL\nB6\n")
    write_files(project, MODELS, 0)
    assert (built := project.dbt("build")).code == 0, built.output
    shutil.copytree(folder / "target", folder / "prod")

    database.insert("orders", ORDERS, orders(range(BUILT, GROWN)))
    database.query(f"drop table {database.schema}.lost_in_production")
    write_files(project, MODELS, 1)
    built = project.dbt(*step_of_the_recipe("Build"))
    assert [name for name in built.results if built[name].status == "error"] == ["broken"]

    def diff(*arguments):
        return project.pillars("diff", "--state", "prod", *arguments)

    whole = diff("--format", "json")
    assert whole.stdout, whole.stderr
    models = {model["name"]: model for model in json.loads(whole.stdout)["models"]}
    return SimpleNamespace(project=project, diff=diff, whole=whole, models=models)


def test_an_inner_join_loses_a_segment_and_comes_before_what_follows(pull_request):
    done = pull_request.diff("fct_orders", "by_channel", "channels", "stg_orders", "-t", "ci")
    kept = [row for row in orders(range(GROWN)) if row[2] not in ("MQ", "AA")]
    lost = 1 - sum(row[5] for row in kept) / sum(row[5] for row in orders(range(GROWN)))
    assert done.stdout.splitlines()[:3] == [
        f"fct_orders (SQL changed): 20% fewer rows (2,060 to 1,648); "
        f"sum of amount down {lost * 100:.3g}%",
        "  all of the lost rows have carrier = AA or MQ",
        "  carrier lost the values AA and MQ",
    ]
    assert "affects 1 model (sales) and the exposure board_pack (finance)\n" in done.stdout
    assert "\nby_channel (follows fct_orders): 3 of 3 rows changed in revenue; " in done.stdout
    assert "\nstg_orders (SQL changed): no change in the data\n" in done.stdout
    assert done.stdout.endswith("2 of 4 models changed.\n")
    assert (done.code, done.stderr.splitlines()[-1]) == (0, "Comparing models: 4 of 4")


@pytest.mark.parametrize(
    ("name", "left_out"),
    [
        ("stg_orders", "inputs differ from those of production's build (2,020 rows then, 2,060"),
        ("by_country", "inputs differ"),
        ("channels", ""),
        ("incremental", "inputs differ"),
        ("opaque", "inputs differ"),
        ("opaque_daily", "inputs differ"),
        ("recent", "rows with ordered_at before 2024-03-15"),
        ("recent_total", "inputs differ"),
        ("shuffled_total", "inputs differ"),
        ("stamped", "built_at, which every build sets anew"),
        ("rounded", "floating-point rounding"),
    ],
)
def test_it_is_quiet_about_what_the_pull_request_did_not_do(pull_request, name, left_out):
    model = pull_request.models[name]
    assert model["status"] == "same", model
    assert left_out in " ".join(model["left_out"])


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("opaque_loss", "33% fewer rows (2,060 to 1,373)"),
        ("opaque_loss", "all of the lost rows have channel = app"),
        ("cut_off", "all of the lost rows have ordered_at from 2024-03-01 to 2024-03-03"),
        ("a_cent", "1 of 2,000 rows changed in amount"),
        ("reshaped", "added the column country; dropped the column carrier"),
        ("reshaped", "renamed the column channel to medium"),
        ("reshaped", "retyped the column order_id from integer to bigint; no other change"),
        ("fanned_out", "the key order_id has 191 duplicates, and had none"),
        ("fanned_out", "all of the new rows have country = DE and channel = app"),
        ("swapped", "2 of 2,000 rows swapped values in channel"),
        ("swapped_numbers", "2 of 2 rows swapped values"),
        ("nulled", "channel is null in 33.3% of rows, and was in 0%"),
        ("nulled", "channel lost the value shop"),
        ("retired", "removed"),
        ("brand_new", "new, with 2,000 rows"),
    ],
)
def test_each_kind_of_change_is_named(pull_request, name, words):
    model = pull_request.models[name]
    assert model["status"] in ("changed", "new", "removed")
    assert words in "\n".join([model["summary"], *model["details"]])


def test_a_model_that_never_comes_out_alike_is_neither_changed_nor_the_same(pull_request):
    assert pull_request.models["shuffled"]["status"] == "unstable"


def test_json_has_the_figures_and_leaves_out_deferred_models(pull_request):
    model = pull_request.models["nulled"]
    assert model["rows"] == {"before": 2000, "after": 2000}
    assert model["columns"][2] == {
        "name": "channel",
        "changed": True,
        "nulls": {"before": 0, "after": 666},
        "distinct": {"before": 3, "after": 2},
        "sum": {"before": None, "after": None},
    }
    assert {"fixed", "carriers"}.isdisjoint(pull_request.models)


def test_a_model_that_cannot_be_read_stops_no_other_and_is_never_the_same(pull_request):
    unknown = {name for name, model in pull_request.models.items() if model["status"] == "unknown"}
    assert unknown == {"broken", "lost_in_production"}
    assert pull_request.whole.code == 2
    assert pull_request.whole.stderr == (
        "Error: Could not compare broken and 1 other: its build failed.\n"
    )


def test_markdown_and_json_keep_private_values_and_markup_to_themselves(pull_request):
    names = ["people", "patients", "relabelled"]
    done = pull_request.project.pillars(*step_of_the_recipe("Compare"), *names, "--fail-on-change")
    assert done.code == 1
    assert "**people** (SQL changed): 20% fewer rows" in done.stdout
    assert "all of the lost rows have one of 2 values of surname" in done.stdout
    assert "all of the lost rows have one value of country" in done.stdout
    assert "\\<b\\>@\N{ZERO WIDTH SPACE}all \\| \\[x\\](y)" in done.stdout
    shown = done.stdout + json.dumps([pull_request.models[name] for name in names])
    assert "MQ" not in shown
    assert "IT" not in shown
    assert "sum of" not in pull_request.models["patients"]["summary"]


def test_no_change_passes_fail_on_change(pull_request):
    done = pull_request.diff("rounded", "by_country", "--fail-on-change")
    assert (done.code, done.stdout.splitlines()[-1]) == (0, "No change in 2 models.")


def test_the_python_method_scans_an_unchanged_table_once_a_side(pull_request, monkeypatch):
    queries, query = [], Warehouse.query
    monkeypatch.setattr(
        Warehouse, "query", lambda self, sql: queries.append(sql) or query(self, sql)
    )
    folder = pull_request.project.folder
    found = pillars.Project(folder, profiles_dir=folder).diff("channels", "a_cent", state="prod")
    assert [model.name for model in found.changed] == ["a_cent"]
    scans = [sql for sql in queries if " as compared" in sql]
    assert len([sql for sql in scans if '"channels"' in sql]) == 1
    assert len([sql for sql in scans if '"a_cent"' in sql]) <= 6


@pytest.mark.only("duckdb")
@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        (["--state", "nowhere"], "There is no manifest.json in"),
        (["--state", "target"], "name the same tables"),
        (["--state", "prod/run_results.json"], "is not a dbt manifest"),
        (["--target", "dev"], "are of the target 'ci'"),
        (["--target-path", "nowhere"], "run `dbt build` first"),
        (["fct_order"], "did you mean fct_orders?"),
    ],
)
def test_what_it_cannot_find_out_gets_one_sentence(pull_request, arguments, sentence):
    done = pull_request.diff(*arguments)
    assert (done.code, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert sentence in done.stderr
