"""Pull requests whose tables look harmless and are not, or the other way round."""

import shutil
from datetime import datetime
from types import SimpleNamespace

import pytest

from harness.pull_requests import (
    ORDERS,
    RAW,
    SLIM,
    build,
    diff_by_model,
    edited,
    keep_manifest,
    orders,
    prepare,
    ref,
    said,
    write_files,
)

pytestmark = pytest.mark.only("duckdb", "postgres")

START = datetime(2023, 12, 20)
ALL = f"select * from {RAW}"
NEW_ROWS = (
    " {% if is_incremental() %} and order_id > (select max(order_id) from {{ this }}){% endif %}"
)
INCREMENTAL = "{{ config(materialized='incremental'%s) }} select %s from " + RAW + " where %s"
BATCHED = """{{ config(materialized='incremental', incremental_strategy='microbatch',
    event_time='ordered_at', batch_size='year', begin='2023-01-01',
    unique_key=('order_id' if target.type == 'postgres' else none)) }}"""
NO_SHOP = "{{ config(post_hook=\"delete from {{ this }} where channel = 'shop'\") }}"
CAPPED = "{{ config(post_hook='update {{ this }} set amount = %s where amount > 90') }}"
COPIED = "{{ config(post_hook='insert into {{ this }} select * from {{ this }} limit 0') }}"
NET = ", meta={'pillars': {'intended': 'amounts are now net'}}"
LENIENT = "{{ config(meta={'pillars': {'diff': {'exclude_columns': 'note', 'tolerance': '1%'}}}) }}"
UNION = """{% for name in ['left_part', 'right_part'] %}
    select order_id, '{{ ref(name) }}' as origin from {{ ref(name) }}
    {{ 'union all' if not loop.last }} {% endfor %}"""
STAR = """{% macro star(relation) %}
    {{ adapter.get_columns_in_relation(relation) | map(attribute='name') | join(', ') }}
{% endmacro %}"""
SNAPSHOT = """{%% snapshot %s %%}
    {{ config(unique_key='order_id', strategy='check', check_cols=%s) }}
    select * from {{ source('raw', 'orders') }} where %s {%% endsnapshot %%}"""


def incremental(columns="*", where="true", config=""):
    return INCREMENTAL % (config, columns, where) + NEW_ROWS


