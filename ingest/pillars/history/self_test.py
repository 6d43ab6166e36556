"""Proves the writer and the views on the target's database, in a scratch schema."""

import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial

from pillars.dbt.connection import load_history_profile
from pillars.dbt.models import model_names
from pillars.dbt.options import DbtOptions
from pillars.errors import PillarsError
from pillars.history.layout import FINDINGS, LOADS, NODES, RESULTS, format_version
from pillars.history.opening import open_history
from pillars.history.own_views import create_view
from pillars.history.states.updating import State
from pillars.history.store import History, Row
from pillars.history.variables import Remembered
from pillars.text.clock import now

_ORDERS, _REVENUE, _TEST = "model.shop.orders", "model.shop.revenue", "test.shop.unique"
_AWKWARD = {
    "detail": 'it\'s \\n "odd" ${name} $$ %s -- \N{SNOWMAN}\N{GRINNING FACE}\n\tand goes on',
    "observed": 0.1 + 0.2,
    "days_late": -(2**62),
    "in_window": False,
    "loaded_date": date(2024, 2, 29),
    "period_start": now().replace(2024, 3, 10, 2, 30, 0, 123456),
    "checked_at": None,
}
_MANY_ROWS = 3000  # of 400 characters, which is more than a statement holds


@dataclass(frozen=True)
class Proof:
    about: str
    problem: str | None  # None if it held


def self_test(options: DbtOptions) -> Iterator[Proof]:
    options = replace(options, history_file=None)
    schema = load_history_profile(options).credentials.schema
    scratch = replace(options, history_schema=f"{schema}_pillars_test_{uuid.uuid4().hex[:8]}")
    with open_history(scratch, may_create=True) as history:
        try:
            history.prepare_tables()
            for about, ask, expected in _cases(history):
                yield Proof(about, _problem(ask, expected))
        finally:
            name = history.writer.schema_name(history.location)
            history.execute(f"drop schema if exists {name} cascade")


def _problem(ask: Callable[[], object], expected: object) -> str | None:
    try:
        found = ask()
    except PillarsError as error:
        return str(error)
    return None if found == expected else f"expected {expected!r}, found {found!r}"


def _cases(history: History) -> Iterator[tuple[str, Callable[[], object], object]]:
    def stored(load_id: str, rows: list[Row], columns: str) -> list[Row]:
        history.append(FINDINGS, [row | {"load_id": load_id} for row in rows])
        table = history.relation(FINDINGS)
        return history.rows(f"select {columns} from {table} where load_id = '{load_id}'")

    def viewed(name: str, columns: str = "*") -> list[tuple[object, ...]]:
        rows = history.rows(f"select {columns} from {history.relation_of(name)} order by 1")
        return [tuple(row.values()) for row in rows]

    def built(name: str) -> bool:
        create_view(history, name)
        return viewed(name) is not None

    odd = [_AWKWARD, {"detail": "another row", "checked_at": now()}]
    yield (
        "text, numbers and times are stored as they are",
        lambda: _AWKWARD in stored("odd", odd, ", ".join(_AWKWARD)),
        True,
    )
    many = [{"detail": f"{n:400}", "test_name": "pillars.gaps"} for n in range(_MANY_ROWS)]
    yield (
        "a load that needs several statements is stored whole",
        partial(stored, "unmarked", many, "count(*) as total, count(distinct detail) as different"),
        [{"total": _MANY_ROWS, "different": _MANY_ROWS}],
    )
    yield "a run is stored, and its state worked out", partial(_store_a_run, history), None
    for name in model_names():
        yield f"{name} can be built and read", partial(built, name), True
    yield "rows of a load that did not finish are not shown", partial(viewed, "pillars_gaps"), []
    yield (
        "a failing test blocks its table and warns of the next",
        partial(viewed, "pillars_asset_status", "asset_name, data_contract_status, gate_states"),
        [
            ("orders", "blocked", "blocked\nwrong\nwarning\nsuspended"),
            ("revenue", "warning", "wrong\nwarning\nuncertified"),
        ],
    )
    yield (
        "that is one incident",
        partial(viewed, "pillars_open_incidents", "root_cause_asset_name, affected_assets"),
        [("orders", "revenue")],
    )


def _store_a_run(history: History) -> None:
    """In which both models were built, and then a test of the first failed."""
    began = now() - timedelta(minutes=5)
    check = {"check_id": _TEST, "pillar": "quality", "test_name": "unique", "severity": "error"}
    nodes: list[Row] = [
        {"node_id": _ORDERS, "materialized": "table"},
        {"node_id": _REVENUE, "materialized": "table", "parent_ids": _ORDERS},
        {"node_id": _TEST, "parent_ids": _ORDERS, **check},
    ]
    results: list[Row] = []
    for seconds, node in enumerate(nodes, start=1):
        kind, _, name = node["node_id"].split(".")
        shared = {"node_id": node["node_id"], "resource_type": kind}
        node |= shared | {
            "load_id": "manifest",
            "name": name,
            "defined_at": began,
            "is_removed": False,
        }
        outcome = {"outcome": "success", "asset_id": node["node_id"], "pillar": "pipeline"}
        if kind == "test":
            outcome = check | {"outcome": "fail", "asset_id": _ORDERS, "check_name": name}
        at = began + timedelta(seconds=seconds)
        results.append(shared | outcome | {"load_id": "run_results", "run_at": at})
    history.append(NODES, nodes)
    history.append(RESULTS, results)
    marker = {"invocation_id": "self-test", "format_version": format_version(), "started_at": began}
    ends = {"manifest": began, "run_results": began + timedelta(minutes=1)}
    history.append(
        LOADS,
        [
            marker | {"load_id": kind, "kind": kind, "finished_at": end, "loaded_at": now()}
            for kind, end in ends.items()
        ],
    )
    State(history, lambda _: Remembered()).update()
