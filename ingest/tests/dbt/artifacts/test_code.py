"""What counts as a change to a model's code."""

from copy import deepcopy

import pytest

from pillars.dbt.artifacts.code import changed_parts, codes_of


def node(sql, nodes=(), macros=(), **config):
    needs = {"nodes": list(nodes), "macros": list(macros)}
    return {"raw_code": sql, "checksum": {"checksum": sql}, "config": config, "depends_on": needs}


MANIFEST = {
    "metadata": {"adapter_type": "duckdb"},
    "nodes": {
        "seed.shop.rates": node("a,b"),
        "model.shop.staged": node("select 1"),
        "model.shop.paid": node(
            "{{ var('since') }}", ["model.shop.staged"], materialized="ephemeral"
        ),
        "model.shop.orders": node(
            "select 2", ["model.shop.paid"], ["macro.shop.net", "macro.dbt.is_incremental"]
        ),
    },
    "macros": {
        "macro.shop.net": {"macro_sql": "a", "depends_on": {"macros": ["macro.utils.tax"]}},
        "macro.utils.tax": {"macro_sql": '{{ var( "rate", 1) }}'},
        "macro.shop.unused": {"macro_sql": "b"},
        "macro.dbt.is_incremental": {"macro_sql": "c"},
    },
}
VARS = {"since": 2020, "shop": {"rate": 0.2}}


@pytest.mark.parametrize(
    ("edited", "parts"),
    [
        ("model.shop.orders", ["SQL"]),
        ("model.shop.paid", ["ephemeral model paid"]),
        ("macro.utils.tax", ["macro tax"]),
        ("model.shop.staged", []),
        ("macro.shop.unused", []),
        ("macro.dbt.is_incremental", []),
    ],
)
def test_an_edit_is_named(edited, parts):
    after = deepcopy(MANIFEST)
    (after["nodes"] | after["macros"])[edited] |= {"macro_sql": "x", "checksum": {"checksum": "x"}}
    codes = (codes_of(one, VARS)["model.shop.orders"] for one in (MANIFEST, after))
    assert changed_parts(*codes) == parts


def test_vars_hooks_and_seeds():
    before = codes_of(MANIFEST, VARS)
    edited = deepcopy(MANIFEST)
    edited["nodes"]["model.shop.orders"]["config"]["post-hook"] = [{"sql": "delete"}]
    edited["nodes"]["seed.shop.rates"] = node("a,c")
    after = codes_of(edited, {"since": 2021, "shop": {"rate": 0.1}, "other": 1})
    changes = {key.split(".")[-1]: changed_parts(before[key], after[key]) for key in before}
    assert changes == {
        "rates": ["file"],
        "staged": [],
        "paid": ["var since"],
        "orders": ["hooks", "var rate", "var since"],
    }


def test_vars_that_are_not_known_have_not_changed():
    known, unknown = (codes_of(MANIFEST, one)["model.shop.orders"] for one in (VARS, None))
    assert changed_parts(known, unknown) == changed_parts(unknown, known) == []