FILES = {
    "lost_its_past": (incremental(), incremental(where="order_id >= 1000")),
    "growing": incremental(),
    "this_year": edited(
        f"select * from {ref('growing')} where true", "true", "ordered_at >= date '2024-01-01'"
    ),
    "yesterday": edited(f"select order_id, current_date as seen from {RAW}", "date", "date - 1"),
    "an_hour_ago": edited("select now() as built_at", "()", "() - interval '1' hour"),
    "unseen_rows": (ALL, f"{ALL} where order_id < 2000"),
    "only_in_production": edited(
        ALL + " {% if target.name != 'ci' %} where amount > 0 {% endif %}", "> 0", "> 50"
    ),
    "limited_in_ci": (ALL, ALL + " {% if target.name == 'ci' %} where order_id > 99 {% endif %}"),
    "counted_by_batch": edited(
        f"{BATCHED} select *, (select count(*) from {RAW[:-3]}.render() }}}}) as n from {RAW}",
        ".render()",
        "",
    ),
    "batched": (BATCHED + ALL, f"{BATCHED}{ALL} where true"),
    "production_only": "{{ config(enabled=target.name != 'ci') }}" + ALL,
    "sampled": f"select * from {ref('left_part')} where random() < 0.5",
    "backslashed": edited(
        f"select replace(channel, '\\', '') as c, amount, '' as e from {ref('hook_edited')}",
        "''",
        "'' || ''",
    ),
    "hook_kept": (NO_SHOP + ALL, f"{NO_SHOP}{ALL} -- a comment"),
    "hook_removed": (NO_SHOP + ALL, ALL),
    "hook_inlined": (NO_SHOP + ALL, f"{ALL} where channel <> 'shop'"),
    "hook_edited": (CAPPED % 90 + ALL, CAPPED % 80 + ALL),
    "other_hook_kept": (COPIED + ALL, f"{COPIED}{ALL} where true"),
    "other_hook_removed": (COPIED + ALL, ALL),
    "sales": (f"select order_id, channel from {RAW}", None),
    "sold": (None, f"select order_id, channel from {RAW} where channel <> 'app'"),
    "versioned": (f"select order_id, country from {RAW}", None),
    "versioned_v1": (None, f"select order_id, country from {RAW} where order_id % 3 > 0"),
    "models/versions.yml": (None, {"models": [{"name": "versioned", "versions": [{"v": 1}]}]}),
    "aliased": (ALL, "{{ config(alias='other_name') }}" + ALL),
    "inlined": (ALL, "{{ config(materialized='ephemeral') }}" + ALL),
    "reads_inlined": f"select count(*) as orders from {ref('inlined')}",
    "split_up": (
        f"select count(*) as n from {ref('right_part')}",
        f"select count(*) as n from {RAW}",
    ),
    "left_part": (ALL, f"{ALL} where true"),
    "right_part": ALL,
    "unioned": UNION,
    "macros/star.sql": STAR,
    "widened": edited(f"select order_id from {RAW}", "order_id", "order_id, amount"),
    "starred": f"select {{{{ star(ref('widened')) }}}} from {ref('widened')}",
    "counted": f"select count(*) as orders from {ref('widened')}",
    "floored": ALL + " where amount > {{ var('floor') }}",
    "floored_and_tidied": edited(
        ALL + " where amount > {{ var('floor') }}", "where", "where true and"
    ),
    "floored_later": edited(
        incremental(where="amount > {{ var('floor') }}"), "where a", "where true and a"
    ),
    "floored_total": f"select count(*) as orders from {ref('floored')}",
    "capped": ALL + " where amount < {{ var('cap') }}",
    "capped_later": edited(
        incremental(where="amount < {{ var('cap') }}"), "where a", "where true and a"
    ),
    "net": (
        incremental("order_id, amount"),
        incremental("order_id, amount * 0.8 as amount", config=NET),
    ),
    "net_total": f"select sum(amount) as amount from {ref('net')}",
    "net_and_broken": edited(f"select * from {ref('net')} where true", "true", "order_id > 9"),
    "long_net": (incremental(config=NET), incremental(where="order_id > 9", config=NET)),
    "flipped": edited(f"select order_id, order_id < 1500 as is_paid from {RAW}", "< 1500", "< 0"),
    "lenient": (
        f"{LENIENT} select order_id, amount, 'a' as note from {RAW}",
        f"{LENIENT} select order_id, amount * 1.005 as amount, 'b' as note from {RAW}",
    ),
    "strict_below": f"select sum(amount) as amount from {ref('lenient')}",
    "lucky": edited(f"select order_id, random() as luck from {RAW}", "()", "() * 1"),
    "snapshots/tidied.sql": edited(SNAPSHOT % ("tidied", "'all'", "true"), "true", "1 = 1"),
    "snapshots/cut.sql": edited(SNAPSHOT % ("cut", "'all'", "true"), "true", "channel <> 'web'"),
    "snapshots/blind.sql": edited(SNAPSHOT % ("blind", "'all'", "true"), "'all'", "['country']"),
    "current_only": edited(
        f"select order_id from {ref('tidied')} where dbt_valid_to is null",
        "dbt_valid_to is null",
        "true",
    ),
}


