"""Reads one entry of run_results.json or sources.json into a row of history."""

import json
import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from pillars.dbt.artifacts.checks import PILLARS, pillar_of
from pillars.dbt.artifacts.error_classes import classify
from pillars.dbt.artifacts.failing_rows import describe_rows
from pillars.dbt.artifacts.graph import CHECK_TYPES, is_asset, name_in, type_of
from pillars.dbt.artifacts.payload import Payload, UnreadablePayloadError, read_payload
from pillars.dbt.artifacts.secrets import Scrubber
from pillars.dbt.artifacts.source_freshness import describe_freshness
from pillars.dbt.artifacts.symptoms import TESTS_OF_REPEATS, seen_by_rule
from pillars.dbt.artifacts.values import (
    Row,
    count,
    identifier,
    listed,
    mapping,
    moment,
    number,
    present,
    word,
)

_BUILD_OUTCOMES = {
    "success": "success",
    "warn": "success",  # dbt v2: built, with warnings
    "reused": "success",  # up to date, so not built again
    "no-op": "success",
    "error": "failed",
    "fail": "failed",
    "partial success": "failed",
    "skipped": "skipped",
}
_CHECK_OUTCOMES = ("pass", "warn", "fail", "error", "skipped")
_REFUSED_INPUT = re.compile(r"\[pillars-refused-input v1 (\{.*?\})\]")
# No business explains repeated rows, also where the test only warns.
_DID_NOT_RUN = ("skipped", "reused", "no-op")
# What dbt-bigquery and dbt-athena call them in an adapter_response.
_COSTS = {
    "bytes_processed": ("bytes_processed", "data_scanned_in_bytes"),
    "bytes_billed": ("bytes_billed",),
}


def read_result(
    node_id: str, raw: dict[str, Any], node: Row, kind: str, run_end: datetime, scrub: Scrubber
) -> tuple[Row, Payload | None]:
    status = word(raw.get("status")) or "unknown"
    row: Row = {
        "node_id": node_id,
        "resource_type": type_of(node_id),
        "run_at": ended_at(raw) or run_end,
        "started_at": began_at(raw),
        "duration_seconds": None if status in _DID_NOT_RUN else number(raw.get("execution_time")),
        "status": status,
        "message": scrub.message(raw.get("message") or raw.get("error")),
    }
    payload = None
    if kind == "sources":
        row |= describe_freshness(raw, row)
    elif row["resource_type"] in CHECK_TYPES:
        payload = _add_check(row, raw, node, scrub)
    else:
        _add_build(row, raw, node)
    responses = [mapping(raw.get("adapter_response")), payload.cost if payload else {}]
    for column, keys in _COSTS.items():
        sizes = [count(response.get(key)) for response in responses for key in keys]
        if reported := [size for size in sizes if size is not None]:
            row[column] = count(sum(reported))
    if row["outcome"] in ("failed", "error"):
        # The error text of a failed batch is in no artifact.
        row["error_class"] = None if status == "partial success" else classify(row["message"])
    elif status == "skipped" and (row["message"] or "").startswith("Compilation Error"):
        row["error_class"] = "compilation"
    return present(row), payload


def began_at(raw: dict[str, Any]) -> datetime | None:
    starts = (moment(mapping(step).get("started_at")) for step in listed(raw.get("timing")))
    return min(filter(None, starts), default=None)


def ended_at(raw: dict[str, Any]) -> datetime | None:
    ends = (moment(mapping(step).get("completed_at")) for step in listed(raw.get("timing")))
    return max(filter(None, ends), default=None)


def _add_build(row: Row, raw: dict[str, Any], node: Row) -> None:
    row["outcome"] = _BUILD_OUTCOMES.get(row["status"], "unknown")
    row["rows_affected"] = count(mapping(raw.get("adapter_response")).get("rows_affected"))
    row["pillar"] = "pipeline"
    batches = mapping(raw.get("batch_results"))
    row["failed_batches"] = _batch_starts(batches.get("failed"))
    row["built_batches"] = _batch_starts(batches.get("successful"))
    # An ephemeral model is reported only when skipped, so nothing would ever clear that state.
    if is_asset(row["node_id"]) and node.get("materialized") != "ephemeral":
        row["asset_id"] = row["node_id"]
    # A model that refused an unhealthy input did not break: it joins that input's incident.
    if row["outcome"] == "failed" and (refusal := _refused_input(raw.get("message"))):
        cause, pillar = refusal
        row |= {"outcome": "skipped", "duration_seconds": None}
        row |= {"cause_node_id": cause, "cause_asset_id": cause, "cause_pillar": pillar}


def _refused_input(message: object) -> tuple[str, str] | None:
    """The asset and the pillar for which `require_healthy` stopped the build."""
    if not isinstance(message, str):
        return None
    for marker in _REFUSED_INPUT.findall(message)[-1:]:  # an earlier one may be a quotation
        with suppress(ValueError, RecursionError):
            fields = json.loads(marker)
            if isinstance(fields.get("asset_id"), str) and word(fields.get("pillar")) in PILLARS:
                return identifier(fields["asset_id"]), word(fields["pillar"])
    return None


def _batch_starts(batches: object) -> str | None:
    starts = {moment(bound) for batch in listed(batches) for bound in listed(batch)[:1]}
    return "\n".join(f"{start:%Y-%m-%d %H:%M:%S}" for start in sorted(filter(None, starts))) or None


def _add_check(row: Row, raw: dict[str, Any], node: Row, scrub: Scrubber) -> Payload | None:
    # dbt v2 reuses only a pass, and only while the test's SQL and tables are unchanged.
    status = "pass" if row["status"] == "reused" else row["status"]
    payload = None
    if status in ("pass", "warn", "fail"):
        try:
            payload = read_payload(raw.get("compiled_code"), scrub, node.get("column_name"))
        except UnreadablePayloadError as error:
            row["detail"] = f"only dbt's verdict is recorded, because {error}"
    asset, _, others = node.get("parent_ids", "").partition("\n")
    test_name = node.get("test_name") or (payload.test_name if payload else None)
    row |= {
        "outcome": status if status in _CHECK_OUTCOMES else "unknown",
        "failures": count(raw.get("failures")),
        "asset_id": asset or None,
        "other_asset_ids": others or None,
        "pillar": node.get("pillar") or pillar_of(test_name),
        "check_id": node.get("check_id") or row["node_id"],
        "check_name": node.get("name") or name_in(row["node_id"]),
        "test_name": test_name,
        # Under its own `error_if`, a test of severity error may only warn.
        "severity": "warn" if status == "warn" else node.get("severity", "error"),
        "checked_at": row["run_at"],
        "grade": "wrong" if status == "warn" and test_name in TESTS_OF_REPEATS else None,
        "sees": seen_by_rule(test_name, node.get("column_name")),
    }
    if payload:
        row |= present(payload.facts)
        if status != "pass" and payload.outcome in ("fail", "warn"):
            row |= payload.failures | {"outcome": payload.outcome}
            if payload.outcome == "warn":
                row["severity"] = node.get("severity", "error")
        elif status == "pass" and payload.outcome == "learning":
            row["outcome"] = "learning"
    findings = (payload.failing or payload.bad_earlier) if payload else []
    if status in ("warn", "fail") or findings:
        row["failing_rows"] = describe_rows(test_name, raw.get("compiled_code"), findings, scrub)
    return payload
