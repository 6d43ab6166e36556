"""Finds the models that this target built, compares each, and orders them by cause."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

from pillars.compare.warehouse import Rows, open_warehouse
from pillars.compare.wording import listing
from pillars.dbt.artifacts.graph import reachable, type_of
from pillars.dbt.artifacts.values import Row
from pillars.dbt.options import DbtOptions
from pillars.diff.builds import Build, read_own_build, read_state
from pillars.diff.model import Comparison, Request
from pillars.diff.pull_request import PullRequest
from pillars.diff.rerun import Rerunner, Tables
from pillars.diff.results import Diff, ModelDiff, sides
from pillars.diff.sentences import consequences
from pillars.errors import PillarsError
from pillars.history.location import Location
from pillars.history.writers.base import DatabaseError
from pillars.status.reading import selected
from pillars.text.progress import OnStep, no_progress
from pillars.text.terminal import counted

Models = dict[str, ModelDiff]
_COMPARED = ("model", "seed", "snapshot")
_NOT_BUILT = {"error": "failed", "skipped": "was skipped", "partial success": "partly failed"}


def diff_project(
    options: DbtOptions, state: Path, request: Request, progress: OnStep | None
) -> Diff:
    # dbt takes a relative --state from the project's folder.
    production = read_state(state if state.exists() else options.project_folder / state)
    build = read_own_build(options.target_folder)
    _refuse_mismatch(options, production, build)
    progress, assets = progress or no_progress, production.assets | build.assets
    excluded = _selected(assets, request.exclude)
    wanted = (_selected(assets, request.select) or set(assets)) - excluded
    options = replace(options, target=options.target or build.target)
    with open_warehouse(options) as warehouse:
        change = PullRequest(production, build, warehouse)
        rerunner = Rerunner(options, warehouse, change, excluded)
        models = {model.id: model for model in _candidates(rerunner, build.lineage(*wanted))}
        for done, model in enumerate(models.values()):
            progress("Comparing models", done, len(models))
            if not model.problem:
                _compare(rerunner, request, models, model)
        if models:
            progress("Comparing models", len(models), len(models))
    for key in production.assets:
        if _has_table(production, key) and change.removes(key):
            models[key] = ModelDiff(key, production.name(key), left_behind=production.relation(key))
            models[key].settle("removed", "removed")
    _trace(rerunner, models)
    # Of a model that was asked for and not built, only the models above it can tell.
    above = build.lineage(*(wanted & build.assets.keys()) - models.keys()) - excluded
    wanted |= {key for key in above & models.keys() if models[key].status != "same"}
    return Diff(sorted((models[key] for key in models if key in wanted), key=_order))


def _refuse_mismatch(options: DbtOptions, production: Build, build: Build) -> None:
    if production.project_name != build.project_name:
        raise PillarsError(
            f"The manifest in --state is of the project '{production.project_name}', "
            f"not '{build.project_name}'."
        )
    if options.target and build.target and options.target != build.target:
        raise PillarsError(
            f"The artifacts in {options.target_folder} are of the target '{build.target}': "
            f"run `dbt build --target {options.target}` first."
        )
    shared = [key for key in build.assets if _has_table(build, key) and production.relation(key)]
    if shared and all(build.relation(key) == production.relation(key) for key in shared):
        raise PillarsError(
            f"The manifests in --state and in {options.target_folder} name the same tables: "
            "build with a target that has a schema of its own, and give production's as --state."
        )


def _has_table(build: Build, key: str) -> bool:
    return type_of(key) in _COMPARED and bool(build.relation(key))


def _selected(assets: dict[str, Row], selectors: Sequence[str]) -> set[str]:
    unset = dict.fromkeys(
        ["tags", "exposures", "parent_ids", "owner", "pipeline_owner", "quality_owner"]
    )
    rows = [
        unset | asset | {"asset_id": key, "asset_name": asset["name"]}
        for key, asset in assets.items()
        if type_of(key) != "exposure"
    ]
    return {row["asset_id"] for row in selected(rows, selectors)}


def _candidates(rerunner: Rerunner, needed: set[str]) -> Iterator[ModelDiff]:
    """Parents first. As for dbt's --defer, a model was built here if its relation exists."""
    change, tables_in = rerunner.change, cache(rerunner.warehouse.dialect.all_tables)
    production, build = change.production, change.build
    for key in TopologicalSorter(build.parents).static_order():
        if key not in needed or key not in build.assets or not _has_table(build, key):
            continue
        asset, old_id = build.assets[key], change.old_ids.get(key, "")
        model = ModelDiff(key, asset["name"], edit="new")
        if production.relation(old_id):
            parts = [f"was {production.name(old_id)}"] if old_id != key else []
            parts += [f"{listing(edits)} changed"] if (edits := _edits(rerunner, key)) else []
            model.edit = ", ".join(parts) or None
        names = tables_in(Location(asset.get("relation_database", ""), asset["relation_schema"]))
        is_production = build.relation(key) == production.relation(old_id)
        is_missing = asset["relation_identifier"].lower() not in map(str.lower, names)
        if outcome := _NOT_BUILT.get(build.statuses.get(key, "")):
            model.leave_open(f"its build {outcome}.")
        elif (is_production or is_missing) and not model.edit and key not in build.statuses:
            continue
        elif is_production:
            model.leave_open("this target and production name the same table for it.")
        elif is_missing:
            step = f"Add `{model.name}+` to the build's --select."
            model.leave_open(f"it was not built here, and may change. {step}")
        yield model