@pytest.fixture(scope="module")
def pull_request(new_project):
    settings = {"models": {"+materialized": "table"}}
    project = new_project(vars={"floor": 10, "cap": 90}, **settings)
    prepare(project, orders(range(2000), START))
    write_files(project, FILES, 0)
    build(project)
    database = project.database
    database.query(f"update {database.schema}.orders set country = 'NL' where order_id = 5")
    build(project)  # so that the manifest has incremental SQL, and the snapshots a past
    keep_manifest(project)
    shutil.copy(project.folder / "dbt_project.yml", project.folder / "old_project.yml")

    database.insert("orders", ORDERS, orders(range(2000, 2100), START))
    write_files(project, FILES, 1)
    project.configure(vars={"floor": 20, "cap": 90}, **settings)
    build(project, *SLIM, "--full-refresh")
    return SimpleNamespace(project=project, models=diff_by_model(project, "--show-values"))


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [
        ("lost_its_past", "changed", "48% fewer rows (2,100 to 1,100)"),
        (
            "lost_its_past",
            "changed",
            "only after `dbt build --full-refresh --select lost_its_past+`",
        ),
        ("lost_its_past", "changed", 'meta: {pillars: {intended: "the reason"}}'),
        ("this_year", "changed", "60% fewer rows (2,000 to 800)"),
        ("yesterday", "changed", "2,100 of 2,100 rows changed in seen"),
        ("an_hour_ago", "changed", "1 of 1 row changed in built_at"),
        ("unseen_rows", "changed", "(2,100 to 2,000)"),
        ("only_in_production", "changed", "fewer rows"),
        ("limited_in_ci", "same", ""),
        ("batched", "same", ""),
        ("counted_by_batch", "unknown", "its batches changed"),
        ("sampled", "unstable", ""),
        ("backslashed", "changed", "changed in amount"),
        ("floored", "unknown", "affects 1 model"),
        ("blind", "unknown", "if this is meant"),
        ("hook_kept", "same", "(1,334 rows then, 1,400 now)"),
        ("hook_removed", "changed", "all of the new rows have channel = shop"),
        ("hook_inlined", "same", ""),
        ("hook_edited", "changed", "changed in amount"),
        ("other_hook_kept", "same", ""),
        ("other_hook_removed", "unknown", "a hook or header changed"),
        ("sold", "changed", "was sales, SQL changed\n33% fewer rows"),
        ("versioned.v1", "changed", "33% fewer rows"),
        ("aliased", "changed", '"aliased" stays behind'),
        ("inlined", "removed", '"inlined" stays behind'),
        ("reads_inlined", "same", ""),
        ("split_up", "same", ""),
        ("unioned", "same", ""),
        ("starred", "changed", "added the column amount; no other change"),
        ("counted", "same", ""),
        ("floored", "unknown", "var floor changed\ncould not compare: it was not built here"),
        ("floored_and_tidied", "changed", "SQL and var floor changed"),
        ("floored_later", "unknown", "Keep production's dbt_project.yml beside its manifest"),
        ("capped_later", "same", ""),
        ("flipped", "changed", "is_paid went from true to false in 1,500 rows"),
        ("flipped", "changed", "where order_id = 0: is_paid true → false"),
        ("lenient", "same", "note, as you asked\ndifferences in numbers of up to 1%"),
        ("strict_below", "changed", "sum of amount up 0.5%"),
        ("lucky", "unknown", "--exclude-columns luck"),
        ("tidied", "same", "the past that the snapshot has recorded"),
        ("cut", "changed", "all of the lost rows have channel = web"),
        ("blind", "unknown", "its new check_cols"),
        ("current_only", "changed", "(2,000 to 2,001)"),
    ],
)
def test_the_verdict(pull_request, name, status, words):
    model = pull_request.models[name]
    assert (model["status"], words in said(model)) == (status, True), said(model)


def test_a_model_whose_vars_did_not_change_is_not_listed_nor_a_renamed_one_twice(pull_request):
    assert {"production_only", "capped", "sales", "versioned"}.isdisjoint(pull_request.models)


def test_a_new_intended_covers_the_model_and_what_only_follows_from_it(pull_request):
    intended = {name: m["intended"] for name, m in pull_request.models.items() if m["intended"]}
    assert intended == dict.fromkeys(["net", "net_total"], "amounts are now net")


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["net+"], 1),
        (["net+", "--exclude", "net_and_broken"], 0),
        (["lucky"], 2),
        (["floored_total"], 2),
        (["tidied"], 0),
        (["lucky", "flipped", "--exclude-columns", "LUCK, is_paid"], 0),
        (["strict_below", "--tolerance", "0.6%"], 0),
        (["strict_below", "--tolerance", "0.004"], 1),
        (["strict_below", "--tolerance", "5"], 2),
    ],
)
def test_what_passes_fail_on_change(pull_request, arguments, code):
    done = pull_request.project.pillars("diff", "--state", "prod", "--fail-on-change", *arguments)
    assert done.code == code, done.output


def test_productions_project_file_settles_its_vars(pull_request):
    project = pull_request.project
    shutil.copytree(project.folder / "prod", project.folder / "kept")
    shutil.copy(project.folder / "old_project.yml", project.folder / "kept/dbt_project.yml")
    models = diff_by_model(project, "floored_later", "floored", "capped", "--state", "kept")
    assert {name: model["status"] for name, model in models.items()} == {
        "floored_later": "changed",
        "floored": "unknown",
    }


def test_a_table_left_from_an_earlier_push_proves_nothing(new_project):
    project = new_project()
    prepare(project, orders(range(300)))
    tidied = incremental("order_id, amount", "1 = 1")
    wrong = incremental("order_id, amount * 100 as amount")
    first = incremental("order_id, amount")
    write_files(project, {"spoiled": first, "mended": first}, 0)
    build(project)
    keep_manifest(project)
    for side in (0, 1):
        write_files(project, {"spoiled": (tidied, wrong), "mended": (wrong, tidied)}, side)
        build(project, *SLIM)
    models = diff_by_model(project)
    assert "sum of amount up 9,900%" in models["spoiled"]["summary"]
    assert models["mended"]["status"] == "same"

    project.write("models/spoiled.sql", incremental(where="channel <> 'app'"))
    build(project, *SLIM, "--full-refresh", "--sample", "{start: '2024-03-02', end: '2024-03-03'}")
    models = diff_by_model(project)
    assert models["spoiled"]["rows"] == {"before": 100, "after": 66}
    assert models["mended"]["status"] == "same"
