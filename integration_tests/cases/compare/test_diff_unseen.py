"""Edits that the CI build does not show, and differences in it that are chance."""

import pytest

import pillars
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

ALL = f"select * from {RAW}"
LATER = (
    " {% if is_incremental() %} where order_id > (select max(order_id) from {{ this }}) {% endif %}"
)
APPENDS = "{{ config(materialized='incremental') }}" + ALL + LATER
MERGES = APPENDS.replace("'incremental'", "'incremental', unique_key='order_id'")
BY_CLOCK = MERGES.replace("order_id > (", "ordered_at > current_date - 3 or 0 > (")
DAILY = """{{ config(materialized='incremental', unique_key='day') }}
    select cast(ordered_at as date) as day, count(*) as orders from %s {%% if is_incremental() %%}
    where ordered_at >= (select max(day) from {{ this }}) {%% endif %%} group by 1"""
PURGED = """{{ config(materialized='incremental', pre_hook='{% if is_incremental() %}
    delete from {{ this }} where order_id > 250 {% endif %}') }}"""
LIVE = ALL + " {% if env_var('STAGE', 'ci') == 'live' %} where amount > 0 {% endif %}"
WINDOW = ALL + " where true {% if env_var('STAGE', 'ci') == 'ci' %} and order_id > 200 {% endif %}"
RATED = f"select order_id, amount * {{{{ env_var('RATE', '1') }}}} as amount from {RAW}"
SLIMMED = ALL + " {% if not var('is_slim', false) %} where amount > 0 {% endif %}"
LATEST = f"""select * from (
    select *, row_number() over (partition by channel order by country) as place
    from ({ALL} order by order_id) as sorted) as ranked where place = 1"""
BEHIND = f"select order_id, amount from {ref('middle')} where true"
KEPT = """{% macro kept() %}
    {{ 'amount > 0' if env_var('STAGE', '') | lower in ['live', 'uat'] else 'true' }}
{% endmacro %}"""
PYTHON = "def model(dbt, session):\n    return dbt.ref('%s').filter('amount > 0')\n"

FILES = {
    "repeats": edited(APPENDS, "> (", ">= ("),
    "skips": edited(MERGES, "> (", "- 5 > ("),
    "rewrites": edited(MERGES, "> (", "+ 5 > ("),
    "rewrites_all": edited(MERGES, LATER, ""),
    "reworded": edited(APPENDS, "max(order_id)", "coalesce(max(order_id), -1)"),
    "rekeyed": edited(MERGES, "key='order_id'", "key='ordered_at'"),
    "shortened": edited(BY_CLOCK, "- 3", "- 1"),
    "tidied": edited(BY_CLOCK, "select * from", "select all * from"),
    "half_days": edited(DAILY % RAW, "{{ this }})", "{{ this }}) - interval '12' hour"),
    "purges": edited(PURGED + ALL + LATER, "250", "25"),
    "converted": (ALL, APPENDS),
    "converted_badly": (ALL, APPENDS.replace("> (", "- 5 > (")),
    "live_filter": edited(LIVE, "> 0", "> 50"),
    "live_tidied": edited(LIVE, "> 0", "> 0 and true"),
    "window_tidied": edited(WINDOW, "true", "1 = 1"),
    "window_cut": edited(WINDOW, "true", "order_id > 99"),
    "below_window": f"select count(*) as orders from {ref('window_cut')}",
    "windowed": WINDOW,
    "twice_windowed": edited(WINDOW.replace(RAW, ref("windowed")), "true", "order_id > 99"),
    "below_rekeyed": f"select count(*) as orders from {ref('rekeyed')}",
    "divided": edited(RATED, "amount *", "amount /"),
    "rate_tidied": edited(RATED, "amount *", "1 * amount *"),
    "other_variable": edited(RATED, "RATE", "FACTOR"),
    "slim_filter": edited(SLIMMED, "> 0", "> 50"),
    "tied": edited(LATEST, "by order_id", "by order_id desc"),
    "below_tied": f"select sum(amount) as amount from {ref('tied')}",
    "tied_reversed": edited(LATEST, "by country", "by country desc"),
    "tied_two": edited(LATEST, "place = 1", "place <= 2"),
    "tied_all": edited(LATEST, "row_number", "rank"),
    "untied": edited(LATEST, "by country", "by country, amount desc"),
    "first": f"select *, random() as luck from {RAW}",
    "middle": f"select * from {ref('first')}",
    "behind": edited(BEHIND, "true", "order_id < 300"),
    "below_behind": f"select count(*) as orders from {ref('behind')}",
    "behind_tidied": edited(BEHIND, "true", "1 = 1"),
    "lucky_tidied": edited(f"select * from {ref('middle')} where true", "true", "1 = 1"),
    "inlined": edited("{{ config(materialized='ephemeral') }}" + BEHIND, "true", "order_id < 300"),
    "reads_inlined": f"select count(*) as orders from {ref('inlined')}",
    "macros/kept.sql": edited(KEPT, "> 0", "> 50"),
    "by_macro": ALL + " where {{ kept() }}",
    "lucky_and_doubled": edited(
        f"select random() as luck, amount from {RAW}", ", amount", ", amount * 2 as amount"
    ),
    "staged": "{{ config(materialized='view') }}" + ALL,
}
PYTHON_FILES = {
    "models/commented.py": edited(PYTHON % "staged", "    return", "    # all\n    return"),
    "models/refiltered.py": edited(PYTHON % "middle", "> 0", "> 50"),
    "models/refactored.py": edited(PYTHON % "middle", "> 0", ">= 0"),
    "models/drifted.py": edited(PYTHON % "staged", "> 0", ">= 0"),
}


