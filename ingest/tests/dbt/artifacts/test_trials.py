import pytest

from pillars.dbt.artifacts.trials import signs_in, trial_flags

FEED = "source.shop.raw.feed"
EMPTY = "select * from (select * from raw.feed limit 0)"
SAMPLE = "select * from (select * from raw.feed where at >= '2024-03-01' and at < '2024-03-04')"
PLAIN = "select * from raw.feed"


def node(sql, raw_code="", **config):
    return {"compiled_code": sql, "raw_code": raw_code, "config": config}


@pytest.mark.parametrize(
    ("ran", "flags"),
    [
        ([node(EMPTY), node("select 1")], ["empty"]),
        ([node(SAMPLE)], ["sample"]),
        ([node(EMPTY), node(EMPTY), node(PLAIN)], ["empty"]),  # the last calls render()
        ([node(EMPTY), node(PLAIN)], []),  # the first calls a macro
        ([node(EMPTY, "select * from (select * from {{ source('raw', 'feed') }} limit 0)")], []),
        ([node(SAMPLE, incremental_strategy="microbatch")], []),
        ([node(SAMPLE, where="at >= '2024-03-01' and at < '2024-03-04'")], []),
        ([node(SAMPLE.replace("at >=", "id >="))], []),
        ([node(f"select * from ({SAMPLE} where id > 0)", where="id > 0")], ["sample"]),
        ([node(None)], []),
    ],
)
def test_only_dbts_own_subqueries_tell_of_a_trial(ran, flags):
    models = {f"model.shop.m{place}": model for place, model in enumerate(ran)}
    nodes = models | {FEED: {"relation_name": "raw.feed", "config": {"event_time": "at"}}}
    parents = {key: [FEED] if key in models else [] for key in nodes}
    assert list(trial_flags(signs_in(nodes, parents), models)) == flags


def test_a_trial_shows_through_an_ephemeral_model():
    inner, outer = "model.shop.inner", "model.shop.outer"
    nodes = {
        outer: node(f"with a as ({EMPTY}) from a"),
        inner: node(EMPTY, materialized="ephemeral"),
    }
    nodes[FEED] = {"relation_name": "raw.feed"}
    signs = signs_in(nodes, {outer: [inner], inner: [FEED], FEED: []})
    assert trial_flags(signs, [outer]) == {"empty": True}
