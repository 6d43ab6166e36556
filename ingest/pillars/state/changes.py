"""Follows each change of code into the tables that are built after it."""

from dataclasses import replace
from itertools import chain

from pillars.dbt.artifacts.code import changed_parts
from pillars.state.builds import BuildRecord
from pillars.state.events import Build, DbtRun
from pillars.state.evidence import Evidence
from pillars.state.model import Asset, Change, Fault, Status

_REMEMBERED = 4  # for each table


def note_own_change(record: BuildRecord, asset: Asset, build: Build, run: DbtRun) -> None:
    """For every attempt to build it, since a change may be what makes it fail."""
    parts = changed_parts(record.code, build.code)
    is_intended = asset.intended is not None and asset.intended not in record.intentions
    record.code = build.code or record.code
    if asset.intended and is_intended:
        record.intentions = [*record.intentions, asset.intended][-_REMEMBERED:]
    if parts or is_intended:
        at = run.started_at
        _add(record, asset, [Change(asset.node_id, parts, at, at, run.git_commit, is_intended)])


def take_in_changes(evidence: Evidence, asset: Asset, build: Build, run: DbtRun) -> None:
    """A build brings in the changes of its inputs. A full refresh applies them to its old rows."""
    record = evidence.builds(asset.node_id)
    new = [one for one in _of_inputs(evidence, asset) if one.reached_at > record.built_at]
    _add(record, asset, [replace(change, reached_at=run.started_at) for change in new])
    if build.is_full_refresh:
        earlier = [change for change in record.unrefreshed if change.reached_at < run.started_at]
        again = [replace(one, reached_at=run.started_at, is_by_refresh=True) for one in earlier]
        _add(record, asset, again)
        record.unrefreshed = [] if build.outcome is Status.SUCCESS else record.unrefreshed


def changes_behind(evidence: Evidence, fault: Fault) -> list[Change]:
    """Those that reached the table between its last good run and the fault: its own come first."""
    asset = evidence.lineage.assets[fault.asset_id]
    changes = evidence.builds(fault.asset_id).changes
    if not fault.noticed_at:
        return []
    if not asset.is_stored:
        changes = changes + _of_inputs(evidence, asset)
    between = [one for one in changes if fault.good_until <= one.reached_at <= fault.since]
    between.sort(key=lambda change: change.asset_id == fault.asset_id)
    return between[::-1]


def unapplied(evidence: Evidence, asset: Asset) -> Change | None:
    """The first change that an incremental model's old rows lack: a declared one, or its own.

    Any other edit may be a comment, and says nothing of the tables below.
    """
    record = evidence.builds(asset.node_id)
    taken = [one for one in record.unrefreshed if one.parts and one.reached_at <= record.built_at]
    declared = (one for one in taken if is_declared(evidence, one))
    own = (one for one in taken if one.asset_id == asset.node_id)
    return next(chain(declared, own), None) if asset.materialized == "incremental" else None


def is_declared(evidence: Evidence, change: Change) -> bool:
    """Whether `meta.pillars.intended` announced it, and has not been taken out since."""
    changed = evidence.lineage.assets.get(change.asset_id)
    return bool(change.is_intended and changed and changed.intended)


def _of_inputs(evidence: Evidence, asset: Asset) -> list[Change]:
    """A view holds no rows of its own, so the changes above it show through it."""
    inputs = evidence.lineage.inputs(asset.node_id)
    return [change for key in inputs for change in evidence.builds(key).changes]


def _add(record: BuildRecord, asset: Asset, new: list[Change]) -> None:
    if new:
        record.changes = _latest(record.changes + new)
        if asset.materialized == "incremental":
            record.unrefreshed = _latest(record.unrefreshed + new)


def _latest(changes: list[Change]) -> list[Change]:
    """Each once. One that was intended is the last to be forgotten."""
    distinct = list({(one.asset_id, one.made_at): one for one in changes}.values())
    distinct.sort(key=lambda change: (change.reached_at, change.is_intended))
    intended = [change for change in distinct[:-_REMEMBERED] if change.is_intended]
    return intended[-_REMEMBERED:] + distinct[-_REMEMBERED:]
