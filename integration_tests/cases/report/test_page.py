"""The page alone, on content that would be slow or awkward to make through dbt."""

import re
from datetime import timedelta, timezone
from decimal import Decimal

import pytest
from playwright.sync_api import expect

from harness.report_content import START, asset, band, check, exposure, incident, series


def test_with_2000_assets_only_what_is_shown_is_built(write, visit):
    assets = [asset(f"table_{n}", series=[band([1, 2, 3])]) for n in range(2000)]
    incidents = [incident(f"table_{n}", affected_asset_ids=["table_1"] * 60) for n in range(500)]
    page = visit(write(assets, incidents=incidents))
    rows = page.locator(".assets tbody tr")
    assert (rows.count(), page.locator(".incident").count()) == (100, 8)
    assert page.locator("canvas").count() == 0
    expect(page.locator(".incident").first).to_contain_text("and 56 more")

    page.get_by_role("button", name="1,900 left").click()
    expect(page.get_by_role("link", name="table_100", exact=True)).to_be_focused()
    assert rows.count() == 200
    page.get_by_role("searchbox").fill("table_1999")
    expect(page.get_by_role("status")).to_have_text("1 of 2,000")
    rows.get_by_role("link").click()
    expect(page.locator("canvas")).to_have_count(1)


@pytest.mark.parametrize(
    ("points", "reading"),
    [
        (band([7], is_learning=[1]), "7, still learning"),
        (band([0, 0], lower_bound=[0, 0], upper_bound=[0, 0]), "0, allowed from 0 up to 0"),
        (band([None, float("nan")], is_fault=[1, 0]), "no value"),
        (
            band([1, Decimal("-0.00012")], upper_bound=[float("inf"), 2]),
            "-0.00012, allowed up to 2",
        ),
        (band([1e15, 1234567891.0]), "1,234,567,891"),
        (band([1.0004, 1.0005], upper_bound=[1.001, 1.001]), "1.0005, allowed up to 1.001"),
    ],
)
def test_awkward_series_are_drawn_and_read(write, visit, points, reading):
    page = visit(write([asset("orders", series=[points])]), asset="orders")
    expect(page.locator("canvas")).to_be_visible()
    page.locator(".plot").press("End")
    assert page.locator(".plot + .readout").inner_text().partition(": ")[2] == reading


@pytest.mark.parametrize(("url", "links"), [("https://ci.example/7", 1), ("javascript:1", 0)])
def test_only_a_web_address_becomes_a_link(write, visit, url, links):
    page = visit(write([asset("orders", run_url=url)]), asset="orders")
    assert page.locator(f'a[href="{url}"]').count() == links


def test_each_tone_has_a_shape_of_its_own(write, visit):
    states = ["healthy", "degraded", "failed", "unknown"]
    page = visit(write([asset(state, pipeline_health=state) for state in states]))
    shapes = page.locator(".assets td:nth-child(3) use").evaluate_all(
        "uses => uses.map(use => document.querySelector(use.getAttribute('href')).innerHTML)"
    )
    assert len(set(shapes)) == len(states)


def test_an_old_report_says_so_and_a_long_text_is_marked_as_cut(write, visit):
    page = visit(write([asset("orders", description="x" * 200_000)]), asset="orders")
    expect(page.locator("header")).to_contain_text("years old")
    assert page.locator(".description").text_content() == "x" * 2000 + "… (shortened)"


def test_a_card_tells_when_it_broke_and_was_noticed_and_its_ages_follow_the_clock(write, tab):
    late = incident("orders", state="stale", check_id="freshness", noticed_at=START)
    orders = asset("orders", checks=[check("freshness", expected_by=START - timedelta(hours=5))])
    by_the_clock = incident("refunds", opened_at=START - timedelta(days=3178))
    path = write([orders], incidents=[late, by_the_clock, incident("wrong", noticed_at=START)])
    with tab[0].context.browser.new_context() as context:
        page = context.new_page()
        page.clock.install(time=START.replace(tzinfo=timezone.utc) + timedelta(minutes=3))
        page.goto(path.as_uri())
        first, second, third = page.locator(".incident .facts").all()
        expect(first).to_have_text(
            "Broke2024-02-29 19:00 (5.1 h ago)Noticed2024-03-01 00:00 (3 min ago)"
        )
        expect(second).to_have_text("Broke2015-06-19 00:00 (8.7 years ago)")
        expect(third).to_have_text("Noticed2024-03-01 00:00 (3 min ago)")
        page.clock.fast_forward("12:00:00")
        expect(first).to_contain_text("Broke2024-02-29 19:00 (17.1 h ago)")


