import pytest

from harness.status_rows import broken, incident, situation, skipped, well
from pillars.alerts.routes import read_routes
from pillars.errors import PillarsError


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "pillars.yml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_routes(path)

    return read


@pytest.mark.parametrize(
    ("filters", "is_wanted"),
    [
        ("", True),
        ("owner: platform", True),
        ("owner: [audit, PLATFORM]", True),
        ("owner: finance", False),  # the pipeline has an owner of its own
        ("owner: sales", True),  # whose table was skipped
        ("owner: support", False),  # whose table is muted
        ("owner: board", True),  # whose dashboard reads it
        ("owner: marketing", False),
        ("tag: tier1", True),
        ("tag: tier", False),
        ("tag: tier1, owner: sales", True),
        ("tag: tier1, owner: platform", False),
        ("pillar: pipeline", True),
        ("pillar: [quality, freshness]", False),
        ("error_class: permissions", True),
        ("error_class: timeout", False),
        ("severity: error", True),
        ("severity: warn", False),
    ],
)
def test_filters(read, filters, is_wanted):
    root = broken("orders", "pipeline", "failed", owner="finance", pipeline_owner="platform")
    failed = incident(
        root,
        skipped("revenue", root, owner="legal, sales", tags="daily\ntier1"),
        skipped("tickets", root, owner="support", is_muted=True),
        owner="platform",
        error_class="permissions",
        affected_exposures="another, pack",
    )
    exposures = [
        {"exposure_name": "pack", "owner": "Board"},
        {"exposure_name": "funnel", "owner": "marketing"},
    ]
    [route] = read(f"routes: [{{url_env: CHAT, {filters}}}]")
    assert route.wants(failed, situation(failed, exposures=exposures)) is is_wanted


def test_entries_for_one_variable_are_one_route(read):
    [route] = read("routes: [{url_env: CHAT, owner: no}, {url_env: CHAT, tag: 2024}]")
    now = situation(
        incident(broken("a", "quality", "failed", owner="no")),
        incident(broken("b", "quality", "failed", tags="2024")),
        incident(broken("c", "quality", "failed")),
    )
    assert [route.wants(row, now) for row in now.incidents] == [True, True, False]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_saved_on_windows(read, encoding):
    [route] = read("routes:\r\n  - url_env:\xa0CHAT\r\n    owner: Zoë\r\n".encode(encoding))
    assert route.alternatives == ({"owner": {"zoë"}},)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("", "needs a list under `routes:`"),
        ("routes: []", "lists no routes"),
        ("routes: [slack://SECRET]", "must be a mapping"),
        ("routes: [{owner: a}]", "exactly one of url_env and webhook_env"),
        ("routes: [{url_env: A, webhook_env: B}]", "exactly one of"),
        ("routes: [{url_env: A}, {webhook_env: A}]", "Route 2 in"),
        ("routes: [{url_env: 'slack://SECRET'}]", "never the URL itself"),
        ("routes: [{url: 'slack://SECRET'}]", "unknown key `url`"),
        ("routes: [{'slack://SECRET': a}]", "an unknown key"),
        ("routes:\n  - url_env: slack://SECRET: [", "not valid YAML on line 2"),
        ("routes: [{url_env: A, pillar: fresh}]", "pipeline, quality, freshness"),
        ("routes: [{url_env: A, error_class: permission}]", "permissions, "),
        ("routes:\n  - url_env: A\n    owner:\n", "owner takes a word"),
        ("routes:\n  - url_env: A\n    tag: a\n    tag: b\n", "repeats a key"),
        ("routes: [{url_env: A, owner: Zoë}]".encode("cp1252"), "save it as UTF-8"),
        pytest.param("[" * 5000, "nested too deeply", id="deep"),
        pytest.param("#" * 300_000, "larger than the limit", id="large"),
    ],
)
def test_mistakes_are_named_without_repeating_a_url(read, content, complaint):
    with pytest.raises(PillarsError) as error:
        read(content)
    assert complaint in str(error.value)
    assert "SECRET" not in str(error.value).split("pillars.yml")[-1]


def test_labels_that_no_asset_has_are_found(read):
    [route] = read("routes: [{url_env: CHAT, owner: [Finance, finanse], tag: [daily, finance]}]")
    assets = situation(assets=[well("orders", quality_owner="FINANCE", tags="daily")])
    assert route.unknown_labels(assets) == [("owner", "finanse"), ("tag", "finance")]


def test_a_missing_file(tmp_path):
    with pytest.raises(PillarsError, match="does not exist"):
        read_routes(tmp_path / "pillars.yml")
