"""Refuses artifacts that are not this environment's: another project's or target's, or misdated.

The project and its profile say which are. For history that is kept apart, which needs neither,
what it already holds says so.
"""

import re
from collections.abc import Callable, Mapping
from datetime import timedelta
from functools import cached_property
from typing import Any

from pillars.dbt.artifacts.files import Artifact
from pillars.dbt.artifacts.graph import package_of, type_of
from pillars.dbt.artifacts.manifest import Manifest
from pillars.dbt.artifacts.runs import arguments_of, entries_of
from pillars.dbt.artifacts.target import Target
from pillars.dbt.artifacts.values import Row, mapping, text
from pillars.dbt.connection import load_history_profile
from pillars.dbt.log import Log
from pillars.dbt.options import DbtOptions
from pillars.errors import PillarsError
from pillars.history.location import target_of
from pillars.history.markers import already_stored
from pillars.history.node_changes import stored_nodes
from pillars.history.store import History
from pillars.text.clock import now
from pillars.text.words import minute

_CLOCK_SKEW = timedelta(hours=1)
_IF_MOVED = "give each environment its own history, or pass --moved to `pillars ingest` once"


class ForeignArtifactError(PillarsError):
    """A sound file, of another project or target."""


class EnvironmentGuard:
    """Knows the project and the target whose runs this history takes."""

    def __init__(
        self,
        options: DbtOptions,
        open_history: Callable[[], History],
        log_of: Callable[[Artifact], Log],
        has_moved: bool,
    ) -> None:
        self._options = options
        self._open_history = open_history
        self._log_of = log_of
        self._has_moved = has_moved
        # With --history-schema, one dbt project may lend its profile to another's history.
        self._may_lend = bool(options.history_schema) and not options.is_apart

    @cached_property
    def project_name(self) -> str:
        """Empty until the project or a manifest tells."""
        return self._options.project_name or self._open_history().project_name

    @cached_property
    def target(self) -> str | None:
        if not self._options.is_apart:
            return self._home.name
        return None if self._has_moved else self._open_history().setup().target

    def check_manifest(self, manifest: Manifest) -> None:
        folder, theirs = manifest.artifact.path.parent, manifest.target
        if manifest.project_name and self.project_name:
            self._check_project(folder, {manifest.project_name}, set())
        else:
            self._check_project(folder, set(map(package_of, manifest.nodes)), self._packages)
        if self._is_exempt(manifest.artifact):
            return
        if self._options.is_apart:
            self._check_places(folder, _places_of(manifest.nodes), self._places)
        # A dbt Cloud job names its target as it likes, whatever the local profile says.
        self.check_target(folder, theirs.name if theirs and not manifest.is_from_cloud else None)
        self.project_name = self.project_name or manifest.project_name or ""
        if self._options.is_apart:
            self._places |= _places_of(manifest.nodes)
        elif theirs and not theirs.has_place_of(self._home):
            schema = self._options.history_schema
            if not schema or schema != manifest.history_schema:
                raise ForeignArtifactError(
                    f"{folder} is from a dbt run in {theirs.place}, but the target "
                    f"'{self.target}' is now in {self._home.place}: use the run's own profile, "
                    "vars and environment."
                )

    def check_run(
        self,
        artifact: Artifact,
        document: dict[str, Any],
        manifest: Manifest | None,
        nodes: dict[str, Row],
    ) -> None:
        entries = entries_of(artifact, document)
        packages, known = set(map(package_of, entries)) - {"pillars"}, set(map(package_of, nodes))
        if packages.isdisjoint(known):
            self._check_project(artifact.path, packages, known | self._packages)
        is_own = manifest and manifest.is_of(artifact)
        if (is_own and manifest and manifest.target) or self._is_exempt(artifact):
            return
        target = self._target_of(artifact, document)
        if artifact.kind == "sources" and not (target or is_own or _is_from_cloud(document)):
            self._require_given_target(artifact)
        self.check_target(artifact.path, target)
        # A later command for this environment may have replaced the manifest of another's run.
        places = {
            key: re.sub(r'["`\[\]]', "", relation).rpartition(".")[0]
            for key, entry in entries.items()
            if not is_own and (relation := text(entry.get("relation_name")))
        }
        if self._options.is_apart:
            self._check_places(artifact.path, places, self._places)
            self._places |= dict.fromkeys(entries.keys() - self._places.keys(), "")
        elif manifest and manifest.target:
            self._check_places(artifact.path, places, _places_of(manifest.nodes))

    def check_target(self, what: object, name: str | None) -> None:
        """`name` is the one that the file gives, if any."""
        given = self._options.target if self._options.is_apart else self.target
        if name and given and name != given:
            advice = f": pass --target {name} to store it in that target's history"
            raise ForeignArtifactError(
                f"{what} is from the dbt target '{name}', not from '{given}'"
                f"{'' if self._options.is_apart else advice}."
            )
        name = name or given
        if name and self.target not in (None, name) and not self._has_moved:
            raise ForeignArtifactError(
                f"{what} is from the dbt target '{name}', but this history is that of "
                f"'{self.target}': {_IF_MOVED} if the target was renamed."
            )
        self.target = name or self.target

    def _require_given_target(self, artifact: Artifact) -> None:
        """Unless the profile has only one, nothing else says whose a sources.json is."""
        options = self._options
        usual = not options.target and options.default_target(options.profile, among_several=True)
        if usual and not already_stored(self._open_history(), [artifact.invocation_id]):
            raise ForeignArtifactError(
                f"{artifact.path} does not say which target it measured: keep its manifest or "
                f"dbt.log beside it, or pass --target {usual} if it is that one's."
            )

    def _check_project(self, what: object, packages: set[str], known: set[str]) -> None:
        """Results do not name their project, but the ids in them do."""
        if packages and self._may_lend:
            self._may_lend = False
            self.project_name = (
                self.project_name if self.project_name in packages else min(packages)
            )
        known = {self.project_name, *known} - {""}
        if packages and known and packages.isdisjoint(known):
            ours = f"'{self.project_name}'" if self.project_name else "that of this history"
            raise ForeignArtifactError(
                f"{what} is from the project '{min(packages)}', not from {ours}."
            )

    def _check_places(
        self, what: object, theirs: Mapping[str, str], ours: Mapping[str, str]
    ) -> None:
        """A few models may move, and a few may have the same schema in every environment."""
        pairs = [(theirs[key], ours[key]) for key in theirs if ours.get(key)]
        moved = [pair for pair in pairs if not _is_same_place(*pair)]
        if moved and 2 * len(moved) >= len(pairs) and not self._has_moved:
            advice = f": {_IF_MOVED} if they have moved" if self._options.is_apart else ""
            raise ForeignArtifactError(
                f"{what} is from a dbt run in other schemas, such as {moved[0][0]}, but this "
                f"history's models are in {moved[0][1]}{advice}."
            )

    def _is_exempt(self, artifact: Artifact) -> bool:
        """An archive may be ingested again after a move, and a borrower's targets are its own."""
        if not self._options.is_apart:
            return self.project_name != self._options.project_name
        key = artifact.invocation_id, artifact.kind
        return key in already_stored(self._open_history(), key[:1])

    def _target_of(self, artifact: Artifact, results: dict[str, Any]) -> str | None:
        """Results name it only if the command line did, and sources.json never does."""
        arguments, folder = arguments_of(results), self._options.profiles_folder
        named = None
        if not _is_from_cloud(results):
            named = text(arguments.get("target")) or self._log_of(artifact).target(
                artifact.invocation_id
            )
        if not self._options.is_apart:
            from dbt.config.profile import read_profile

            # A name that the profile does not have may be this target's former one, in an archive.
            outputs = (
                read_profile(str(folder))[self._profile.profile_name]["outputs"] if named else ()
            )
            return named if named in outputs else None
        # A run that names no target used its profile's default, which is known if it ran here.
        if (
            named
            or self._options.target
            or text(arguments.get("profiles_dir")) != str(folder.resolve())
        ):
            return named
        return self._options.default_target(text(arguments.get("profile")))

    @cached_property
    def _profile(self) -> Any:
        return load_history_profile(self._options)

    @property
    def _home(self) -> Target:
        return target_of(self._profile)

    @cached_property
    def _places(self) -> dict[str, str]:
        """Every node that history knows, with its schema if it is a model."""
        nodes = stored_nodes(self._open_history(), "node_id, relation_database, relation_schema")
        return dict.fromkeys(nodes, "") | _places_of(nodes)

    @property
    def _packages(self) -> set[str]:
        return set(map(package_of, self._places)) if self._options.is_apart else set()


def check_date(artifact: Artifact) -> None:
    """A run from the future would hide every real one until then."""
    if artifact.generated_at > now() + _CLOCK_SKEW:
        raise PillarsError(
            f"{artifact.path} is dated {minute(artifact.generated_at)}, over an hour "
            "ahead: check the clock of this machine, and of the one that ran dbt."
        )


def _is_from_cloud(results: dict[str, Any]) -> bool:
    return "DBT_CLOUD_RUN_ID" in mapping(mapping(results["metadata"]).get("env"))


def _places_of(nodes: Mapping[str, Row]) -> dict[str, str]:
    return {
        key: ".".join(filter(None, [node.get("relation_database"), node["relation_schema"]]))
        for key, node in nodes.items()
        if type_of(key) == "model" and node.get("relation_schema")
    }


def _is_same_place(one: str, other: str) -> bool:
    """Some adapters leave the database out of a relation's name."""
    shorter, longer = sorted((f".{one.lower()}", f".{other.lower()}"), key=len)
    return longer.endswith(shorter) or shorter == "."