def test_a_card_shows_who_is_on_it_and_commands_that_copy_exactly(write, visit):
    command = "pillars accept 'a  b' --check x --reason 'Why <it> is expected'"
    taken = {"acknowledged_at": START, "acknowledged_by": "ops", "acknowledged_note": "reloading"}
    page = visit(write([], incidents=[incident("orders", commands={"Accept": command}, **taken)]))
    expect(page.locator(".incident")).to_contain_text("2024-03-01 00:00 by ops: reloading")
    page.locator(".incident code").click()
    assert page.evaluate("getSelection().toString()") == command


@pytest.mark.parametrize(
    ("detail", "titles"),
    [
        ("web is low (and 1 more)", ["Average · web"]),
        ("ios is low. web is low", ["Average · ios"]),
        ("postcode is null", ["Nulls, % · postcode"]),
        ("orders changed its past", []),
    ],
)
def test_a_card_charts_the_series_that_its_sentence_is_about(write, visit, detail, titles):
    def failing(sentence, **labels):
        return band([9, 1], is_fault=[0, 1], detail=[None, sentence]) | labels

    charts = [
        failing("web is low", check_id="other"),
        failing("ios is low", partition_key="ios"),
        failing("web is low", partition_key="web"),
        failing("postcode\nis null", metric="null_pct(postcode)"),
    ]
    orders = asset("orders", series=charts, checks=[check("other"), check("volume", "fail")])
    page = visit(write([orders], incidents=[incident("orders", check_id="volume", detail=detail)]))
    assert page.locator(".incident figcaption").all_text_contents() == titles


@pytest.mark.parametrize("needed", [[4, 2], [2, 4, 117, 3, 2]])
def test_the_recommended_lookback_covers_every_day_but_a_backfill(write, visit, needed):
    shares = {name: [5] * len(needed) for name in ("row_count", "one_day", "two_days", "longer")}
    late = series("lateness", lookback_days=needed, **shares)
    page = visit(write([asset("orders", series=[late])]), asset="orders")
    expect(page.locator(".charts figcaption")).to_contain_text("recommended lookback 4 days")


@pytest.mark.parametrize(
    ("observed", "lower", "upper", "least", "most"),
    [
        ([980, 1010, 1000], [50] * 3, [20000] * 3, (900, 980), (1010, 1100)),
        ([980, 1010, 1000], [50, 50, 800], [20000, 20000, 1200], (700, 800), (1200, 1300)),
        ([0, 0, 0], [0] * 3, [2] * 3, (0, 0), (2, 3)),
    ],
)
def test_a_wide_band_does_not_flatten_the_line(write, visit, observed, lower, upper, least, most):
    chart = band(observed, lower_bound=lower, upper_bound=upper)
    page = visit(write([asset("orders", series=[chart])]), asset="orders")
    expect(page.locator("canvas")).to_be_visible()
    axis = page.evaluate(
        "() => { const { min, max } = [...plots.values()][0].scales.y; return [min, max] }"
    )
    assert least[0] <= axis[0] <= least[1] and most[0] <= axis[1] <= most[1]
    is_said = "wider than the chart" in page.locator(".plot + .readout").inner_text()
    assert is_said == (max(upper) > most[1])


@pytest.mark.parametrize(
    ("code", "said"),
    [
        (
            {
                "parts": "SQL and macro cents",
                "git_commit": "4f2a9c1d0e-dirty",
                "run_url": "https://a",
            },
            r"Its SQL and macro cents changed in the run of 2024-03-01 00:00 .*, "
            r"in commit 4f2a9c1-dirty\. Open the run",
        ),
        (
            {"git_commit": "4f2a9c1"},
            r"Its SQL did not change in its 3 runs since 2024-03-01 [^,]*$",
        ),
    ],
)
def test_a_page_says_whether_the_code_changed(write, visit, code, said):
    path = write([asset("orders", code={"run_at": START, "runs": 3} | code)])
    expect(visit(path, asset="orders").locator(".code")).to_have_text(re.compile(said))


