"""The drawing of lineage, and the page of an exposure."""

import random

import pytest
from playwright.sync_api import expect

from harness.report_content import asset, exposure, incident

FAILED = {"pipeline_health": "failed", "data_contract_status": "blocked"}

# Follows each line from a node, through the lanes, to the nodes at which it ends.
DRAWN_EDGES = """graph => {
    const at = (x, y) => `${Math.round(x)},${Math.round(y)}`;
    const nodes = [...graph.querySelectorAll(".node")];
    const side = (node, x) => at(x, node.offsetTop + node.offsetHeight / 2);
    const entries = new Map(nodes.map(node => [side(node, node.offsetLeft), node.title]));
    const paths = [...graph.querySelectorAll("path")].map(path =>
        [0, path.getTotalLength()].map(n => path.getPointAtLength(n)).map(p => at(p.x, p.y)));
    const ends = start => paths.filter(([from]) => from === start)
        .flatMap(([, to]) => entries.get(to) ?? ends(to));
    return nodes.flatMap(node =>
        ends(side(node, node.offsetLeft + node.offsetWidth)).map(end => [node.title, end]));
}"""


def test_an_exposure_has_a_verdict_an_owner_and_the_incidents_behind_it(write, visit):
    assets = [
        asset("loader", resource_type="pipeline", **FAILED),
        asset("shop.raw", resource_type="source", loaded_by=["loader"], **FAILED),
        asset("orders", "shop.raw", freshness_status="stale", data_contract_status="warning"),
        asset("other", **FAILED),
    ]
    state = {"data_contract_status": "blocked", "incident_ids": ["loader"]}
    board = exposure("board", "orders", owner="finance", **state)
    incidents = [incident("other"), incident("loader", exposures=["board"])]
    page = visit(write(assets, exposures=[board], incidents=incidents))
    page.locator(".incident").get_by_role("link", name="board").click()
    shown = page.locator(".exposure")
    expect(shown.locator(".verdict")).to_contain_text("blockedThis is the worst contract")
    expect(shown.locator(".verdict a")).to_have_text(["loader"])
    expect(shown.locator(".details .facts")).to_contain_text("Ownerfinance")
    expect(shown.locator(".incident h3")).to_have_text(["loader"])
    assert shown.locator(".node .badge").all_text_contents() == [
        *("failed", "failed", "stale", "blocked")
    ]
    expect(shown.locator(".node.bad")).to_have_count(4)

    shown.locator(".node", has_text="shop.raw").click()
    page.locator(".asset .facts div", has_text="Loaded by").get_by_role("link").click()
    expect(page.locator(".details > .facts")).to_have_text("Loadsshop.raw")


def related(focus, parents):
    """A model with its ancestors and descendants. `parents` is in build order."""
    lines = {}
    for name, inputs in parents.items():
        lines[name] = {name}.union(*(lines[parent] for parent in inputs))
    return lines[focus] | {name for name, line in lines.items() if focus in line}


def test_the_lines_are_exactly_the_dependencies(write, visit):
    draw = random.Random(1)
    parents = {}
    for number in range(40):
        parents[f"m{number}"] = draw.sample(sorted(parents), min(number, draw.randint(1, 3)))
    path = write([asset(name, *inputs) for name, inputs in parents.items()])
    for focus in ("m0", "m12", "m39"):
        page = visit(path, asset=focus)
        for button in page.locator(".lineage button").all():
            button.click()
        drawn = set(page.locator(".node b").all_text_contents())
        expected = [[p, name] for name in drawn for p in parents[name] if p in drawn]
        assert drawn == related(focus, parents)
        assert sorted(page.locator(".graph").evaluate(DRAWN_EDGES)) == sorted(expected)


def test_a_wide_and_deep_graph_keeps_the_way_to_the_fault(write, visit):
    chain = [asset(f"step_{n}", f"step_{n + 1}") for n in range(10)]
    wide = [asset(f"side_{n}") for n in range(50)]
    mart = asset("mart", *(side["asset_id"] for side in wide), "step_0")
    path = write([*wide, *chain, asset("step_10", **FAILED), mart])
    page = visit(path, width=390, asset="mart")
    expect(page.locator(".node.bad b")).to_have_text("step_10")
    page.locator(".lineage h2").evaluate("heading => heading.scrollIntoView()")
    expect(page.locator(".node[aria-current]")).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Draw 45 more").click()
    expect(page.locator(".node")).to_have_count(62)


def test_an_exposure_names_each_root_cause_once_and_the_worst_first(write, visit):
    assets = [asset("late"), asset("broken"), asset("mart", "late", "broken", **FAILED)]
    incidents = [
        incident("late", state="delayed"),
        incident("broken"),
        incident("broken", incident_id="again", state="warning"),
    ]
    blocked = {"data_contract_status": "blocked"}
    board = exposure("board", "mart", incident_ids=["late", "broken", "again"], **blocked)
    path = write(assets, incidents=incidents, exposures=[board, exposure("bi", "mart", **blocked)])
    expect(visit(path, exposure="board").locator(".verdict a")).to_have_text(["broken", "late"])
    expect(visit(path, exposure="bi").locator(".verdict a")).to_have_text(["mart"])


@pytest.mark.parametrize("page_of", [{"asset": "step_0"}, {"exposure": "board"}])
@pytest.mark.parametrize("root", ["raw", "int_finance__payments_joined_to_orders", "MW_" * 40])
def test_on_a_phone_lineage_opens_on_the_root_cause_with_whole_names(write, visit, page_of, root):
    chain = [asset(f"step_{n}", f"step_{n + 1}", f"side_{n}") for n in range(8)]
    sides = [asset(f"side_{n}") for n in range(8)]
    assets = [*chain, *sides, asset("step_8", root), asset(root, freshness_status="delayed")]
    late = incident(root, state="delayed", affected_asset_ids=["step_0"])
    board = exposure("board", "step_0", incident_ids=[root])
    page = visit(write(assets, incidents=[late], exposures=[board]), width=360, **page_of)
    page.locator(".lineage h2").evaluate("heading => heading.scrollIntoView()")
    expect(page.locator(".node", has_text=root)).to_be_in_viewport(ratio=1)
    assert page.locator(".node, .node b").evaluate_all(
        "all => all.every(n => n.scrollWidth <= n.clientWidth && n.scrollHeight <= n.clientHeight)"
    )
