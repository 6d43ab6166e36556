"""Compiles a model of either manifest with dbt's own Jinja, for this build's target and window."""

import re
from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timezone
from functools import cached_property
from typing import Any

from pillars.dbt.artifacts.graph import CHECK_TYPES, type_of
from pillars.dbt.artifacts.values import Row, moment
from pillars.dbt.options import DbtOptions
from pillars.dbt.runtime import dbt_runtime, reason_of
from pillars.diff.builds import Build
from pillars.diff.sql import split
from pillars.errors import PillarsError

_READS = re.compile(r"[(\s]*(select|with|from|show|desc|describe|values)\b", re.IGNORECASE)


class CannotRerun(PillarsError):
    """Its text says why, and what would help."""


@dataclass(frozen=True, eq=False)
class Circumstances:
    """What a model is compiled under. By default, a full refresh in this build's target."""

    run: Build  # whose --sample, time and invocation id it gets
    variables: Row  # over those of dbt_project.yml
    # Such as `target.name`, and environment variables. None is unset; the rest are as they are.
    settings: Mapping[str, str | None] = field(default_factory=dict)
    is_incremental: bool = False
    # By node: `database`, `schema` or `alias` in place of the manifest's, or another `begin`.
    places: Mapping[str, Row] = field(default_factory=dict)


@dataclass(frozen=True)
class Compiled:
    sql: str  # which names each ephemeral parent, and does not hold it
    variables: set[str]  # those that it read
    this: str
    # The statements that run before it and after it, each with the vars that its hook read.
    pre_hooks: dict[str, set[str]]
    post_hooks: dict[str, set[str]]


