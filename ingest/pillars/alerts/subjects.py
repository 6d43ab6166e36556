"""How a message that was sent recognises its incidents in later rounds."""

from dataclasses import dataclass

from pillars.status.assets import Row, items


@dataclass(frozen=True)
class Subject:
    """One incident that a message stands for. The message ends when all of its subjects have."""

    incident_id: str
    asset_id: str
    pillar: str
    shared_cause: str | None
    faults: tuple[str, ...]  # the ids of its root cause's
    revision: int  # that has been announced

    @classmethod
    def of(cls, incident: Row) -> "Subject":
        own = {"asset_id": incident["root_cause_asset_id"], "faults": items(incident["fault_ids"])}
        return cls.from_stored({**incident, **own})

    @classmethod
    def from_stored(cls, fields: Row) -> "Subject":
        names = ("incident_id", "asset_id", "pillar", "shared_cause")
        incident_id, asset_id, pillar, shared_cause = (fields[name] for name in names)
        faults, revision = tuple(fields["faults"]), fields.get("revision") or 0
        if asset_id.startswith("datasource."):  # its id moves on once it is a week old
            faults = (asset_id,)
        return cls(incident_id, asset_id, pillar, shared_cause, faults, revision)
