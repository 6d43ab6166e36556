"""Tells a node that is switched off for good from one that this job's vars or target disable.

The manifest holds a YAML file's `enabled` only as rendered, so that file is read where it is at
hand. A node counts as off for good only on the evidence of a literal `false`.
"""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from pillars.dbt.artifacts.graph import name_in, package_of, type_of
from pillars.dbt.artifacts.values import Row, identifier, listed, mapping, strings, word
from pillars.dbt.options import DbtOptions

_COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)
_SETTING = re.compile(r"""\bconfig\s*\((?:(?!\}\}).)*?\benabled['"]?\s*[=:]\s*([^,)}]*)""", re.S)
_IF, _END_IF = re.compile(r"\{%[-+]?\s*if\b"), re.compile(r"\{%[-+]?\s*endif\b")


class DisabledNodes:
    def __init__(self, document: Row, nodes: dict[str, Row], options: DbtOptions | None) -> None:
        self._nodes = nodes
        self._options = options
        self._files: dict[Path, Row | None] = {}
        # Several disabled nodes may share an id, with an enabled one too.
        self._variants = {
            identifier(unique_id): [mapping(variant) for variant in listed(variants)]
            for unique_id, variants in mapping(document.get("disabled")).items()
            if listed(variants) and identifier(unique_id) not in nodes
        }

    def for_this_job(self) -> dict[str, Row]:
        """Those that another job may still run, with the parents that dbt left unresolved."""
        found = {
            unique_id: variant
            for unique_id, variants in self._variants.items()
            for variant in variants
            if not self._is_off_for_good(unique_id, variant)
        }
        # The tests of a disabled table stay among the nodes, and share its fate.
        for unique_id, node in self._nodes.items():
            if mapping(node.get("config")).get("enabled") is False:
                parents = self._parents(node)
                off = [parent for parent in parents if parent not in self._nodes]
                if off and all(parent in found for parent in off):
                    found[unique_id] = node
        return {
            unique_id: node | {"depends_on": {"nodes": self._parents(node)}}
            for unique_id, node in found.items()
        }

    def _is_off_for_good(self, unique_id: str, node: Row) -> bool:
        """As in dbt, the SQL file's setting comes first, then YAML's, then dbt_project.yml's."""
        if not node.get("test_metadata"):  # whose code is dbt's own
            code = _COMMENT.sub("", str(node.get("raw_code") or ""))
            if setting := _SETTING.search(code):
                before = code[: setting.end()]
                is_conditional = len(_IF.findall(before)) > len(_END_IF.findall(before))
                return word(setting[1]) == "false" and not is_conditional
        values = [mapping(node.get("unrendered_config")).get("enabled")]
        if path := _yaml_file(unique_id, node):
            document = self._read(*path)
            if document is None:
                return False
            values = _settings_in(document, unique_id, node) or values
        return all(value is False or word(value) == "false" for value in values)

    def _read(self, package: str, name: str) -> Row | None:
        if not self._options:
            return None
        folder = self._options.project_folder
        if package != self._options.project_name:
            folder /= Path(self._options.setting("packages-install-path", "dbt_packages"), package)
        path = folder / name.replace("\\", "/")
        if path not in self._files:
            import yaml

            loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
            try:
                self._files[path] = mapping(yaml.load(path.read_bytes(), loader))
            except (OSError, ValueError, RecursionError, yaml.YAMLError):
                self._files[path] = None
        return self._files[path]

    def _parents(self, node: Row) -> list[str]:
        if resolved := strings(mapping(node.get("depends_on")).get("nodes")):
            return resolved
        if isinstance(node.get("attached_node"), str):
            return [node["attached_node"]]
        names = [("source", ".".join(strings(pair))) for pair in listed(node.get("sources"))]
        names += [("ref", str(mapping(ref).get("name"))) for ref in listed(node.get("refs"))]
        return [self._by_name[name] for name in names if name in self._by_name]

    @cached_property
    def _by_name(self) -> dict[tuple[str, str], str]:
        calls = {"source": "source", "model": "ref", "seed": "ref", "snapshot": "ref"}
        return {
            (calls[type_of(unique_id)], name_in(unique_id)): unique_id
            for unique_id in [*self._variants, *self._nodes]
            if type_of(unique_id) in calls
        }


def _yaml_file(unique_id: str, node: Row) -> tuple[str, str] | None:
    """The package, and the path within it."""
    for path in strings([node.get("patch_path"), node.get("original_file_path")]):
        package, _, name = path.rpartition("://")
        if name.endswith((".yml", ".yaml")):
            return package or package_of(unique_id), name
    return None


def _settings_in(document: Row, unique_id: str, node: Row) -> list[object]:
    """The values of `enabled` that may be this node's."""
    if generic := mapping(node.get("test_metadata")):
        section, _, name = str(node.get("file_key_name")).partition(".")
    else:
        section = "data_tests" if type_of(unique_id) == "test" else f"{type_of(unique_id)}s"
        name = str(node.get("source_name") or node.get("name"))
    outer = [at for at in map(mapping, listed(document.get(section))) if at.get("name") == name]
    entries = [entry for at in outer for entry in _entries_about(node, at)]
    if not generic:
        return _enabled(entries)[:1]
    test_name = ".".join(strings([generic.get("namespace"), generic.get("name")]))
    candidates = [
        test if test.get("test_name") == test_name else mapping(test.get(test_name))
        for entry in entries
        for test in map(mapping, listed(entry.get("data_tests") or entry.get("tests")))
    ]
    return _enabled([test for test in candidates if _may_be(test, node)])


def _entries_about(node: Row, entry: Row) -> Iterator[Row]:
    """Its tables, versions and columns that concern the node, the innermost first, and itself."""
    tables = [name for pair in listed(node.get("sources")) for name in strings(pair)[-1:]]
    column = word(node.get("column_name")).strip('"`')
    concerns: dict[str, Callable[[Row], bool]] = {
        "tables": lambda inner: inner.get("name") in (tables or strings(node.get("name"))),
        "versions": lambda inner: (
            "version" not in node or str(inner.get("v")) == str(node["version"])
        ),
        "columns": lambda inner: word(inner.get("name")).strip('"`') == column,
    }
    for key, is_about_it in concerns.items():
        for inner in filter(is_about_it, map(mapping, listed(entry.get(key)))):
            yield from _entries_about(node, inner)
    yield entry


def _may_be(test: Row, node: Row) -> bool:
    """Tells like tests on one column apart, by their names and plain arguments."""
    known = mapping(mapping(node["test_metadata"]).get("kwargs")) | {"name": node.get("name")}
    given = test | mapping(test.get("arguments"))
    return all(
        value == known[key] or "{{" in str(value) for key, value in given.items() if key in known
    )


def _enabled(entries: list[Row]) -> list[object]:
    values = (mapping(at.get("config")).get("enabled", at.get("enabled")) for at in entries)
    return [value for value in values if value is not None and value is not True]
