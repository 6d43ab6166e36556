"""Reads run_results.json or sources.json as one run."""

import json
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from pillars.dbt.artifacts.causes import add_causes
from pillars.dbt.artifacts.files import Artifact
from pillars.dbt.artifacts.graph import Edges
from pillars.dbt.artifacts.manifest import Manifest
from pillars.dbt.artifacts.origin import commit_of, labels_from, url_from
from pillars.dbt.artifacts.payload import Payload
from pillars.dbt.artifacts.results import read_result
from pillars.dbt.artifacts.secrets import Scrubber
from pillars.dbt.artifacts.values import Row, identifier, mapping, moment, number, text, word
from pillars.errors import PillarsError

REAL_COMMANDS = ("build", "run", "test", "seed", "snapshot", "retry")
# Those whose crash is recorded. A script, or a kill, may hide which it was.
WATCHED_COMMANDS = (*REAL_COMMANDS, "freshness", "unknown")
_SELECTING = ("select", "exclude", "selector")
_YEAR_SECONDS = 366 * 86400


@dataclass
class Run:
    marker: Row
    results: list[Row] = field(default_factory=list)
    payloads: list[tuple[Row, Payload]] = field(default_factory=list)
    rebuilds: list[Row] = field(default_factory=list)
    manifest: Manifest | None = None


def entries_of(artifact: Artifact, document: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The file's results by node id."""
    results = document.get("results")
    if not isinstance(results, list):
        raise PillarsError(f"{artifact.path} has no list of `results`.")
    if not all(isinstance(mapping(result).get("unique_id"), str) for result in results):
        raise PillarsError(f"{artifact.path} has a result without a `unique_id`.")
    return {identifier(result["unique_id"]): result for result in results}


def reason_to_skip(artifact: Artifact, document: dict[str, Any]) -> str | None:
    """Why this file says nothing about the tables, although its results look like successes."""
    if artifact.kind == "sources":
        return None
    arguments = arguments_of(document)
    command = command_of(arguments)
    if not command:
        results = entries_of(artifact, document).values()
        did_work = any(
            word(result.get("status")) != "success" or result.get("message") for result in results
        )
        return None if did_work else "it does not say which dbt command wrote it"
    if command not in REAL_COMMANDS:
        return f"`dbt {command.replace('generate', 'docs generate')}` is not a real run"
    for flag in ("empty", "sample"):
        if arguments.get(flag):
            return f"`dbt {command} --{flag}` is not a real run"
    return None


def may_hide_a_trial(
    artifact: Artifact, document: dict[str, Any], manifest: Manifest | None
) -> bool:
    """Only its own manifest shows that a build of dbt v2 was under --empty or --sample."""
    is_v2 = word(mapping(document.get("metadata")).get("dbt_version")).startswith("2.")
    builds = command_of(arguments_of(document)) in ("build", "run", "snapshot")
    return is_v2 and builds and not (manifest and manifest.is_of(artifact))


def read_run(
    artifact: Artifact,
    document: dict[str, Any],
    nodes: Mapping[str, Row],
    parents: Edges,
    variables: Mapping[str, Any],
    manifest: Manifest | None = None,
) -> Run:
    """`variables` are the run's vars before dbt masked any, where the caller knows them."""
    arguments = arguments_of(document)
    scrub = Scrubber(mapping(arguments.get("vars")), variables)
    run = Run(_marker(artifact, document, scrub), manifest=manifest)
    # Another command's manifest may be of other SQL than this run's.
    own = manifest if manifest and manifest.is_of(artifact) else None
    shared = {
        "invocation_id": artifact.invocation_id,
        "is_retry": run.marker["is_retry"],
        "is_full_refresh": arguments.get("full_refresh") is True,
    }
    for node_id, raw in entries_of(artifact, document).items():
        node = nodes.get(node_id, {})
        if own and not raw.get("compiled_code"):
            raw["compiled_code"] = own.compiled_tests.get(node_id)
        try:
            row, payload = read_result(
                node_id, raw, node, artifact.kind, artifact.generated_at, scrub
            )
        except PillarsError as error:
            raise PillarsError(f"Cannot read {node_id} in {artifact.path}: {error}") from error
        row |= shared
        if own and (code := own.codes.get(node_id)):
            row["checksum"] = code.get("SQL") or code.get("file") or None
            row["code"] = json.dumps(code, separators=(",", ":"))
            row["is_full_refresh"] = own.full_refreshes.get(node_id, row["is_full_refresh"])
        run.results.append(row)
        if payload:
            run.payloads.append((row, payload))
    add_causes(run.results, parents, arguments.get("fail_fast") is True)
    failed_hooks = [
        row.get("message") or f"{row['node_id']} failed"
        for row in run.results
        if row["resource_type"] == "operation" and row["outcome"] == "failed"
    ]
    run.marker |= {
        "result_count": len(run.results),
        "manifest_generated_at": manifest and manifest.artifact.generated_at,
        "message": text("\n".join(failed_hooks)) or None,
    }
    return run


def crashed_run(
    command: str, cause: str, variables: Mapping[str, Any], start: datetime, end: datetime
) -> Run:
    return Run(
        {
            "invocation_id": str(uuid.uuid4()),
            "kind": "crash",
            "command": command,
            "is_retry": command == "retry",
            "started_at": start,
            "finished_at": end,
            "message": Scrubber(variables).message(cause),
            "result_count": 0,
        }
    )


def arguments_of(document: dict[str, Any]) -> dict[str, Any]:
    arguments = mapping(document.get("args"))
    return mapping(arguments.get("__other__")) | arguments  # previews of dbt v2 nest them


def selection_of(arguments: Mapping[str, Any]) -> str:
    """What dbt was told to select, which tells one job from another. Empty for everything."""
    words = {name: " ".join(map(str, _flat(arguments.get(name)))).split() for name in _SELECTING}
    return text(" ".join(f"--{k} {' '.join(sorted(v))}" for k, v in words.items() if v)) or ""


def _flat(value: object) -> list[object]:
    if isinstance(value, list | tuple):
        return [item for inner in value for item in _flat(inner)]
    return [] if value is None else [value]


def command_of(arguments: dict[str, Any]) -> str:
    return word(arguments.get("which") or arguments.get("command"))


def _marker(artifact: Artifact, document: dict[str, Any], scrub: Scrubber) -> Row:
    metadata, arguments = mapping(document.get("metadata")), arguments_of(document)
    command = "freshness" if artifact.kind == "sources" else command_of(arguments)
    # A retry names the command that it repeats; only the command line gives it away.
    typed = [*word(arguments.get("invocation_command")).split(), command]
    elapsed = min(abs(number(document.get("elapsed_time")) or 0), _YEAR_SECONDS)
    environment = mapping(metadata.get("env"))
    return {
        "invocation_id": artifact.invocation_id,
        "kind": artifact.kind,
        "dbt_version": text(metadata.get("dbt_version")),
        "command": command or None,
        "selection": selection_of(arguments),
        "is_retry": next((part for part in typed if part in REAL_COMMANDS), None) == "retry",
        "started_at": moment(metadata.get("invocation_started_at"))
        or artifact.generated_at - timedelta(seconds=elapsed),
        "finished_at": artifact.generated_at,
        "as_of": moment(mapping(arguments.get("vars")).get("pillars_as_of")),
        "run_url": url_from(environment),
        "git_commit": commit_of(environment),
        "labels": labels_from(environment, scrub),
    }
