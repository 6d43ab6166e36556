"""Keeps the project's assets and checks up to date, as manifests and runs tell of them.

The functions that return a bool say whether they have changed any.
"""

from copy import deepcopy
from dataclasses import replace
from datetime import datetime, timedelta

from pillars.state.builds import BuildRecord
from pillars.state.events import DbtRun, Definitions
from pillars.state.evidence import Evidence
from pillars.state.lineage import SOURCE_FRESHNESS
from pillars.state.memory import Memory
from pillars.state.model import Asset, Check, Status

# A node that has gone may come back, as when two jobs run different commits.
_KEPT_AFTER_REMOVAL = timedelta(days=30)


def take(memory: Memory, event: Definitions) -> bool:
    memory.defined_at = max(memory.defined_at, event.at)
    assets = {key: one for key, one in memory.assets.items() if not one.is_provisional}
    checks = {key: one for key, one in memory.checks.items() if not one.is_provisional}
    is_as_before = (len(assets), len(checks)) == (len(memory.assets), len(memory.checks))
    if is_as_before and not (event.assets or event.checks or event.removed_ids):
        return False
    _hand_on_schedules(memory, event)
    # What no job has been seen to enable is not part of the project.
    known = {*assets, *(check.check_id for check in checks.values())}
    assets |= {a.node_id: a for a in event.assets if not a.is_disabled or a.node_id in known}
    checks |= {c.node_id: c for c in event.checks if not c.is_disabled or c.check_id in known}
    for node_id in event.removed_ids:
        assets.pop(node_id, None)
        if node_id in checks:
            checks[node_id] = replace(checks[node_id], is_removed=True)
    memory.assets, memory.checks = assets, _without_the_removed(memory, assets, checks)
    return True


def drop_removed_checks(memory: Memory, run: DbtRun) -> bool:
    """Those whose tables this run has built or tested without them."""
    removed = [check for check in memory.checks.values() if check.is_removed]
    results = (*run.builds, *run.verdicts) if removed else ()
    seen = {result.asset_id for result in results if result.outcome is not Status.SKIPPED}
    gone = [check for check in removed if not seen.isdisjoint(check.parent_ids)]
    for check in gone:
        del memory.checks[check.node_id]
    return bool(gone)


def add_strangers(evidence: Evidence, run: DbtRun) -> bool:
    """Results may come without their manifest. A later manifest has the last word."""
    memory = evidence.memory
    if run.started_at < memory.defined_at:
        return False
    known = len(memory.assets) + len(memory.checks)
    for result in (*run.builds, *run.verdicts):
        if result.node_id == result.asset_id and result.node_id not in memory.assets:
            kind, _, name = result.node_id.split(".", 2)
            memory.assets[result.node_id] = Asset(result.node_id, kind, name, is_provisional=True)
    for verdict in run.verdicts:
        if verdict.asset_id and verdict.check_id not in evidence.lineage.checks:
            check = run.describe(verdict.node_id)
            memory.checks |= {check.node_id: check} if check.test_name != SOURCE_FRESHNESS else {}
    return len(memory.assets) + len(memory.checks) > known


def forget_the_long_gone(evidence: Evidence, now: datetime) -> None:
    memory, lineage = evidence.memory, evidence.lineage
    for key in memory.verdicts.keys() - lineage.checks.keys():
        if now - memory.verdicts[key].last_at > _KEPT_AFTER_REMOVAL:
            del memory.verdicts[key]
    for key in memory.builds.keys() - lineage.assets.keys():
        last = memory.builds[key].last
        if not last or now - last.run_at > _KEPT_AFTER_REMOVAL:
            del memory.builds[key]
            memory.acceptances.pop(key, None)


def renames_in(event: Definitions, evidence: Evidence) -> dict[str, str]:
    """The new ids of the assets, and their checks, that go on under another name in one table."""
    memory = evidence.memory
    gone = {
        asset.relation: asset.node_id
        for asset in map(memory.assets.get, event.removed_ids)
        if asset and asset.relation_identifier and asset.materialized != "ephemeral"
    }
    new_ids = {
        gone[asset.relation]: asset.node_id
        for asset in event.assets
        if asset.relation in gone and asset.node_id not in memory.assets and not asset.is_disabled
    }
    successors = {(*check.parent_ids, check.rule): check.check_id for check in event.checks}
    for old_id, new_id in list(new_ids.items()):
        for check in evidence.lineage.checks_of.get(old_id, ()):
            if check.rule and (new_id, check.rule) in successors:
                new_ids[check.check_id] = successors[new_id, check.rule]
    return new_ids


def _hand_on_schedules(memory: Memory, event: Definitions) -> None:
    """A model that takes another's place, with its inputs and tags, is built by the same job."""
    gone = [memory.assets[key] for key in event.removed_ids if key in memory.assets]
    new = [one for one in event.assets if one.node_id not in memory.builds] if gone else []
    changed = {one.node_id for one in (*gone, *new) if one.resource_type != "source"}

    def place(asset: Asset) -> object:
        return asset.materialized, asset.tags, frozenset(asset.parent_ids) - changed

    records = {place(one): memory.builds.get(one.node_id) for one in gone}
    for asset in new:
        if record := records.get(place(asset)):
            memory.builds[asset.node_id] = BuildRecord(earlier_successes=deepcopy(record.successes))


def _without_the_removed(
    memory: Memory, assets: dict[str, Asset], checks: dict[str, Check]
) -> dict[str, Check]:
    """A job from an older checkout lacks a new test, and that must not end the test's failure.

    So a failing test stays until its table is built or tested, if anything will still do that.
    """
    in_use = {key: check for key, check in checks.items() if not check.is_removed}
    tested = {key for check in in_use.values() for key in check.parent_ids}
    watched = {key for key, one in assets.items() if key in tested or one.resource_type != "source"}
    successors = {check.check_id for check in in_use.values()}
    return in_use | {
        key: check
        for key, check in checks.items()
        if check.check_id not in successors and not watched.isdisjoint(check.parent_ids)
        if (record := memory.verdicts.get(check.check_id)) and record.is_failing
    }
