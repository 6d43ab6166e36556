"""What to do about each kind of fault."""

from pillars.state.engine import Engine
from pillars.state.lineage import SOURCE_FRESHNESS
from pillars.state.model import (
    CHANGED_PAST,
    DBT,
    LATE_ROWS,
    ROW_COUNTS,
    SHAPE,
    TOO_FEW_ROWS,
    TOO_MANY_ROWS,
    Asset,
    Check,
    Fault,
    FaultKind,
    Pillar,
    Status,
)

_BY_ERROR = {
    "permissions": "Restore the grant that the error names",
    "connection": "Check that the database can be reached",
    "timeout": "Find what blocked or slowed the query",
    "resources": "Give the query more memory or disk, or less data",
    "missing_relation": "Restore the table that the error names, or stop reading it",
    "missing_column": "Restore the column that the error names, or stop reading it",
    "sql": "Correct the SQL or the data that the error names",
    "python": "Correct the Python code or the data behind the exception",
    "compilation": "Correct the Jinja or the configuration that the error names",
}
_FOR_LATE_ROWS = "Give the incremental models that read it the lookback in pillars_late_arrivals."
_FOR_COLUMNS = (
    "Restore the columns, or adapt what reads them and accept the change: in YAML, or with "
    "the var pillars_accept_schema_changes."
)
_FOR_A_STEP = (
    "Look for a join, a filter or an incremental window that lost or repeated rows, then "
    "build those periods again."
)
_FOR_EXTRA_ROWS = (
    "An incremental model keeps the rows that its input has since deleted or changed: delete "
    "them in the model too, or allow for them in the check. If the input has not changed, look "
    "for a join that repeats rows."
)
# What the test's failing rows mean in a source, and in a model.
_LIKELY_CAUSES = {
    "unique": ("a load that ran twice", "a join that repeats rows"),
    "not_null": ("a field that the loader no longer fills", "a join that finds no match"),
    "relationships": ("a table that was loaded later than this one", "a filter on the other table"),
    "accepted_values": ("a new value in the source system", "a new value in its inputs"),
}
_ACCEPT = "If the change is real, accept it, with --lasting if it is here to stay."
_KEEPS_ROWS = "If it has to be built again, that takes --full-refresh."


def next_step(engine: Engine, fault: Fault) -> str:
    evidence, incident = engine.evidence, engine.incidents.of(fault)
    assets, root = evidence.lineage.assets, incident.root
    asset = assets[fault.asset_id]
    rebuild = f"dbt build --select {asset.name}+"
    is_root_broken = any(
        engine.incidents.of(f) is incident for f in engine.faults.get(root.asset_id, ())
    )
    is_root_ephemeral = (
        root.asset_id in assets and assets[root.asset_id].materialized == "ephemeral"
    )
    if root.asset_id != fault.asset_id and (is_root_broken or is_root_ephemeral):
        return f"Start upstream, with the {incident.title}."
    if asset.resource_type == DBT:
        return "Fix what stopped dbt, and run the same command again."
    if fault.kind is FaultKind.INHERITED:
        if fault.needs_refresh:
            return f"Its input is mended, and it keeps its old rows: run {rebuild} --full-refresh"
        return f"Its input is mended: run {rebuild}"
    if root.asset_id != fault.asset_id and fault.status is Status.SKIPPED:
        return f"{root.name} has recovered: run {rebuild}"
    if root.asset_id != fault.asset_id and incident.change:
        return f"Look at the change to {root.name}. {_ACCEPT}"
    if fault.needs_refresh and incident.is_explained(fault):
        return f"Its input has changed periods that it had read: run {rebuild} --full-refresh"
    if fault.check:
        step = _for_a_check(fault, fault.check, asset, rebuild)
        keeps_rows = fault.period and asset.materialized == "incremental"
        return f"{step} {_KEEPS_ROWS}" if keeps_rows else step
    if fault.status in (Status.FAILED, Status.SKIPPED) and asset.resource_type == "pipeline":
        return "Read the log of the last run, then run the pipeline again."
    if fault.status is Status.SKIPPED and root.pillar is Pillar.QUALITY:
        return f"Make its failing unit test pass, then run {rebuild}"
    if fault.status is Status.SKIPPED:
        return f"Find out what stopped the run early, then run {rebuild}"
    if fault.status is Status.FAILED and fault.findings:
        first, last = (f"{fault.findings[at].period:%Y-%m-%dT%H:%M:%S}" for at in (0, -1))
        # dbt rounds the end up to a whole batch, whatever its size.
        return (
            f"Fix the error that dbt logged for the batch, then run dbt run --select {asset.name}"
            f" --event-time-start {first} --event-time-end {last[:-1]}1"
        )
    if fault.status is Status.FAILED:
        remedy = _BY_ERROR.get(fault.error_class or "", "Fix the error in the last run")
        return f"{remedy}, then run {rebuild}"
    if fault.status is Status.OVERDUE:
        retired = " If it is retired, accept this." * (asset.resource_type == "pipeline")
        return f"Check that the scheduler still runs it, and start a run.{retired}"
    if any(oddity.kind == "volume" for oddity in evidence.builds(fault.asset_id).oddities):
        return (
            "Compare its rows with earlier runs in pillars_pipeline_runs, and check what it read."
        )
    return (
        "Compare the run with earlier ones in pillars_pipeline_runs, and look for a lock or a "
        "change in its input."
    )


def _for_a_check(fault: Fault, check: Check, asset: Asset, rebuild: str) -> str:
    is_source = asset.resource_type == "source"
    symptom, _, column = (fault.symptom or "").partition(":")
    if fault.status is Status.ERROR:
        return "Restore what the check reads, or mend the check, and run it again."
    if fault.status is Status.OUTDATED:
        return "Run its freshness checks again."
    if not check.reads_real_rows:
        return "Correct the model's SQL, or the rows that its unit test expects."
    if check.test_name == SOURCE_FRESHNESS:
        return "Check the job that loads this source, then run dbt source freshness again."
    if check.pillar is Pillar.FRESHNESS and symptom == TOO_FEW_ROWS:
        return "Backfill the periods that pillars_gaps lists as missing."
    if symptom == LATE_ROWS:
        return _FOR_LATE_ROWS
    if symptom in SHAPE:
        return _FOR_COLUMNS
    if fault.findings and check.other_input_ids:
        has_extra_rows = symptom == TOO_MANY_ROWS and asset.materialized == "incremental"
        return _FOR_EXTRA_ROWS if has_extra_rows else _FOR_A_STEP
    if symptom == CHANGED_PAST:
        where = (
            "a reload or a deletion in the source"
            if is_source
            else "a change to a join or a filter, or to a table that it joins"
        )
        return f"Look for {where}. If the past was meant to change, accept it."
    if symptom in ROW_COUNTS and is_source:
        return f"Look for a load that was missed, cut short or run twice. {_ACCEPT}"
    if symptom in ROW_COUNTS:
        window = ", its incremental window" if asset.materialized == "incremental" else ""
        return f"Check its joins and filters{window} and the load of its inputs. {_ACCEPT}"
    if column and fault.findings:
        where = "the system that fills" if is_source else "the SQL and the inputs behind"
        return f"Look at {where} {column}. {_ACCEPT}"
    if check.pillar is not Pillar.FRESHNESS:
        causes = _LIKELY_CAUSES.get(check.test_name)
        hint = f" The usual cause is {causes[not is_source]}." if causes else ""
        return f"Look at the data behind {check.label}, then correct it or the check.{hint}"
    if is_source:
        return "Check the job that loads this source, and load what is missing."
    return f"Check that new rows reach its inputs, then run {rebuild}"
