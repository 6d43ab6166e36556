"""A dbt command that ended without results is an incident until its work has been done."""

from pillars.state import wording
from pillars.state.events import DbtRun
from pillars.state.evidence import Evidence
from pillars.state.incidents import incident_id
from pillars.state.memory import Crash
from pillars.state.model import Incident, Pillar, Root


def note_crash(evidence: Evidence, run: DbtRun) -> None:
    """A job that keeps crashing has one incident."""
    crashes, key = evidence.memory.crashes, run.selection or ""
    root = Root(f"dbt.{run.project_name}", "dbt", "dbt", Pillar.PIPELINE)
    new_id = incident_id(root.pillar, "dbt", run.invocation_id, evidence.settings.environment)
    new = Incident(new_id, root, root, run.at, state="failed")
    incident = crashes[key].incident if key in crashes else new
    incident.detail = wording.crashed(run.command, run.message)
    crashes[key] = Crash(incident, run.at, run.selection, run.run_url)


def end_crashes(evidence: Evidence, run: DbtRun) -> list[Incident]:
    """Those whose job has now finished, or whose tables other jobs have all built since."""
    crashes, ended = evidence.memory.crashes, []
    models = [key for key, one in evidence.memory.assets.items() if one.resource_type == "model"]
    for job, crash in list(crashes.items()):
        tried_at = (evidence.builds(key).attempted_at for key in models)
        is_same_job = run.selection is not None and run.selection in ("", crash.selection)
        if is_same_job or all(at > crash.last_at for at in tried_at if at):
            crash.incident.ended_at = run.at
            ended.append(crashes.pop(job).incident)
    return ended
