"""Finds the models that this target built, compares each, and orders them by cause."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

from pillars.compare.warehouse import Rows, Warehouse, open_warehouse
from pillars.dbt.artifacts.graph import reachable, type_of
from pillars.dbt.options import DbtOptions
from pillars.diff.builds import Build, Run, read_own_build, read_state
from pillars.diff.model import Comparer
from pillars.diff.results import Diff, ModelDiff
from pillars.errors import PillarsError
from pillars.history.writers.base import DatabaseError
from pillars.status.reading import selected
from pillars.text.progress import OnStep, no_progress

_COMPARED = ("model", "seed")
_NOT_BUILT = {"error": "failed", "skipped": "was skipped", "partial success": "partly failed"}


def diff_project(
    options: DbtOptions, selectors: Sequence[str], state: Path, progress: OnStep | None
) -> Diff:
    # dbt takes a relative --state from the project's folder.
    production = read_state(state if state.exists() else options.project_folder / state)
    build, run = read_own_build(options.target_folder)
    _refuse_mismatch(options, production, build, run)
    wanted = _selected(production, build, selectors)
    progress = progress or no_progress
    with open_warehouse(replace(options, target=options.target or run.target)) as warehouse:
        models = _built_models(warehouse, production, build, run, wanted)
        comparer = Comparer(warehouse, production, build, run)
        snapshots = [key for key in run.statuses if type_of(key) == "snapshot" and key in wanted]
        for done, model in enumerate(models):
            progress("Comparing models", done, len(models))
            _compare(warehouse, comparer, build, model)
        if models:
            progress("Comparing models", len(models), len(models))
    models += [
        ModelDiff(key, asset["name"], "removed")
        for key, asset in production.assets.items()
        if _has_table(production, key) and key not in build.assets
    ]
    _trace(models, production, build)
    return Diff(
        sorted((model for model in models if model.id in wanted), key=_order),
        [build.assets[key]["name"] for key in snapshots],
    )


def _refuse_mismatch(options: DbtOptions, production: Build, build: Build, run: Run) -> None:
    if production.project_name != build.project_name:
        raise PillarsError(
            f"The manifest in --state is of the project '{production.project_name}', "
            f"not '{build.project_name}'."
        )
    if options.target and run.target and options.target != run.target:
        raise PillarsError(
            f"The artifacts in {options.target_folder} are of the target '{run.target}': "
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


def _selected(production: Build, build: Build, selectors: Sequence[str]) -> set[str]:
    assets = production.assets | build.assets
    if not selectors:
        return set(assets)
    unset = dict.fromkeys(
        ["tags", "exposures", "parent_ids", "owner", "pipeline_owner", "quality_owner"]
    )
    rows = [
        unset | asset | {"asset_id": key, "asset_name": asset["name"]}
        for key, asset in assets.items()
        if type_of(key) != "exposure"
    ]
    return {row["asset_id"] for row in selected(rows, selectors)}


def _built_models(
    warehouse: Warehouse, production: Build, build: Build, run: Run, wanted: set[str]
) -> list[ModelDiff]:
    """Parents first. As for dbt's --defer, a model was built here if its relation exists."""
    names_in = cache(warehouse.names_in)
    needed = wanted | reachable(build.parents, wanted)
    models = []
    for key in TopologicalSorter(build.parents).static_order():
        if key not in needed or not _has_table(build, key):
            continue
        asset = build.assets[key]
        names = names_in(asset.get("relation_database", ""), asset["relation_schema"])
        model = ModelDiff(key, asset["name"], edit=_edit(production, build, key))
        if outcome := _NOT_BUILT.get(run.statuses.get(key, "")):
            model.problem = f"its build {outcome}."
        elif build.relation(key) == production.relation(key):
            if key not in run.statuses and not model.edit:
                continue
            model.problem = "this target and production name the same table for it."
        elif asset["relation_identifier"].lower() not in names:
            if not model.edit and key not in run.statuses:
                continue
            model.problem = f"this target has not built {build.relation(key)}."
        elif not production.relation(key):
            model.status = "new"
        model.privacy = build.privacy(production, key)
        models.append(model)
    return models


def _edit(production: Build, build: Build, key: str) -> str | None:
    """An ephemeral model has no table, so an edit to it counts for the models that hold it."""
    inlined = reachable(build.parents, [key], lambda node: build.materialized(node) == "ephemeral")
    edited = (
        f"SQL of {build.assets[node]['name']} changed"
        for node in sorted(inlined)
        if build.materialized(node) == "ephemeral" and build.edit_since(production, node)
    )
    return build.edit_since(production, key) or next(edited, None)


def _compare(warehouse: Warehouse, comparer: Comparer, build: Build, model: ModelDiff) -> None:
    try:
        if model.status == "new":
            rows = Rows(str(build.relation(model.id)), ())
            model.rows_after = warehouse.measure(rows, {"rows": "count(*)"})["rows"]
        elif not model.problem:
            comparer.compare(model)
    except DatabaseError as error:
        model.status, model.problem = "unknown", str(error)


def _trace(models: Sequence[ModelDiff], production: Build, build: Build) -> None:
    """A change goes no further than a model that came out the same."""
    by_id = {model.id: model for model in models}

    def passes(key: str) -> bool:
        return key not in by_id or by_id[key].status != "same"

    for model in models:
        if not model.is_change or (model.follows and not model.edit):
            continue
        side = production if model.status == "removed" else build
        reached = reachable(side.children, [model.id], passes) & build.assets.keys()
        owners = set()
        for key in sorted(filter(passes, reached)):
            asset = build.assets[key]
            if type_of(key) == "exposure":
                model.affected_exposures[asset["name"]] = asset.get("owner")
            elif build.relation(key):
                model.affected_models.append(asset["name"])
                owners.add(asset.get("owner"))
                if key in by_id and by_id[key].status == "changed" and side is build:
                    by_id[key].follows.append(model.name)
        model.affected_owners = sorted(filter(None, owners))


def _order(model: ModelDiff) -> int:
    if model.is_change:
        return 1 if model.follows and not model.edit else 0
    return 2 if model.status != "same" else 3 if model.edit else 4
