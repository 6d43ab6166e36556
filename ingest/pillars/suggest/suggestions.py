"""`pillars suggest` from start to end."""

import dataclasses
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from pillars.dbt.connection import load_profile
from pillars.dbt.options import DbtOptions
from pillars.errors import PillarsError
from pillars.history.writers import WRITERS, open_writer
from pillars.text.progress import OnStep, no_progress

try:
    from pillars.suggest.assets import read_assets, selected
    from pillars.suggest.budget import DEFAULT_PCT, keep_within_budget
    from pillars.suggest.calendar import HOLIDAYS, Variables, public_holidays, read_calendar
    from pillars.suggest.dbt_runs import Dbt
    from pillars.suggest.files import ProjectFiles
    from pillars.suggest.planner import Planner, leave_out_run_to_run
    from pillars.suggest.proposals import Plan
    from pillars.suggest.replay import replay
    from pillars.suggest.trial_project import TrialProject
except ModuleNotFoundError as error:
    raise PillarsError(
        f"`pillars suggest` needs {error.name}: pip install 'dbt-pillars[suggest]'."
    ) from error


@dataclass
class Suggestions:
    plans: list[Plan]  # one for each selected asset
    holidays: list[date]  # those that the project lacked
    files: list[Path]  # that change, within the project
    is_written: bool
    problems: dict[Path, str]  # why a file could not be edited


def suggest(
    options: DbtOptions,
    selectors: Sequence[str] = (),
    write: bool = False,
    holidays: str | None = None,
    progress: OnStep | None = None,
    budget: int | None = None,
) -> Suggestions:
    progress = progress or no_progress
    options = dataclasses.replace(
        options,
        project_dir=options.project_folder.absolute(),
        profiles_dir=options.profiles_folder.absolute(),
    )
    profile = load_profile(options)
    variables = Variables(options)
    calendar = read_calendar(variables)
    wanted = public_holidays(holidays, calendar.today) if holidays else []
    new_holidays = [day for day in wanted if day not in calendar.holidays]
    calendar = dataclasses.replace(calendar, holidays=calendar.holidays.union(wanted))
    trial_variables = variables.of_pillars() | {HOLIDAYS: sorted(map(str, calendar.holidays))}

    with tempfile.TemporaryDirectory() as scratch, _where_dbt_runs(options, profile):
        trials = TrialProject(options, Path(scratch, "trials"), trial_variables)
        progress("Parsing the project", 0, 0)
        dbt = Dbt(options, options.project_folder, Path(scratch, "target"))
        dbt.borrow_parse_cache()
        manifest = dbt.parse()
        assets = read_assets(manifest, options, profile.credentials)
        chosen = selected(assets, selectors, dbt, manifest)

        plans: list[Plan] = []
        with open_writer(profile, options, "dbt build") as database:
            planner = Planner(database, calendar, assets)
            for asset in chosen:
                progress("Reading tables", len(plans), len(chosen))
                plans.append(planner.plan(asset))
        progress("Reading tables", len(plans), len(chosen))
        if options.is_apart:
            leave_out_run_to_run(plans)
        keep_within_budget(plans, assets, DEFAULT_PCT if budget is None else budget)
        replay(plans, trials, progress)

        flags = options.settings.get("flags") or {}
        nests_arguments = flags.get("require_generic_test_arguments_property", True)
        files = ProjectFiles(options.project_folder, nests_arguments)
        for plan in plans:
            if not plan.asset.package:  # `dbt deps` would undo the edit
                files.add_tests(plan)
        if new_holidays:
            files.add_dates(variables.file, variables.path_to(HOLIDAYS), new_holidays)
        if write and files.changed():
            progress("Checking the edited project", 0, 0)
            files.write(verify=dbt.check_edits)
    if variables.file in files.problems:
        new_holidays = []
    return Suggestions(plans, new_holidays, list(files.changed()), write, files.problems)


@contextmanager
def _where_dbt_runs(options: DbtOptions, profile: Any) -> Iterator[None]:
    """DuckDB's files are named from the folder that dbt is run in: this one, or the project's."""
    credentials, here = profile.credentials, Path.cwd()
    written = getattr(credentials, "path", None)
    WRITERS[credentials.type].find_database(credentials, options.project_folder, "dbt build")
    if getattr(credentials, "path", None) != written:
        os.chdir(options.project_folder)
    try:
        yield
    finally:
        os.chdir(here)
