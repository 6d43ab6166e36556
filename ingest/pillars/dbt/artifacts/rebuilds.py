"""Finds the tables that dbt replaced, or may have, without a result that counts.

Their tests' earlier passes then speak of data that is gone. A test that ran without leaving a
result outdates its own earlier pass too.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from glob import escape
from pathlib import Path
from typing import Any

from pillars.dbt.artifacts.files import Artifact
from pillars.dbt.artifacts.graph import is_asset, type_of
from pillars.dbt.artifacts.manifest import Manifest
from pillars.dbt.artifacts.results import began_at, ended_at
from pillars.dbt.artifacts.runs import Run, arguments_of, command_of, entries_of
from pillars.dbt.artifacts.values import Row, digest, word
from pillars.text.clock import from_epoch

_BUILT = ("success", "warn", "partial success")
_ONLY_COMPILING = ("compile", "generate", "show")  # which report a success for what they never ran
# A manifest's file is this much younger than its content at most, unless it is a copy.
_LONGEST_PARSE = timedelta(minutes=10)
FILE_CLOCK = timedelta(seconds=1)  # by which a file's time may be ahead of dbt's


def rebuilds_in(
    artifact: Artifact, document: dict[str, Any], reason: str | None = None
) -> Run | None:
    """Of a run that does not count: under --empty or --sample, a clone, or for `reason`."""
    arguments = arguments_of(document)
    command = command_of(arguments)
    reason = next((flag for flag in ("empty", "sample") if arguments.get(flag)), reason)
    if command == "clone":
        reason = "clone"
    elif command not in ("build", "run", "seed", "snapshot", "retry"):
        return None
    results = entries_of(artifact, document)
    times = {
        node_id: ended_at(result) or artifact.generated_at
        for node_id, result in results.items()
        if is_asset(node_id)
        and word(result.get("status")) in _BUILT
        and word(result.get("message")) != "no-op"  # a clone leaves a table that exists
    }
    if not reason or not (times or "test" in map(type_of, results)):
        return None
    # From start to end, so that its tests are not later taken for ones that were missed.
    span = [*filter(None, map(began_at, results.values())), *times.values(), artifact.generated_at]
    return _as_run(artifact.invocation_id, command, reason, times, span)


def reported_in(artifact: Artifact, document: dict[str, Any]) -> dict[str, datetime]:
    """The nodes whose fate this file tells, and when it was written."""
    if artifact.kind == "sources" or command_of(arguments_of(document)) in _ONLY_COMPILING:
        return {}
    return {
        node_id: artifact.generated_at
        for node_id, result in entries_of(artifact, document).items()
        if word(result.get("status")) != "skipped"  # as --fail-fast calls those that it cancels
    }


@dataclass(frozen=True)
class Build:
    """dbt writes a node's SQL to target/run just before it runs it, and says so in its log."""

    node: Row
    table: Row  # the node itself, or the one that it tests
    file: Path | None  # None if the log tells of it, and of its target
    began: datetime

    @property
    def node_id(self) -> str:
        return str(self.node["node_id"])

    @property
    def is_test(self) -> bool:
        return self.node is not self.table

    @property
    def is_of_its_table(self) -> bool:
        """Other targets write to the same file."""
        if not self.file:
            return True
        parts = (
            self.table.get(f"relation_{part}") for part in ("database", "schema", "identifier")
        )
        sql = b"".join(file.read_bytes() for file in _files(self.file)[:1])
        name = ".".join(filter(None, parts)).lower()
        return f" {name}" in re.sub(r'["`\[\]]', "", sql.decode(errors="replace").lower())


def unreported_builds(
    manifest: Manifest, reported: Mapping[str, datetime], logged: Callable[[], dict[str, datetime]]
) -> list[Build]:
    """Those that no result beside the manifest tells of.

    target/run shows them where dbt ran. Elsewhere `logged` is asked when each node last ran.
    """
    artifact, folder = manifest.artifact, manifest.file.with_name("run")
    has_times = folder.is_dir() and not _is_a_copy(manifest, reported)
    in_log = {} if has_times else logged()
    nodes = manifest.nodes
    tested = {key: node.get("parent_ids", "").partition("\n")[0] for key, node in nodes.items()}
    return [
        Build(nodes[node_id], table, folder / name if has_times else None, began)
        for node_id, name in manifest.run_files.items()
        if reported.get(node_id, datetime.min) < artifact.generated_at
        and (table := nodes.get(node_id if is_asset(node_id) else tested[node_id]))
        and (began := _written(folder / name) if has_times else in_log.get(node_id))
    ]


def as_rebuilds(invocation_id: str, reason: str, builds: Iterable[Build]) -> Run:
    times = {build.node_id: build.began for build in builds}
    # dbt may still be running, and a later ingest then finds more.
    return _as_run(f"{invocation_id}-{digest(repr(times))}", None, reason, times, times.values())


def _is_a_copy(manifest: Manifest, reported: Mapping[str, datetime]) -> bool:
    """Whether the files in its folder have lost the times at which dbt wrote them."""
    parsed_at, files = manifest.artifact.generated_at, manifest.run_files
    # dbt writes a node's SQL before its result.
    ran = next((key for key in files if reported.get(key, datetime.min) >= parsed_at), None)
    began = ran and _written(manifest.file.parent / "run" / files[ran])
    if ran and began and began > reported[ran] + FILE_CLOCK:
        return True
    return abs((_written(manifest.file) or datetime.min) - parsed_at) > _LONGEST_PARSE


def _files(file: Path) -> list[Path]:
    """A microbatch model has a folder, with a file for each batch."""
    batches = file.with_suffix("").glob(f"{escape(file.stem)}_*")
    return [at for at in [file, *batches] if at.is_file()]


def _written(file: Path) -> datetime | None:
    with suppress(OSError, ValueError):
        return max((from_epoch(at.stat().st_mtime) for at in _files(file)), default=None)
    return None


def _as_run(
    invocation_id: str,
    command: str | None,
    reason: str,
    times: Mapping[str, datetime],
    span: Collection[datetime],
) -> Run:
    marker: Row = {
        "invocation_id": invocation_id,
        "kind": "rebuilds",
        "command": command,
        "started_at": min(span),
        "finished_at": max(span),
        "result_count": 0,
    }
    rows = [{"asset_id": key, "rebuilt_at": at, "reason": reason} for key, at in times.items()]
    return Run(marker, rebuilds=rows)
