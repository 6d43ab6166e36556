"""The project as it is now: its assets, their checks, and what is built from what."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from pillars.dbt.artifacts.graph import reachable, reversed_edges
from pillars.state.model import PIPELINE, Asset, Check, Pillar

SOURCE_FRESHNESS = "source_freshness"


class Lineage:
    def __init__(
        self, assets: Mapping[str, Asset], checks: Iterable[Check], loads: Mapping[str, list[str]]
    ) -> None:
        """`loads` has the tables that each pipeline of the run log loads."""
        self.assets = dict(assets)
        sources = [asset for asset in assets.values() if asset.resource_type == "source"]
        self.loaders: dict[str, list[str]] = defaultdict(list)  # by source
        self._add_pipelines(loads, sources)

        measured = (_freshness_of(one) for one in sources if one.has_source_freshness is not False)
        # Of two tests under one id, the one that is in use counts.
        listed = sorted([*checks, *measured], key=lambda c: (not c.is_removed, not c.is_disabled))
        self.checks = {check.check_id: check for check in listed}
        self.checks_of: dict[str, list[Check]] = defaultdict(list)
        # The assets whose state follows a table: they have a test that reads it, or it loads them.
        self.readers: dict[str, list[str]] = defaultdict(list, reversed_edges(self.loaders))
        for check in sorted(self.checks.values(), key=lambda check: check.name):
            for asset_id in check.parent_ids:
                self.checks_of[asset_id].append(check)
            if len(check.parent_ids) + len(check.other_input_ids) > 1:
                for asset_id in check.parent_ids + check.other_input_ids:
                    self.readers[asset_id] += check.parent_ids

        self.parents = {
            key: [parent for parent in asset.parent_ids if parent in self.assets]
            for key, asset in self.assets.items()
        }
        self.children = reversed_edges(self.parents)
        self.order = self._parents_first()
        self.place = {asset_id: place for place, asset_id in enumerate(self.order)}
        self._inputs: dict[str, list[str]] = {}
        self._downstream: dict[str, list[str]] = {}

    def below(self, asset_ids: Iterable[str]) -> set[str]:
        return reachable(self.children, asset_ids)

    def above(self, asset_id: str) -> set[str]:
        return reachable(self.parents, [asset_id])

    def inputs(self, asset_id: str) -> list[str]:
        """Its parents, and through those that are views, theirs."""
        if asset_id not in self._inputs:
            found = reachable(self.parents, [asset_id], lambda key: not self.assets[key].is_stored)
            self._inputs[asset_id] = self.in_order(found)
        return self._inputs[asset_id]

    def downstream(self, asset_id: str) -> list[str]:
        """Its descendants, each after its parents."""
        if asset_id not in self._downstream:
            self._downstream[asset_id] = self.in_order(self.below([asset_id]) - {asset_id})
        return self._downstream[asset_id]

    def in_order(self, asset_ids: Iterable[str]) -> list[str]:
        """Those that still exist, each after its parents."""
        return sorted(self.place.keys() & asset_ids, key=self.place.__getitem__)

    def _add_pipelines(self, loads: Mapping[str, list[str]], sources: list[Asset]) -> None:
        named = defaultdict(list)
        for source in sources if loads else ():
            tables = (".".join(filter(None, source.relation[start:])) for start in range(3))
            for name in {source.node_id, source.name, *tables}:
                named[name.lower()].append(source.node_id)
        for pipeline_id, tables_loaded in sorted(loads.items()):
            loaded = sorted({source for table in tables_loaded for source in named[table]})
            for source_id in loaded:
                self.loaders[source_id].append(pipeline_id)
            # It takes the settings of the first source that it loads.
            self.assets[pipeline_id] = replace(
                self.assets[loaded[0]] if loaded else Asset(""),
                node_id=pipeline_id,
                resource_type="pipeline",
                name=pipeline_id.removeprefix(PIPELINE),
                monitoring_required=False,
                config_error=None,
                is_disabled=False,
            )

    def _parents_first(self) -> list[str]:
        """Not by `graphlib`, which refuses the cycle that two jobs' manifests can make together."""
        waiting = {key: len(parents) for key, parents in self.parents.items()}
        order = sorted(key for key, count in waiting.items() if not count)
        for asset_id in order:
            for child in sorted(self.children.get(asset_id, ())):
                waiting[child] -= 1
                if not waiting[child]:
                    order.append(child)
        return order + sorted(key for key, count in waiting.items() if count > 0)


def _freshness_of(source: Asset) -> Check:
    """dbt's source freshness has no node of its own."""
    return Check(
        f"{source.node_id}:{SOURCE_FRESHNESS}",
        name=SOURCE_FRESHNESS,
        parent_ids=[source.node_id],
        test_name=SOURCE_FRESHNESS,
        pillar=Pillar.FRESHNESS,
        is_provisional=source.has_source_freshness is None,
    )