def test_stars_are_explained_where_they_stand(write, visit):
    error = 'Could not convert string "*****" to DECIMAL'
    incidents = [incident("costs", pillar="pipeline", detail=error), incident("orders", detail="x")]
    path = write([asset("costs", error=error), asset("orders")], incidents=incidents)
    expect(visit(path).locator(".incident:has(.mask) h3")).to_have_text(["costs"])
    expect(visit(path, asset="costs").locator("pre + .mask")).to_contain_text("The run's log has")


def test_on_a_phone_a_faulty_chart_comes_before_every_list(write, visit):
    charts = [band([5, 5]) | {"check_id": "calm"}, band([9, 1], is_fault=[0, 1])]
    orders = asset("orders", series=charts, checks=[check("calm"), check("volume", "fail")])
    page = visit(write([orders], incidents=[incident("orders")]), width=390, asset="orders")
    expect(page.locator("figure.faulty")).to_be_in_viewport()
    tops = [page.locator(one).first.bounding_box()["y"] for one in ("figure.faulty", ".facts")]
    assert tops == sorted(tops)


def test_the_strip_of_days_is_read_without_colour_and_by_keyboard(write, visit):
    def span(state, days_ago, **more):
        day = START - timedelta(days=days_ago)
        return {"state": state, "first_day": day, "last_day": day} | more

    days = [span("wrong", 1, reason="it has too few rows"), span("not there yet", 0)]
    days += [span("unusual", 1), span("unusual", 2), span("cannot tell", 3), {"state": "good"}]
    page = visit(write([asset("orders", days=days)]), width=360, asset="orders")
    shapes = page.locator(".days use").evaluate_all(
        "uses => uses.map(use => document.querySelector(use.getAttribute('href')).innerHTML)"
    )
    assert (len(shapes), len(set(shapes[:-4])), len(set(shapes))) == (30, 1, 5)
    readout = page.locator(".answer .readout")
    expect(readout.locator("span")).to_have_count(5)
    for key, words in {
        "Tab": "1 March: not there yet",
        "ArrowLeft": "29 February: wrong (it has too few rows)",
        "Home": "1 February: good",
    }.items():
        page.keyboard.press(key)
        expect(readout).to_have_text(words)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_link_to_something_that_is_gone_says_so(write, visit):
    gone = incident("model.shop.orders", root_cause_asset_name="orders", resolved_at=START)
    path = write([asset("orders_v2")], ended=[gone | {"resolution": "removed"}])
    page = visit(path, view="history")
    page.locator(".history th", has_text="orders removed").get_by_role("link").click()
    expect(page.locator("h1:visible")).to_have_text("orders is not in this report")
    expect(page.locator(".gone .facts").first).to_have_text("Similar namesorders_v2")
    expect(page.locator(".gone .history .badge")).to_have_text("removed")
    expect(visit(path, exposure="old").locator(".notice")).to_contain_text("no such exposure")


def test_a_phone_shows_every_state_of_a_row(write, visit):
    states = {"data_contract_status": "blocked", "data_quality_status": "failed"}
    orders = asset("a_long_name_" * 8, owner="x" * 90, last_run_at=START, **states)
    page = visit(write([orders], exposures=[exposure("board")]), width=390)
    boxes = {
        badge.inner_text(): badge.bounding_box() for badge in page.locator(".assets .badge").all()
    }
    assert list(boxes) == ["blocked", "healthy", "failed", "fresh"]
    assert all(box["x"] >= 0 and box["x"] + box["width"] <= 390 for box in boxes.values())
    assert page.locator(".table").evaluate_all("all => all.every(t => t.scrollWidth <= 390)")


