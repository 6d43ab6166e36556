"""Finds the models that this target built, compares each, and orders them by cause."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

from pillars.compare.warehouse import Rows, Warehouse, open_warehouse
from pillars.compare.wording import listing
from pillars.dbt.artifacts.graph import reachable, type_of
from pillars.dbt.options import DbtOptions
from pillars.diff.builds import Build, read_own_build, read_state
from pillars.diff.model import Comparison, Leniency
from pillars.diff.pull_request import PullRequest
from pillars.diff.rerun import Rerunner, Versions
from pillars.diff.results import Diff, ModelDiff
from pillars.errors import PillarsError
from pillars.history.writers.base import DatabaseError
from pillars.privacy import privacy_of
from pillars.status.reading import selected
from pillars.text.progress import OnStep, no_progress

_COMPARED = ("model", "seed", "snapshot")
_NOT_BUILT = {"error": "failed", "skipped": "was skipped", "partial success": "partly failed"}


def diff_project(
    options: DbtOptions,
    state: Path,
    selectors: Sequence[str],
    exclude: Sequence[str],
    leniency: Leniency,
    progress: OnStep | None,
) -> Diff:
    # dbt takes a relative --state from the project's folder.
    production = read_state(state if state.exists() else options.project_folder / state)
    build = read_own_build(options.target_folder)
    _refuse_mismatch(options, production, build)
    progress = progress or no_progress
    assets = production.assets | build.assets
    wanted = _selected(production, build, selectors) if selectors else set(assets)
    excluded = _selected(production, build, exclude)
    wanted -= excluded
    options = replace(options, target=options.target or build.target)
    with open_warehouse(options) as warehouse:

        @cache
        def columns_of(relation: str) -> set[str]:
            with suppress(DatabaseError):
                return {column.name.lower() for column in warehouse.rows_of(relation).columns}
            return set()

        change = PullRequest(production, build, columns_of)
        rerunner = Rerunner(options, warehouse, change)
        models = _candidates(warehouse, change, rerunner, build.lineage(*wanted))
        for done, model in enumerate(models):
            progress("Comparing models", done, len(models))
            if not model.problem:
                _compare(warehouse, change, rerunner, model, leniency)
        if models:
            progress("Comparing models", len(models), len(models))
    models += [
        ModelDiff(key, production.name(key), "removed", left_behind=production.relation(key))
        for key in production.assets
        if _has_table(production, key) and change.removes(key)
    ]
    _trace(models, change)
    # Of a model that was asked for and not built, only the models above it can tell.
    unbuilt = (wanted & build.assets.keys()) - {model.id for model in models}
    above = build.lineage(*unbuilt) - excluded
    wanted |= {model.id for model in models if model.id in above and model.status != "same"}
    return Diff(sorted((model for model in models if model.id in wanted), key=_order))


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


def _selected(production: Build, build: Build, selectors: Sequence[str]) -> set[str]:
    unset = dict.fromkeys(
        ["tags", "exposures", "parent_ids", "owner", "pipeline_owner", "quality_owner"]
    )
    rows = [
        unset | asset | {"asset_id": key, "asset_name": asset["name"]}
        for key, asset in (production.assets | build.assets).items()
        if type_of(key) != "exposure"
    ]
    return {row["asset_id"] for row in selected(rows, selectors)}


def _candidates(
    warehouse: Warehouse, change: PullRequest, rerunner: Rerunner, needed: set[str]
) -> list[ModelDiff]:
    """Parents first. As for dbt's --defer, a model was built here if its relation exists."""
    production, build, names_in = change.production, change.build, cache(warehouse.names_in)
    models = []
    for key in TopologicalSorter(build.parents).static_order():
        if key not in needed or key not in build.assets or not _has_table(build, key):
            continue
        asset, old_id = build.assets[key], change.old_ids.get(key, "")
        model = ModelDiff(key, asset["name"], edits=_edits(change, rerunner, key))
        model.former_name = production.name(old_id) if old_id not in ("", key) else None
        model.is_added = not production.relation(old_id)
        names = names_in(asset.get("relation_database", ""), asset["relation_schema"])
        is_production = build.relation(key) == production.relation(old_id)
        is_missing = asset["relation_identifier"].lower() not in names
        if outcome := _NOT_BUILT.get(build.statuses.get(key, "")):
            model.problem = f"its build {outcome}."
        elif (is_production or is_missing) and not model.edit and key not in build.statuses:
            continue
        elif is_production:
            model.problem = "this target and production name the same table for it."
        elif is_missing:
            model.problem = (
                "it was not built here, and may change. "
                f"Add `{model.name}+` to the build's --select."
            )
        model.privacy = [privacy_of(key, build.document)]
        model.privacy += [privacy_of(old_id, production.document)] if old_id else []
        models.append(model)
    return models