@pytest.fixture(scope="module")
def project(new_project):
    project = new_project(models={"+materialized": "table"})
    prepare(project, orders(range(300)))
    files = FILES | (PYTHON_FILES if project.database.kind == "duckdb" else {})
    write_files(project, files, 0)
    build(project, env={"STAGE": "live", "RATE": "1.25"})
    keep_manifest(project)
    project.database.insert("orders", ORDERS, orders(range(300, 330)))
    write_files(project, files, 1)
    build(project, *SLIM, "--vars", "is_slim: true")
    return project


@pytest.fixture(scope="module")
def models(project):
    return diff_by_model(project, "--show-values")


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [
        ("repeats", "changed", "an incremental run writes: 0.61% more rows (165 to 166)"),
        ("skips", "changed", "(165 to 160)"),
        ("rewrites", "same", ""),
        ("rewrites_all", "same", ""),
        ("reworded", "same", ""),
        ("rekeyed", "unknown", "its new unique_key"),
        ("shortened", "unknown", "find no rows"),
        ("tidied", "same", ""),
        ("half_days", "changed", "an incremental run writes"),
        ("purges", "unknown", "a hook or header changed"),
        ("converted", "same", ""),
        ("converted_badly", "changed", "(165 to 160)"),
        ("live_filter", "changed", "fewer rows"),
        ("live_tidied", "same", ""),
        ("window_tidied", "same", ""),
        ("window_cut", "changed", "(330 to 230)"),
        ("below_window", "changed", "changed in orders"),
        ("twice_windowed", "changed", "(330 to 230)"),
        ("below_rekeyed", "unknown", "it reads rekeyed"),
        ("divided", "changed", "sum of amount down 36%"),
        ("rate_tidied", "same", ""),
        ("other_variable", "unknown", "depends on FACTOR"),
        ("slim_filter", "changed", "fewer rows"),
        ("tied", "same", "rows that tie"),
        ("below_tied", "same", ""),
        ("tied_reversed", "changed", ""),
        ("tied_two", "changed", ""),
        ("tied_all", "changed", ""),
        ("untied", "changed", ""),
        ("behind", "changed", "(330 to 300)"),
        ("below_behind", "changed", "changed in orders"),
        ("behind_tidied", "same", ""),
        ("lucky_tidied", "same", ""),
        ("reads_inlined", "changed", "changed in orders"),
        ("by_macro", "changed", "fewer rows"),
        ("lucky_and_doubled", "changed", "luck, since production's SQL gives other values"),
    ],
)
def test_the_verdict(models, name, status, words):
    model = models[name]
    assert (model["status"], words in said(model)) == (status, True), said(model)


@pytest.mark.only("duckdb")
def test_a_python_model_is_unknown_only_if_both_its_code_and_its_inputs_may_differ(models):
    names = ("commented", "refiltered", "refactored", "drifted")
    assert [models[name]["status"] for name in names] == ["same", "changed", "same", "unknown"]


def test_a_change_to_incremental_runs_alone_needs_no_full_refresh(models):
    assert not models["skips"]["needs_full_refresh"]


def test_an_excluded_parent_is_read_as_it_stands(project):
    assert diff_by_model(project, "behind", "--exclude", "middle")["behind"]["status"] == "same"


def test_the_python_method_holds_private_values_only_if_it_is_asked_to(project):
    shop = pillars.Project(project.folder, profiles_dir=project.folder)
    assert "0.125 → 0.08" not in repr(shop.diff("divided", state="prod"))
    assert "0.125 → 0.08" in repr(shop.diff("divided", state="prod", show_values=True))
