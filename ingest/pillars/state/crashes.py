"""A command that ended without results is a fault of the asset `dbt` until its work is done."""

from dataclasses import dataclass, replace
from datetime import datetime

from pillars.dbt.artifacts.error_classes import classify
from pillars.state import wording
from pillars.state.builds import BuildRecord
from pillars.state.events import DbtRun
from pillars.state.model import ALWAYS, DBT, Fault, FaultKind, Pillar, Status

_CHECKING = ("test", "freshness")  # the commands that build nothing


@dataclass
class Crash:
    """Of one job. A job that keeps crashing has one."""

    fault: Fault
    started_at: datetime  # the first command that crashed
    last_at: datetime
    selection: str | None = None  # empty for the whole project, and none if it is not known
    builds_tables: bool = True

    @classmethod
    def of(cls, run: DbtRun, earlier: "Crash | None") -> "Crash":
        asset_id, detail = f"{DBT}.{run.project_name}", wording.crashed(run.command, run.message)
        first = Fault(
            fault_id=f"{asset_id}@{run.invocation_id}",
            asset_id=asset_id,
            kind=FaultKind.RUN,
            pillar=Pillar.PIPELINE,
            status=Status.FAILED,
            detail=detail,
            is_severe=True,
            since=run.at,
            opening=run.invocation_id,
            noticed_at=run.at,
        )
        fault = replace(
            earlier.fault if earlier else first,
            detail=detail,
            error_class=classify(detail),
            run_url=run.run_url,
        )
        builds = run.command not in _CHECKING or bool(earlier and earlier.builds_tables)
        return cls(fault, (earlier or run).started_at, run.at, run.selection, builds)

    def holds_up(self, table: BuildRecord) -> bool:
        """Whether the job would have built this table, and no other job has since."""
        is_selected = not self.selection or self.selection in table.selections
        return self.builds_tables and is_selected and ALWAYS < table.built_at < self.last_at

    def is_ended_by(self, run: DbtRun, models: list[BuildRecord]) -> bool:
        """Whether its job has now finished, or other jobs have built all the models since."""
        is_same_job = run.selection is not None and run.selection in ("", self.selection)
        if is_same_job and (run.builds or not self.builds_tables):
            return True
        return all(one.attempted_at > self.last_at for one in models if one.attempted_at)
