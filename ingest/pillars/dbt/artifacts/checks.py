"""What a test is about: its asset, its pillar, and an id that survives a change of threshold."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

from pillars.dbt.artifacts.graph import Edges, is_asset, name_in, reachable, type_of
from pillars.dbt.artifacts.values import (
    Row,
    digest,
    identifier,
    lines,
    mapping,
    strings,
    text,
    word,
)
from pillars.dbt.package import call_macro
from pillars.errors import PillarsError
from pillars.text.durations import seconds_in

PILLARS = ("pipeline", "quality", "freshness")
_OTHERS_FRESHNESS_TESTS = {
    "dbt_utils.recency",
    "dbt_expectations.expect_row_values_to_have_recent_data",
    "dbt_expectations.expect_grouped_row_values_to_have_recent_data",
    "dbt_expectations.expect_row_values_to_have_data_for_every_n_datepart",
    "elementary.freshness_anomalies",
    "elementary.event_freshness_anomalies",
    "elementary.data_freshness_sla",
}
_COLUMN_ARGUMENTS = ("column_name", "timestamp_column", "event_column")
_CALL = re.compile(r"""\b(source|ref)\(\s*['"](.+?)['"]\s*(?:,\s*['"](.+?)['"])?""")


def pillar_of(test_name: str | None) -> str:
    return "freshness" if test_name in _freshness_tests() else "quality"


@cache
def _freshness_tests() -> set[str]:
    own = call_macro("findings/freshness_checks.sql", "_freshness_checks")
    return _OTHERS_FRESHNESS_TESTS | {f"pillars.{check}" for check in own}


def describe_check(
    unique_id: str, node: dict[str, Any], meta: dict[str, Any], parents: Edges
) -> Row:
    generic = mapping(node.get("test_metadata"))
    arguments = mapping(generic.get("kwargs"))
    assets = _credited_assets(unique_id, node, parents)
    name = text(node.get("name")) or identifier(unique_id)
    if generic:
        test_name = ".".join(
            filter(None, map(text, [generic.get("namespace"), generic.get("name")]))
        )
        check_id = ":".join([*assets[:1], *_identity(name, test_name, node, generic)])
        rule = _rule(test_name, node, generic)
        label = name if _is_named(name, test_name, generic) else _label(test_name, node, generic)
    else:
        test_name = "unit_test" if type_of(unique_id) == "unit_test" else "singular"
        check_id, label, rule = unique_id, name, digest(unique_id)
    row = {
        "name": name,
        "parent_ids": lines(assets),
        "other_input_ids": lines(
            sorted({*filter(is_asset, parents.get(unique_id, ()))} - {*assets})
        ),
        "check_id": identifier(check_id),
        "check_label": text(label, 500),
        "column_name": text(arguments.get("column_name")) or text(node.get("column_name")),
        "test_name": test_name,
        "rule": rule,
        "due_after_seconds": _seconds(arguments.get("due_after")),
        "period": word(arguments.get("period")) or None,
        "partition_by": lines(strings(arguments.get("partition_by"))),
        "pillar": pillar_of(test_name),
        "severity": "warn"
        if word(mapping(node.get("config")).get("severity")) == "warn"
        else "error",
    }
    if word(meta.get("pillar")) in PILLARS:
        row["pillar"] = word(meta["pillar"])
    elif meta.get("pillar") is not None:
        row["config_error"] = "meta.pillar must be pipeline, quality or freshness."
    return row


def separate_twins(checks: Iterable[Row]) -> None:
    """Give checks that would share an id their own, lest one's pass hide another's failure.

    These are proposals: a test that history knows keeps the id that it has there.
    """
    checks = list(checks)
    uses = Counter(check["check_id"] for check in checks)
    for check in checks:
        if uses[check["check_id"]] > 1:
            check["check_id"] += f"#{digest(check['node_id'])[:10]}"


def _rule(test_name: str, node: dict[str, Any], generic: dict[str, Any]) -> str:
    """Equal for tests of the same kind, arguments and filter, whichever table they stand under."""
    arguments = mapping(generic.get("kwargs")) | {"model": None}
    where = mapping(node.get("config")).get("where")
    return digest(json.dumps([test_name, arguments, where], sort_keys=True, default=str))


def _seconds(duration: object) -> float | None:
    """The check itself says what is wrong with an argument."""
    with suppress(PillarsError):
        return seconds_in(duration) if duration else None
    return None


def _is_named(name: str, test_name: str, generic: dict[str, Any]) -> bool:
    """The manifest does not say whether a name was given; dbt's own start with the test's name."""
    namespace, _, test = test_name.rpartition(".")
    prefix = f"{namespace}_" if namespace else ""
    subject = _subject(mapping(generic.get("kwargs"))).replace(".", "_")
    openings = (f"{prefix}{test}_{subject}", f"{prefix}source_{test}_{subject}")
    return not name.replace(".", "_").startswith(openings)


def _label(test_name: str, node: dict[str, Any], generic: dict[str, Any]) -> str:
    """`accepted_values on payment_method`, or `volume_anomalies by hour and region`."""
    arguments = mapping(generic.get("kwargs"))
    columns = (
        strings(arguments.get("column_name"))
        or strings(node.get("column_name"))
        or strings(arguments.get("combination_of_columns"))
    )
    period = word(arguments.get("period"))
    groups = [period] * (period not in ("", "day")) + strings(arguments.get("partition_by"))
    label = test_name.rpartition(".")[2]
    label += f" on {', '.join(columns)}" if columns else ""
    label += "".join(f" with {table}" for table in _compared_tables(test_name, arguments))
    return label + (f" by {' and '.join(groups)}" if groups else "")


def _identity(
    name: str, test_name: str, node: dict[str, Any], generic: dict[str, Any]
) -> list[str]:
    if _is_named(name, test_name, generic):
        return [name]
    arguments = mapping(generic.get("kwargs"))
    columns = [column for key in _COLUMN_ARGUMENTS for column in strings(arguments.get(key))]
    period = word(arguments.get("period"))
    return [
        test_name,
        ",".join(dict.fromkeys(columns or strings(node.get("column_name")))),
        "" if period == "day" else period,
        ",".join(strings(arguments.get("partition_by"))),
        *_compared_tables(test_name, arguments),
    ]


def _compared_tables(test_name: str, arguments: dict[str, Any]) -> list[str]:
    other = _subject(arguments, "to") if test_name == "pillars.reconciles" else ""
    return [other] if other else []


def _subject(arguments: dict[str, Any], argument: str = "model") -> str:
    """`orders` or `shop.raw_orders`: by default, what the generic test stands under."""
    call = _CALL.search(text(arguments.get(argument)) or "")
    if not call:
        return ""
    return f"{call[2]}.{call[3]}" if call[1] == "source" else call[3] or call[2]


def _credited_assets(unique_id: str, node: dict[str, Any], parents: Edges) -> list[str]:
    """The first is the one it is mainly about. The order of dbt's own list means nothing."""
    attached = node.get("attached_node")
    if isinstance(attached, str):
        return [attached] if is_asset(attached) else []
    reads = sorted(set(filter(is_asset, parents.get(unique_id, ()))))
    if len(reads) < 2:
        return reads
    if subject := _subject(mapping(mapping(node.get("test_metadata")).get("kwargs"))):
        return [asset for asset in reads if name_in(asset) == subject][:1] or reads
    upstream = reachable(parents, reads)
    return sorted(reads, key=lambda asset: (asset in upstream, type_of(asset) == "source"))
