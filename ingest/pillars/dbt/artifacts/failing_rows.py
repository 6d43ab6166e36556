"""Reads from a failed test's compiled SQL where its rows are, for a result's `failing_rows`.

A Pillars check says so in a comment. dbt's own four tests return only a column or a count, so
their table and condition are taken from their SQL. Any other test's rows are what it selects.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from pillars.dbt.artifacts.private_places import MASK
from pillars.dbt.artifacts.secrets import Scrubber
from pillars.dbt.artifacts.values import NUMBERED_GROUP, Row, mapping, present, strings

_NOTE = re.compile(r"-- pillars-rows: (\[\{[^\n]*)")
_SPOILED_PAST = re.compile(r'"subject" ?: ?"(null_pct|repeated_pct):(\w+):up"')
_TOKEN = re.compile(r"""('[^']*'|"[^"]*"|`[^`]*`)|(?:\s|--[^\n]*)+""")
_LONGEST_SQL = 20_000
_MOST_PERIODS = 48
_MOST_FAULTS = 4
_COLUMN_OF = r"select (?P<column>.{1,500}?) as %s(?:, count\(\*\) as n_records)? from "
_RELATION = r"(?P<relation>.+?)"
# By test: the form of its SQL, and the condition for a bad row.
_DBT_TESTS = {
    "not_null": (
        rf"^select (?:\*|.{{1,500}}?) from {_RELATION}"
        r" where (?P<column>(?:(?! where ).)+) is null$",
        "{column} is null",
    ),
    "unique": (_COLUMN_OF % "unique_field" + rf"{_RELATION} where (?P=column) is not null", None),
    "accepted_values": (
        _COLUMN_OF % "value_field"
        + rf"{_RELATION} group by (?P=column) \) .* value_field not in \( (?P<values>.*) \)$",
        "{column} not in ({values})",
    ),
    "relationships": (
        _COLUMN_OF
        % "from_field"
        + rf"{_RELATION} where (?P=column) is not null \), parent as \( select (?P<field>.+?)"
        r" as to_field from (?P<to>.+) \) select from_field ",
        "{column} is not null and not exists (select 1 from (select {field} as to_field from {to})"
        " as parent where parent.to_field = {column})",
    ),
}


def describe_rows(
    test_name: str | None, compiled_code: object, failing: Sequence[Row], scrub: Scrubber
) -> str | None:
    if not isinstance(compiled_code, str) or test_name == "pillars.schema_changes":
        return None
    note = _of_check(compiled_code, failing) if failing else _of_dbt_test(test_name, compiled_code)
    if not note or "__dbt__cte__" in str(note.get("relation")):  # an ephemeral model has no table
        return None
    # SQL from which a secret was taken would no longer run.
    pieces = [str(note.get(name)) for name in ("relation", "column", "bad_row", "time")]
    pieces += [str(other["column"]) for other in note.get("others") or []]
    if any(MASK in (scrub(piece) or "") or len(piece) > _LONGEST_SQL for piece in pieces):
        return None
    return json.dumps(present(note), default=str)


def on_one_line(sql: str) -> str:
    return _TOKEN.sub(lambda match: match[1] or " ", sql).strip()


def _of_dbt_test(test_name: str | None, compiled_code: str) -> Row | None:
    if test_name not in _DBT_TESTS or len(compiled_code) > _LONGEST_SQL:
        return None
    form, condition = _DBT_TESTS[test_name]
    if not (match := re.search(form, on_one_line(compiled_code))):
        return None
    return {
        "relation": match["relation"],
        "column": match["column"],
        "bad_row": condition and condition.format(**match.groupdict()),
        "metric": {"unique": "repeated_pct", "not_null": "null_pct"}.get(test_name),
    }


def _of_check(compiled_code: str, failing: Sequence[Row]) -> Row | None:
    """With each kind of fault, the leading one first, and the periods that have it."""
    note: Row = {}
    with suppress(ValueError, RecursionError):
        # The first line holds findings, which may quote anything.
        match = _NOTE.search(compiled_code.lstrip().partition("\n")[2])
        note = mapping(json.loads(match[1])[0]) if match else {}
    if not note:
        return None
    columns = mapping(note.pop("columns", None))
    faults: dict[object, list[Row]] = {}
    for row in failing:
        faults.setdefault((row["metric"], row["symptom"], row["partition_key"]), []).append(row)
    lead, *others = (_fault(note, columns, alike) for alike in [*faults.values()][:_MOST_FAULTS])
    note.pop("group_digest", None)
    spoiled = _SPOILED_PAST.search(compiled_code.lstrip().partition("\n")[0])
    return note | lead | {"others": others or None, "spoiled": spoiled and spoiled.groups()}


def _fault(note: Row, columns: Row, alike: Sequence[Row]) -> Row:
    lead, column = alike[0], note.get("column")
    metric, _, name = (lead["metric"] or "").removesuffix(")").partition("(")
    if name:
        is_name = re.fullmatch(r"[\w ]+", name)
        column = columns[name][0] if name in columns else name if is_name else f"({name})"
    compared = [sql for sql, kind in columns.values() if kind != "opaque"]
    facts = ("partition_key", "observed", "expected", "lower_bound", "upper_bound")
    return {
        "metric": metric,
        "column": column,
        "partition_by": _group_columns(note, lead["partition_key"] or ""),
        "columns": compared if metric == "duplicate_pct" else [],
        "periods": [row["period_start"] for row in alike if row["period_start"]][:_MOST_PERIODS],
        **{name: lead[name] for name in facts},
    }


def _group_columns(note: Row, label: str) -> list[str]:
    """SQL for the values that make up the group's label. None can find a numbered group."""
    if "group_digest" in note and re.fullmatch(r"#[\da-f]{12}", label):
        return [note["group_digest"]]
    return [] if NUMBERED_GROUP.fullmatch(label) else strings(note.get("partition_by"))