def test_coverage_tells_no_checks_from_no_verdict_for_each_owner(write, visit):
    unknown = {"data_quality_status": "unknown", "freshness_status": "unknown"}
    path = write(
        [
            asset("tested", owner="sales", checks=[check("unique")]),
            asset("rebuilt", owner="sales", checks=[check("unique", "outdated")], **unknown),
            asset("bare", owner="Data Team", **unknown),
            asset("stray", **unknown),
            asset("loader", resource_type="pipeline", **unknown),
        ]
    )
    page = visit(path, view="coverage")
    expect(page.locator("h1")).to_have_text("Checks on 2 of 4 assets")
    assert [
        row.locator("th, td").all_text_contents() for row in page.locator("tbody tr").all()
    ] == [
        ["Data Team", "0 of 1", "0", "0", "", "bare"],
        ["No owner", "0 of 1", "0", "0", "", "stray"],
        ["sales", "1 of 2", "2", "0", "rebuilt", ""],
    ]
    page.locator(".tile", has_text="No checks").get_by_role("link").click()
    expect(page.locator(".assets tbody a")).to_have_text(["bare", "stray"])
    page.go_back()
    page.get_by_role("link", name="Data Team").click()
    expect(page.locator(".assets tbody a")).to_have_text(["bare"])
    states = visit(path, q="rebuilt").locator(".assets .badge").all_text_contents()
    assert states[2:] == ["no verdict", "no checks"]


def test_the_last_weeks_tell_endings_the_time_to_mend_and_slow_runs(write, visit):
    def ended(root, hours, resolution, **fields):
        opened = START - timedelta(days=3, hours=hours)
        times = {"opened_at": opened, "resolved_at": START - timedelta(days=3)}
        return incident(root, resolution=resolution, **times | fields)

    past = [
        ended("orders", 2, "fixed"),
        ended("orders", 10, "fixed"),
        ended("orders", 0.1, "accepted"),
        ended("refunds", 90, "unrepaired", unrepaired_periods="2024-02-20"),
        ended("export", 3, "fixed", pillar="pipeline", state="degraded"),
    ]
    assets = [asset(name) for name in ("orders", "refunds", "export")]
    page = visit(write(assets, ended=past, incidents=[incident("refunds")]), view="history")
    expect(page.locator("h1")).to_have_text("6 incidents in the last 30 days")
    endings = ["3 fixed", "1 unrepaired", "1 accepted", "1 open"]
    assert page.locator(".totals .badge").all_text_contents() == endings
    expect(page.locator(".tile").first).to_contain_text("3 hMedian of 3 fixed. The longest: 10 h.")
    expect(page.locator(".history").first).to_contain_text("Still bad2024-02-20")
    expect(page.locator(".history", has_text="Slow and").locator("tbody a")).to_have_text("export")
    expect(page.locator("canvas")).to_be_visible()
    page.locator(".plot").press("End")
    expect(page.locator(".plot + .readout")).to_contain_text(
        "03-01: 0 pipeline, 1 quality, 0 freshness"
    )
    page.get_by_role("searchbox").fill("refunds")
    expect(page.locator("h1")).to_contain_text("2 incidents")


def test_an_open_incident_has_lasted_since_it_broke_by_the_readers_clock(write, tab):
    late = incident("orders", state="stale", check_id="freshness", noticed_at=START)
    orders = asset("orders", checks=[check("freshness", expected_by=START - timedelta(hours=5))])
    joined = incident("orders", opened_at=START - timedelta(days=40), resolution="merged")
    path = write([orders], incidents=[late], ended=[joined | {"resolved_at": START}])
    with tab[0].context.browser.new_context() as context:
        page = context.new_page()
        page.clock.install(time=START.replace(tzinfo=timezone.utc) + timedelta(hours=2))
        page.goto(f"{path.as_uri()}#view=history")
        lengths = page.locator("td[data-heading=Lasted]")
        expect(lengths).to_have_text(["7 h so far", "40 days"])
        page.clock.fast_forward("03:00:00")
        expect(lengths).to_have_text(["10 h so far", "40 days"])
        expect(page.locator(".totals .badge")).to_have_text(["1 merged", "1 open"])
        expect(page.locator("figcaption")).to_contain_text("and 1 before these days")


