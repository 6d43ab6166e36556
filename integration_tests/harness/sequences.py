"""Plays a simulated warehouse to the rules of state, and compares their answers with the truth."""

from collections import Counter
from datetime import timedelta

from harness.warehouse import Warehouse
from pillars.history.states import records
from pillars.history.states.checkpoints import decode_memory, encode_memory
from pillars.state.coverage import covered_by
from pillars.state.engine import Engine
from pillars.state.memory import Memory
from pillars.state.rows.assets import AssetRows
from pillars.state.rows.forecast import state_rows
from pillars.state.settings import Settings

SETTINGS = Settings(max_check_age=timedelta(days=999))


class Pillars:
    """What an ingest and the views would make of the facts."""

    def __init__(self):
        self.engine, self.events, self.names = Engine(Memory(), SETTINGS), [], []

    def take(self, fact):
        read = {"manifest": records.definitions_from, "run": records.run_from}
        self.events.append(lambda: read[fact[0]](*fact[1:]))
        self.engine.take(self.events[-1]())

    def accept(self, asset_id, at):
        """Returns whether there was anything to accept."""
        named = self.engine.faults.get(asset_id, [])
        rows = [
            {"decision_id": str(at), "kind": "accept", "decided_at": at, "asset_id": one.asset_id}
            | {"check_id": one.check and one.check.check_id, "status": one.status}
            | {"failures": one.failures, "bad_findings": records.as_stored_findings(one.findings)}
            for one in covered_by(self.engine, named, [asset_id])
        ]
        if rows:
            self.events.append(lambda: records.decision_from(at, rows))
            self.engine.take(self.events[-1]())
        return bool(rows)

    def restart(self):
        """As each command does."""
        ended = self.engine.incidents.ended
        self.engine = Engine(decode_memory(encode_memory(self.engine.memory)), SETTINGS)
        self.engine.incidents.ended += ended

    def certified(self, tables):
        rows = AssetRows(self.engine) if tables else None
        return [table.name for table in tables if is_certified(rows.row(table.id))]

    def incidents(self):
        """Every incident so far, with how it ended."""
        ended = [(one.incident_id, str(one.resolution)) for one in self.engine.incidents.ended]
        return ended + [(key, None) for key in self.engine.incidents.open]

    def after_a_late_file(self, now):
        """The ids of the open incidents and the rows of state, with all worked out again."""
        again = Engine(Memory(), SETTINGS)
        for event in self.events:
            again.take(event())
        return [state_rows(one, now) for one in (again, self.engine)]


def is_certified(row):
    """As pillars_asset_status has it."""
    doubts = (
        "incident_id",
        "has_untrusted_input",
        "quality_checks_warned",
        "quality_checks_skipped",
    )
    return row["has_evidence"] and not any(map(row.get, doubts))


def play(seed, length=16, pillars_type=Pillars):
    """Raises an AssertionError with the story if a promise is broken. Returns what was tried."""
    warehouse, pillars, tried = Warehouse(seed), pillars_type(), Counter()
    random = warehouse.random

    def catch_up():
        for fact in warehouse.facts[tried["facts"] :]:
            pillars.take(fact)
        tried["facts"] = len(warehouse.facts)

    def promise(holds, words):
        assert holds, "\n".join([f"Seed {seed}: {words}", *map(str, warehouse.story)])

    for _ in range(length):
        warehouse.step()
        catch_up()
        table = random.choice(warehouse.tables)
        if random.random() < 0.05 and pillars.accept(
            table.id, warehouse.now + timedelta(seconds=1)
        ):
            warehouse.story.append(f"accept {table.name}")
            warehouse.accepted |= set(warehouse.defects)
            tried["accepted"] += 1
        if random.random() < 0.03:
            pillars.restart()
        known = warehouse.known - warehouse.accepted
        spoilt = [table for table in warehouse.tables if table.rows & known]
        promise(not pillars.certified(spoilt), "a table holds bad rows, and is certified")
        tried["held bad rows"] += len(spoilt)

    warehouse.mend_everything()
    catch_up()
    certified = pillars.certified(warehouse.tables)
    promise(len(certified) == len(warehouse.tables), "all is mended, and not certified")
    incidents = pillars.incidents()
    promise(all(ending for _, ending in incidents), "all is mended, and an incident is open")
    if len(warehouse.defects) == 1 and warehouse.known and not tried["accepted"]:
        told = [key for key, ending in incidents if ending != "merged"]
        promise(len(told) == 1, f"one cause opened {len(told)} incidents")
        tried["one cause"] += 1
    if random.random() < 0.1:
        again, first = pillars.after_a_late_file(warehouse.now)
        promise(again == first, "state differs when it is worked out again")
        tried["worked out again"] += 1
    return tried