class Compiler:
    def __init__(self, options: DbtOptions, profile: Any, build: Build) -> None:
        self._options, self._profile, self._build = options, profile, build
        self._manifests: dict[Build, Any] = {}

    def compile(self, build: Build, node_id: str, under: Circumstances) -> Compiled:
        if build.node(node_id).get("language") != "sql":
            raise CannotRerun("it is not SQL, so only dbt can run it")
        try:
            with self._as_dbt(build) as manifest:
                return self._compile(manifest, build, node_id, under)
        except Exception as error:  # users' Jinja may raise anything
            raise CannotRerun(f"its SQL could not be compiled: {reason_of(error)}") from error

    def _compile(self, manifest: Any, build: Build, node_id: str, under: Circumstances) -> Compiled:
        from dbt.clients.jinja import get_rendered
        from dbt.context.providers import generate_runtime_model_context

        node, config = manifest.nodes[node_id], self._adapter.config
        for key in filter(build.relation, [node_id, *build.parents[node_id]]):
            place = build.node(key) | under.places.get(key, {})
            other = manifest.nodes.get(key) or manifest.sources[key]
            for part in {"database", "schema", "alias"} & place.keys():
                setattr(other, part, place[part])
        config.cli_vars = under.variables
        config.args.sample = _sample(under.run)
        if node.config.get("incremental_strategy") == "microbatch":
            begin = under.places.get(node_id, {}).get("begin") or build.config(node_id).get("begin")
            node.batch = _all_batches(node, begin, under.run)

        context = generate_runtime_model_context(node, config, manifest)
        read, var, env_var = set(), context["var"], context["env_var"]

        def setting(name: str, default: str | None = None) -> Any:
            value = under.settings[name] if name in under.settings else env_var(name, default)
            return default if value is None else value

        def noting(name: str, *default: Any, **named: Any) -> Any:
            read.add(name)
            return var(name, *default, **named)

        noting.has_var = var.has_var  # type: ignore[attr-defined]
        context.update(
            var=noting,
            env_var=setting,
            is_incremental=lambda: under.is_incremental,
            should_full_refresh=lambda: not under.is_incremental,
            invocation_id=under.run.invocation_id,
            run_started_at=(at := under.run.started_at) and at.replace(tzinfo=timezone.utc),
            target={k: under.settings.get(f"target.{k}", x) for k, x in context["target"].items()},
        )

        def statements(hooks: list[str]) -> dict[str, set[str]]:
            found: dict[str, set[str]] = {}
            for hook in hooks:
                read.clear()
                found |= {sql: set(read) for sql in split(get_rendered(hook, context, node), ";")}
            return found

        before = [node.config.get("sql_header") or "", *(hook.sql for hook in node.config.pre_hook)]
        sql = get_rendered(node.raw_code, context, node)
        return Compiled(
            sql,
            set(read),
            str(context["this"]),
            statements(before),
            statements([hook.sql for hook in node.config.post_hook]),
        )

    @contextmanager
    def _as_dbt(self, build: Build) -> Iterator[Any]:
        """dbt finds its adapter and flags in globals, which the caller's own dbt may be using."""
        from dbt import flags
        from dbt.adapters.factory import FACTORY

        with dbt_runtime(self._options.profiles_folder):
            adapter, theirs = self._adapter, FACTORY.adapters
            flags.set_flags(adapter.config.args.flags)  # type: ignore[no-untyped-call]
            FACTORY.adapters = {adapter.type(): adapter}
            try:
                if build not in self._manifests:
                    self._manifests[build] = _manifest(build)
                adapter.set_macro_resolver(self._manifests[build])
                with adapter.connection_named("pillars"):  # opened only if a macro asks
                    yield self._manifests[build]
            finally:
                FACTORY.adapters = theirs

    @cached_property
    def _adapter(self) -> Any:
        from dbt import flags
        from dbt.adapters.factory import get_adapter_class_by_name
        from dbt.config.runtime import RuntimeConfig, load_project
        from dbt.context.providers import generate_runtime_macro_context
        from dbt.mp_context import get_mp_context

        folder = str(self._options.project_folder)
        arguments = Namespace(
            project_dir=folder,
            profiles_dir=str(self._options.profiles_folder),
            vars=self._options.variables | self._build.variables,
            which="run",
            full_refresh=True,
            print=False,
            defer=False,
        )
        flags.set_from_args(arguments, None)
        arguments.flags = flags.get_flags()  # type: ignore[no-untyped-call]
        project = load_project(folder, False, self._profile, arguments.vars)
        config = RuntimeConfig.from_parts(project, self._profile, arguments)
        adapter_class: Any = get_adapter_class_by_name(self._profile.credentials.type)
        adapter = adapter_class(config, get_mp_context())
        adapter.set_macro_context_generator(generate_runtime_macro_context)
        execute = adapter.execute

        def only_reading(sql: str, *others: Any, **named: Any) -> Any:
            if not all(map(_READS.match, split(sql, ";"))):
                raise CannotRerun("a macro of it writes to the database, and a diff only reads")
            return execute(sql, *others, **named)

        adapter.execute = only_reading
        return adapter


def _manifest(build: Build) -> Any:
    from dbt.artifacts.schemas.manifest import WritableManifest
    from dbt.contracts.graph.manifest import Manifest

    nodes = {k: n for k, n in build.document["nodes"].items() if type_of(k) not in CHECK_TYPES}
    document = build.document | {"nodes": nodes, "unit_tests": {}, "disabled": {}, "docs": {}}
    manifest = Manifest.from_writable_manifest(WritableManifest.from_dict(document))
    manifest.build_flat_graph()  # type: ignore[no-untyped-call]
    return manifest


def _sample(run: Build) -> Any:
    from dbt.event_time.sample_window import SampleWindow

    window = run.arguments.get("sample")
    return SampleWindow.from_dict(window) if window else None


def _all_batches(node: Any, begin: object, run: Build) -> Any:
    """One batch that spans those of a full refresh."""
    from dbt.contracts.graph.nodes import BatchContext
    from dbt.materializations.incremental.microbatch import MicrobatchBuilder

    first, last = (moment(run.arguments.get(f"event_time_{end}")) for end in ("start", "end"))
    builder = MicrobatchBuilder(node, False, first or moment(begin), last)
    return BatchContext("all", builder.build_start_time(None), builder.build_end_time())  # type: ignore[no-untyped-call]
