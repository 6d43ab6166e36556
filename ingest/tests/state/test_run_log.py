"""The order in which a pipeline's rows are written does not turn it green."""

from datetime import date, datetime

import pytest

from pillars.state.engine import Engine
from pillars.state.events import Build, LoggedRun
from pillars.state.memory import Memory
from pillars.state.model import Status
from pillars.state.settings import Settings

LOADER = "pipeline.loader"


@pytest.mark.parametrize(("succeeded_at", "faults"), [(10, [Status.FAILED]), (50, [])])
def test_only_a_success_after_a_failure_mends_it(succeeded_at, faults):
    engine = Engine(Memory(), Settings())
    for written, minute, outcome in [(2, 30, Status.FAILED), (3, succeeded_at, Status.SUCCESS)]:
        run = Build(outcome=outcome, run_at=datetime(2024, 3, 1, 1, minute), asset_id=LOADER)
        engine.take(LoggedRun(datetime(2024, 3, 1, written), LOADER, run, date(2024, 3, 1)))
    assert [fault.status for fault in engine.faults_of(LOADER)] == faults