def _edits(change: PullRequest, rerunner: Rerunner, node_id: str) -> list[str]:
    if not (old_id := change.old_ids.get(node_id)):
        return []
    parts = change.production.inlined(old_id)
    names = sorted({name for key in parts for name in rerunner.variables.of(key).changed})
    return change.edits(node_id) + ([f"var {listing(names, 'or')}"] if names else [])


def _compare(
    warehouse: Warehouse,
    change: PullRequest,
    rerunner: Rerunner,
    model: ModelDiff,
    leniency: Leniency,
) -> None:
    build, old_id = change.build, change.old_ids.get(model.id, "")
    versions = Versions(None, built := str(build.relation(model.id)))
    try:
        if model.is_added:
            model.rows_after = warehouse.measure(Rows(built, ()), {"": "count(*)"})[""]
            model.status = "new"
        else:
            versions = Comparison(warehouse, change, rerunner, model, leniency).run()
    except DatabaseError as error:
        model.status, model.error = "unknown", str(error)
    except PillarsError as error:
        model.status, model.problem = "unknown", f"meta.pillars.diff is not valid: {error}"
    rerunner.versions[model.id] = replace(versions, has_changed=model.is_change)
    if model.is_added:
        return
    if change.keeps_table(model.id, old_id):
        is_incremental = build.materialized(model.id) == "incremental"
        model.needs_full_refresh = is_incremental and model.status == "changed"
    elif change.leaves_behind(old_id):
        model.left_behind = change.production.relation(old_id)
        model.status = "changed" if model.status in ("same", "unstable") else model.status
    elif model.status == "same":  # a version that stands beside the old one
        model.status = "new"


def _trace(models: Sequence[ModelDiff], change: PullRequest) -> None:
    """Finds what follows from each change, and what is intended. `models` has parents first."""
    production, build = change.production, change.build
    by_id = {model.id: model for model in models}

    def passes(key: str) -> bool:
        return key not in by_id or by_id[key].status != "same"

    for model in models:
        model.intended = change.intended(model.id) if model.is_declarable else None
        is_cause = model.is_change or (model.status == "unknown" and model.edit)
        if not is_cause or (model.follows and not model.edit):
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
                if key in by_id and by_id[key].is_declarable and side is build:
                    by_id[key].follows.append(model.name)
        model.affected_owners = sorted(filter(None, owners))

    # A declaration covers a model below it only if nothing else has changed that model.
    for model in models:
        if model.intended or not model.is_declarable or model.status in ("new", "removed"):
            continue
        declared = {f"ephemeral model {build.name(k)}": k for k in build.inlined(model.id)[1:]}
        declared |= {f"source {build.name(key)}": key for key in build.inputs(model.id)}
        reasons = [change.intended(declared.get(edit, "")) for edit in model.edits]
        inputs = (by_id[key] for key in sorted(build.inputs(model.id)) if key in by_id)
        reasons += [parent.intended for parent in inputs if parent.is_declarable]
        model.intended = reasons[0] if reasons and all(reasons) and not model.left_behind else None


def _order(model: ModelDiff) -> int:
    if model.is_change:
        return 1 if model.follows and not model.edit else 0
    return 2 if model.status != "same" else 3 if model.edit else 4
