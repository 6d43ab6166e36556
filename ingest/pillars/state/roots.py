"""Which asset is an incident's root cause, and who must act on it."""

from collections.abc import Iterable, Sequence

from pillars.state.evidence import Evidence
from pillars.state.model import Change, Fault, FaultKind, Incident, Pillar, Resolution, Root


def first_root(evidence: Evidence, fault: Fault, change: Change | None) -> tuple[Root, str]:
    """The root of the incident that a fault opens, and the run or the time with which that began.

    An input whose code changed is the root of all that a check then finds below it. The cause of a
    skip may have recovered, or be ephemeral, and is the root all the same.
    """
    if change and change.asset_id != fault.asset_id and fault.kind is FaultKind.ROWS:
        return _root(evidence, change.asset_id, fault.pillar), str(change.made_at)
    asset_id, pillar, *_ = fault.cause or (fault.asset_id, fault.pillar)
    return _root(evidence, asset_id, pillar), fault.opening


def move_root(evidence: Evidence, incident: Incident, causes: Sequence[Fault]) -> None:
    """Once it is mended, to what is furthest upstream of the rest. A skip has nothing to mend."""
    before, said = incident.root, evidence.memory.acknowledgements
    left = (f for f in causes if not f.cause and incident.members[f.fault_id] != before.asset_id)
    if not (fault := next(left, None)):
        return
    incident.root, incident.news = _root(evidence, fault.asset_id, fault.pillar), None
    if incident.resolution is Resolution.ACCEPTED and fault.asset_id != before.asset_id:
        incident.resolution = Resolution.FIXED  # it now ends as what was not accepted does
    owner = owner_of(evidence, incident.root)
    # Where some tables have an owner, or someone was on it, a table without one is news too.
    is_owned = incident.incident_id in said or any(a.owner for a in evidence.memory.assets.values())
    is_orphaned = is_owned and not owner and fault.asset_id != before.asset_id
    if owner != owner_of(evidence, before) or is_orphaned:
        incident.revision += 1
        said.pop(incident.incident_id, None)


def owner_of(evidence: Evidence, root: Root, affected: Iterable[str] = ()) -> str | None:
    """Where the root has no owner, the first owner of the assets that it affects has to act."""
    assets = evidence.lineage.assets
    if root.asset_id in assets and (owner := assets[root.asset_id].owner_for(root.pillar)):
        return owner
    owners = (assets[asset_id].owner_for(Pillar.PIPELINE) for asset_id in affected)
    return min(filter(None, owners), default=None)


def _root(evidence: Evidence, asset_id: str, pillar: Pillar) -> Root:
    if asset := evidence.lineage.assets.get(asset_id):
        return Root(asset_id, asset.name, asset.resource_type, pillar)
    return Root(asset_id, asset_id.split(".", 2)[-1], "removed", pillar)
