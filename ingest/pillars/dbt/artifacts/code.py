"""The one meaning of "its code changed".

A model's code is its SQL, the macros, vars and ephemeral models that it uses, and its hooks. A
seed's is its file. Each part has a digest, so that a change can be named.
"""

import re
from collections.abc import Mapping
from typing import Any

from pillars.dbt.artifacts.graph import is_asset, package_of, reachable, type_of
from pillars.dbt.artifacts.values import digest, listed, mapping, strings, text

Code = dict[str, str]  # a digest for each part, such as "SQL" or "macro cents_to_dollars"

_VAR = re.compile(r"""\bvar\s*\(\s*['"](\w+)['"]""")
# A var may hold a secret, and so few digits of its digest cannot confirm a guess.
_VAR_DIGITS = 4


def codes_of(
    manifest: Mapping[str, Any], variables: Mapping[str, Any] | None = None
) -> dict[str, Code]:
    """The code of each model, seed and snapshot. `variables` are those of dbt_project.yml.

    Vars from the command line are left out, since many jobs pass another date to every run.
    """
    nodes = {key: mapping(node) for key, node in mapping(manifest.get("nodes")).items()}
    adapter = mapping(manifest.get("metadata")).get("adapter_type")
    macros = {
        key: mapping(macro)
        for key, macro in mapping(manifest.get("macros")).items()
        if package_of(key) not in ("dbt", f"dbt_{adapter}", "pillars")
    }
    ephemeral = {
        key: node
        for key, node in nodes.items()
        if mapping(node.get("config")).get("materialized") == "ephemeral"
    }
    sources = {key: str(macro.get("macro_sql")) for key, macro in macros.items()}
    sources |= {key: str(node.get("raw_code")) for key, node in nodes.items() if is_asset(key)}
    digests = {key: digest(sources[key])[:8] for key in macros}
    digests |= {key: _checksum(node)[:8] for key, node in ephemeral.items()}
    uses = {key: _inlined(node, digests) for key, node in (nodes | macros).items()}
    vars_in = {key: _VAR.findall(source) for key, source in sources.items()}

    def code_of(node_id: str, node: dict[str, Any]) -> Code:
        config = mapping(node.get("config"))
        hooks = str([listed(config.get(name)) for name in ("pre-hook", "post-hook")])
        code = {"file" if type_of(node_id) == "seed" else "SQL": _checksum(node)}
        code["hooks"] = digest(hooks)[:8]
        used = sorted(reachable(uses, [node_id]))
        for key in used:
            kind = "macro" if key in macros else "ephemeral model"
            code[f"{kind} {key.split('.', 2)[-1]}"] = digests[key]
        names = [name for key in [node_id, *used] for name in vars_in.get(key, ())]
        if variables is not None:
            values = {**variables, **mapping(variables.get(package_of(node_id)))}
            for name in sorted({*names, *_VAR.findall(hooks)}):
                code[f"var {name}"] = digest(repr(values.get(name)))[:_VAR_DIGITS]
        return code

    return {key: code_of(key, node) for key, node in nodes.items() if is_asset(key)}


def changed_parts(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    """The parts that differ. One that only one side has follows from a change to another."""
    return [part for part in after if before.get(part) and after[part] not in ("", before[part])]


def _checksum(node: dict[str, Any]) -> str:
    return text(mapping(node.get("checksum")).get("checksum"), 100) or ""


def _inlined(node: dict[str, Any], known: Mapping[str, str]) -> list[str]:
    """The macros and ephemeral models that become part of its SQL."""
    needs = mapping(node.get("depends_on"))
    return [key for kind in ("macros", "nodes") for key in strings(needs.get(kind)) if key in known]
