"""Imports point one way, and the heavy ones wait until they are needed."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pillars

SOURCE = Path(pillars.__file__).parent
# Each imports only from those before it.
LAYERS = [
    "errors",
    "text",
    "progress",
    "dbt",
    "privacy",
    "state",
    "history",
    "status",
    "compare",
    "alerts",
    "report",
    "suggest",
    "diff",
    "why",
    "project",
    "cli",
]


def test_each_package_imports_only_from_those_below_it():
    upward = []
    for file in SOURCE.rglob("*.py"):
        own = file.relative_to(SOURCE).parts[0].removesuffix(".py")
        allowed = LAYERS if own == "__init__" else LAYERS[: LAYERS.index(own) + 1]
        used = re.findall(r"^\s*(?:from|import) pillars\.(\w+)", file.read_text(), re.MULTILINE)
        upward += [(file.name, name) for name in used if name not in allowed]
    assert upward == []


def test_no_module_imports_itself_by_way_of_others():
    files = {
        ".".join(file.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): file
        for file in SOURCE.rglob("*.py")
    }
    imports = {
        module: {
            whole if (whole := f"{node.module}.{name.name}") in files else node.module
            for node in ast.walk(ast.parse(file.read_text()))
            if isinstance(node, ast.ImportFrom)
            for name in node.names
        }
        for module, file in files.items()
    }
    order = list(TopologicalSorter(imports).static_order())  # raises on a cycle, and names it
    assert order.index("pillars.dbt.options") < order.index("pillars.project")


def test_help_imports_nothing_heavy():
    code = "import sys, pillars.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"agate", "dbt", "jinja2", "pillars.history", "requests", "yaml"}.isdisjoint(loaded)