def test_a_charts_values_are_in_view_when_it_is_read_by_keyboard(write, visit):
    strips = [series("gaps", observed=[1, 2], detail=[None] * 2) for _ in range(12)]
    charts = [band([1, 2]) | {"check_id": f"c{n}"} for n in range(4)]
    page = visit(write([asset("orders", series=charts + strips)]), width=390, asset="orders")
    page.set_viewport_size({"width": 390, "height": 330})
    expect(page.locator("canvas")).to_have_count(4)
    page.locator(".days").focus()
    for key in ["Tab"] * 16 + ["Shift+Tab"] * 15:
        page.keyboard.press(key)
        readout = page.locator("figure:focus-within .readout")
        expect(readout).to_have_text(re.compile(r"2024-03-02: 2"))
        expect(readout).to_be_in_viewport(ratio=0.99)
        expect(page.locator(":focus")).to_be_in_viewport(ratio=0.99)


def test_a_command_is_copied_by_keyboard(write, visit):
    command = "pillars accept 'a  b' --check x --reason 'Why <it> is expected'"
    path = write([asset("orders")], incidents=[incident("orders", commands={"Accept": command})])
    page = visit(path, width=390, asset="orders")
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(":focus")).to_have_text("Copied")
    page.keyboard.press("/")
    page.keyboard.press("ControlOrMeta+v")
    expect(page.get_by_role("searchbox")).to_have_value(command)


def test_a_click_on_copy_moves_nothing_so_the_next_click_copies_too(write, visit):
    # One of these lengths just fits its line, at either width.
    commands = {f"Step {length}": "x " * length + "y" for length in range(16, 76)}
    path = write([], incidents=[incident("orders", commands=commands)])
    for width in (390, 1280):
        page = visit(path, width=width)
        heights = page.locator(".commands").evaluate("""list => {
            const before = list.offsetHeight;
            list.querySelectorAll("button").forEach(button => button.click());
            return [before, list.offsetHeight];
        }""")
        assert heights[0] == heights[1]
        for button in page.locator(".commands button").all()[:2]:
            button.click()
        page.get_by_role("searchbox").press("ControlOrMeta+v")
        expect(page.get_by_role("searchbox")).to_have_value(commands["Step 17"])


def test_an_outside_pipeline_is_not_asked_for_checks_or_counted_as_lacking_them(write, visit):
    states = ("data_quality_status", "freshness_status", "data_contract_status")
    bare = dict.fromkeys(states, "unknown") | {"certify_step": "Add a test."}
    path = write([asset("orders", **bare), asset("loader", resource_type="pipeline", **bare)])
    assert "Add a test" in visit(path, asset="orders").inner_text(".asset")
    assert not re.search("test|checks", visit(path, asset="loader").inner_text(".asset"))
    totals = visit(path).locator(".totals", has_text="Quality").locator(".badge")
    expect(totals).to_have_text(["1 no checks", "1 not applicable"])
    expect(visit(path, view="coverage").locator(".coverage")).to_contain_text(
        "Checks on 0 of 1 assetNot counted: 1 outside pipeline"
    )


@pytest.mark.parametrize("period", ["on 2024-03-02", "in the hour from 2024-03-02 00:00 UTC"])
def test_a_lost_segments_chart_shows_its_rows_falling(write, visit, period):
    sentences = [
        f"orders has {rows} rows with channel = {value} {period}; expected about 1,200"
        for rows, value in (("no", "web"), ("120", "pay on site"), ("no", "pay on site"))
    ]
    lost = band([0, 30, 27, 30], is_fault=[0, 1, 1, 1], detail=[None, *sentences])
    orders = asset("orders", series=[lost | {"metric": "missing_segment_pct(channel)"}])
    chart = visit(write([orders]), asset="orders").locator(".charts figure")
    expect(chart.locator("figcaption")).to_have_text("Rows with channel = pay on site")
    expect(chart.locator("b")).to_have_text(["1,200 rows", "120 rows", "no rows"])
    usual, fewer, none = (bar.bounding_box()["width"] for bar in chart.locator("i").all())
    assert fewer == pytest.approx(usual / 10, abs=1) and none < 4