def _edits(rerunner: Rerunner, node_id: str) -> list[str]:
    change, variables = rerunner.change, rerunner.production.variables
    parts = change.production.inlined(change.old_ids[node_id])
    names = sorted({name for key in parts for name in variables(key).changed})
    return change.edits(node_id) + ([f"var {listing(names, 'or')}"] if names else [])


def _compare(rerunner: Rerunner, request: Request, models: Models, model: ModelDiff) -> None:
    change, tables = rerunner.change, rerunner.tables
    built, old_id = str(change.build.relation(model.id)), change.old_ids.get(model.id, "")
    tables[model.id] = Tables(None, built, can_rerun=model.edit == "new")
    try:
        if model.edit == "new":
            rows = rerunner.warehouse.measure(Rows(built, ()), {"": "count(*)"})[""]
            model.rows = sides(None, rows)
            model.settle("new", f"new, with {counted(rows, 'row')}")
            return
        tables[model.id] = Comparison(rerunner, request, models, model.id).run()
    except DatabaseError as error:
        model.leave_open(request.reason(error))
    except PillarsError as error:
        model.leave_open(f"meta.pillars.diff is not valid: {error}")
    parents = map(models.get, sorted(change.build.inputs(model.id) - rerunner.excluded))
    unknown = [parent for parent in parents if parent and parent.status == "unknown"]
    if unknown and model.status == "same":
        problem = f"it reads {unknown[0].name}, which could not be compared."
        model.leave_open(problem, unknown[0].can_be_intended)
    if model.edit == "new" or change.keeps_table(model.id, old_id):
        return
    model.needs_full_refresh = False
    if change.leaves_behind(old_id):
        model.left_behind = change.production.relation(old_id)
        if model.status in ("same", "unstable"):
            model.settle("changed", "the same rows, in another table")
    elif model.status == "same":  # a version that stands beside the old one
        model.settle("new", f"new, with {counted(model.rows['after'], 'row')}")


def _trace(rerunner: Rerunner, models: Models) -> None:
    """Finds what follows from each change, and what is intended. Parents come first."""
    change = rerunner.change

    def passes(key: str) -> bool:
        return key not in models or models[key].status != "same"

    for model in models.values():
        is_cause = model.is_change or (model.status == "unknown" and model.edit)
        if is_cause and (model.edit or not model.follows):
            side = change.production if model.status == "removed" else change.build
            reached = reachable(side.children, [model.id], passes) & change.build.assets.keys()
            owners = set()
            for key in sorted(filter(passes, reached)):
                asset = change.build.assets[key]
                if type_of(key) == "exposure":
                    model.affected_exposures[asset["name"]] = asset.get("owner")
                elif change.build.relation(key):
                    model.affected_models.append(asset["name"])
                    owners.add(asset.get("owner"))
                    if key in models and models[key].can_be_intended and side is change.build:
                        models[key].follows.append(model.name)
            model.affected_owners = sorted(filter(None, owners))
        if model.can_be_intended:
            model.intended = change.intended(model.id) or _intended_above(rerunner, models, model)
        model.details += consequences(model)


def _intended_above(rerunner: Rerunner, models: Models, model: ModelDiff) -> str | None:
    """A declaration covers a model below it only if nothing else has changed that model."""
    if model.status in ("new", "removed") or model.left_behind:
        return None
    change, build = rerunner.change, rerunner.change.build
    declared = {f"ephemeral model {build.name(key)}": key for key in build.inlined(model.id)[1:]}
    declared |= {f"source {build.name(key)}": key for key in build.inputs(model.id)}
    reasons = [change.intended(declared.get(edit, "")) for edit in _edits(rerunner, model.id)]
    parents = filter(None, map(models.get, sorted(build.inputs(model.id))))
    reasons += [parent.intended for parent in parents if parent.can_be_intended]
    return reasons[0] if reasons and all(reasons) else None


def _order(model: ModelDiff) -> int:
    if model.is_change:
        return 1 if model.follows and not model.edit else 0
    return 2 if model.status != "same" else 3 if model.edit else 4
