"""Write each asset's stable summary into its table's comment, below what is there."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pillars.dbt.options import DbtOptions
from pillars.errors import PillarsError
from pillars.history import History, layout, open_state
from pillars.history.location import Location
from pillars.history.node_changes import stored_nodes
from pillars.history.writers.base import Writer
from pillars.status.assets import Row, shortened
from pillars.status.reading import read_status, warn_if_replayed

Path = tuple[str, str, str]  # database, schema and name

_SUMMARY_LINE = re.compile(r"\n{0,2}^\[Pillars\] certification: .*", re.MULTILINE)
_FIELDS = {
    "certification": "quality_certification",
    "contract": "data_contract_status",
    "owner": "owner",
    "pipeline owner": "pipeline_owner",
    "quality owner": "quality_owner",
}
_WOULD_LOOK_FRESH = (
    "skipped, since `dbt source freshness` would take a new comment for a load. "
    "Give its source a loaded_at_field."
)


@dataclass(frozen=True)
class Publication:
    asset_name: str
    outcome: str  # changed, unchanged, missing, skipped or failed
    note: str = ""


def publish(options: DbtOptions, sources: bool = False, dry_run: bool = False) -> list[Publication]:
    """What became of each table. One that refuses its comment does not stop the others."""
    if options.is_apart:
        raise PillarsError(
            "`pillars publish` needs history inside the warehouse, beside the tables that it "
            "comments on, and it is kept apart."
        )
    with open_state(options) as history:
        status = read_status(history)
        warn_if_replayed(status)
        return list(_publish_comments(history, status, sources, dry_run))


def summary(row: Row) -> str:
    fields = {label: row[column] for label, column in _FIELDS.items() if row[column]}
    for label in ("pipeline owner", "quality owner"):
        if label in fields and fields[label] == row["owner"]:
            del fields[label]
    return "[Pillars] " + "; ".join(f"{to}: {shortened(text, 200)}" for to, text in fields.items())


def comment_for(row: Row, existing: str, descriptions: set[str]) -> str:
    """`descriptions` are all that the asset has had in dbt. Any other text is someone's own."""
    text = _SUMMARY_LINE.sub("", existing).strip()
    if not text or (text in descriptions and text != existing.strip()):
        text = _SUMMARY_LINE.sub("", row["description"] or "").strip()
    return f"{text}\n\n{summary(row)}" if text else summary(row)


def _publish_comments(
    history: History, status: Sequence[Row], with_sources: bool, dry_run: bool
) -> Iterator[Publication]:
    tables = _tables(status, with_sources, bool(history.location.database))
    descriptions = _descriptions(history)
    untouchable = _timed_by_last_change(history)
    for path, row in tables.items():
        if _folded(path) in untouchable:
            yield Publication(row["asset_name"], "skipped", _WOULD_LOOK_FRESH)
            continue
        try:
            past = descriptions.get(row["asset_id"], set())
            yield _publish_comment(history.writer, path, row, past, dry_run)
        except PillarsError as error:
            yield Publication(row["asset_name"], "failed", str(error))


def _publish_comment(
    writer: Writer, path: Path, row: Row, descriptions: set[str], dry_run: bool
) -> Publication:
    relations = writer.comments(Location(*path[:2]), path[2])
    if not relations:
        return Publication(row["asset_name"], "missing")
    # dbt may or may not have quoted the name, so the exact spelling is only preferred.
    found = {(one.database, one.schema, one.name): one for one in relations}
    relation = found.get(path) or found.get(_folded(path)) or relations[0]
    wanted = comment_for(row, relation.comment or "", descriptions)
    if wanted == relation.comment:
        return Publication(row["asset_name"], "unchanged")
    if not dry_run:
        writer.write_comment(relation, wanted)
    return Publication(row["asset_name"], "changed", summary(row))


def _timed_by_last_change(history: History) -> set[Path]:
    """The tables whose freshness dbt takes from a time that a comment would move."""
    if not history.writer.comment_looks_like_a_load:
        return set()
    parts = "relation_database", "relation_schema", "relation_identifier"
    nodes = stored_nodes(
        history, f"node_id, has_source_freshness, has_loaded_at, {', '.join(parts)}"
    )
    return {
        _folded([node.get(part, "") for part in parts])
        for node_id, node in nodes.items()
        if node_id.startswith("source.")
        if node.get("has_source_freshness", True) and not node.get("has_loaded_at")
    }


def _folded(path: Sequence[str]) -> Path:
    return path[0].lower(), path[1].lower(), path[2].lower()


def _tables(status: Sequence[Row], with_sources: bool, has_databases: bool) -> dict[Path, Row]:
    """One asset a table. Where a source names what dbt builds, the builder speaks for it."""
    kinds = ["model", "snapshot", "seed", *(["source"] if with_sources else [])]
    assets = [r for r in status if r["resource_type"] in kinds and r["materialized"] != "ephemeral"]
    tables: dict[Path, Row] = {}
    for row in sorted(assets, key=lambda r: (kinds.index(r["resource_type"]), r["asset_id"])):
        path = (row["relation_database"] or "", row["relation_schema"], row["relation_identifier"])
        if all(path if has_databases else path[1:]):
            tables.setdefault(path, row)
    return tables


def _descriptions(history: History) -> dict[str, set[str]]:
    descriptions: dict[str, set[str]] = {}
    for row in history.rows(
        f"select distinct node_id, description from {history.relation(layout.NODES)}"
        " where description <> ''"
    ):
        descriptions.setdefault(row["node_id"], set()).add(row["description"].strip())
    return descriptions
