"""The report as people use it: to see why, by keyboard, on a phone, on paper and in the dark."""

import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from offbeat.report import tables
from offbeat.report.channel_map import KEY, MOST_ROWS, by_interest, pooled
from offbeat.report.packing import Numbers, packed
from tests.report import pages
from tests.report.pages import at, labels, numbers, printed_text, spot, traces, x_range

WIDE = {"viewport": {"width": 1600, "height": 1000}}
PHONE = {"viewport": {"width": 390, "height": 700}, "has_touch": True, "is_mobile": True}


def shared(make, **device):
    @pytest.fixture(scope="module")
    def fixture(browser, tmp_path_factory):
        with pages.opened(browser, pages.written(make(), tmp_path_factory.mktemp("page")), **device) as page:
            yield page

    return fixture


plant = shared(pages.plant, **WIDE, permissions=["clipboard-read", "clipboard-write"])
fleet = shared(pages.fleet, **WIDE)
plant_on_phone = shared(pages.plant, **PHONE)
fleet_on_phone = shared(pages.fleet, **PHONE)


def test_the_band_near_misses_and_occasions_are_drawn_and_named(plant):
    page = at(plant, "#series-1?channel=Cl")
    ((_, band),) = traces(page, "band")
    assert set(band) == {46, 54, None}
    (holiday, _), (planned, _) = traces(page, "holiday")[0], traces(page, "planned")[0]
    assert [x[11:16] for x in holiday[:2] + planned[:2]] == ["00:20", "01:00", "09:00", "09:30"]
    expect(page.locator("#plot .subplot.xy2 .textpoint")).to_have_text(["0.87", "#1"])
    named = ["observed", "expected", "baseline band", "blamed", re.compile("near miss"), "holiday", "planned"]
    expect(page.locator("#legend > :visible")).to_have_text(named)
    page.get_by_text("Cl nearly rose").click()
    expect(page.locator("#details .severity")).to_have_text("0.87")
    assert x_range(page)[0] > np.datetime64("2025-03-03T05:00")
    assert {shape["name"] for shape in page.evaluate("plot.layout.shapes")} == {"outline"}


def test_the_page_pools_and_ranks_a_map_as_python_does(plant):
    """The page does both again at each zoom, so the rules stand in both languages."""
    rng = np.random.default_rng(0)
    pairs = np.array(list(product(range(len(KEY)), repeat=2)), np.int8)
    in_page = plant.evaluate("pairs => pairs.map(([a, b]) => pooled(a, b))", pairs.tolist())
    assert in_page == pooled(pairs.T, np.array([0]))[0].tolist()
    codes = (rng.integers(len(KEY), size=(80, 30)) * (rng.random((80, 30)) < 0.1)).astype(np.int8)
    rows = plant.evaluate("codes => mapRows({range: [0, 1]}, codes, [{channels: [5]}]).rows", codes.tolist())
    assert [channel for [channel] in rows[:-1]] == sorted(by_interest(codes, [5])[: MOST_ROWS - 1])


def test_the_page_unpacks_numbers_to_the_digits_asked_for(plant):
    values = np.r_[np.random.default_rng(0).standard_cauchy(300) ** 9, 0, 12.5, -1e300, np.nan]
    digits = range(3, 18)
    text = packed([Numbers(values, count) for count in digits] + [Numbers(np.zeros(2))])
    *unpacked, zeros = plant.evaluate("async text => (await unpack(text)).map(decode => decode())", text)
    for count, numbers_in_page in zip(digits, unpacked, strict=True):
        np.testing.assert_allclose(numbers_in_page, values, rtol=10.0 ** (1 - count))
        assert numbers_in_page[-3] == 12.5
    assert zeros == [0, 0]


def test_segments_are_given_with_their_shares(plant):
    expect(at(plant, "#incident-3").locator("#details .segment")).to_have_text([
        "site=<b>east accounts for 70%: 12, where about 340 was expected",
        "site=west line=2 accounts for 25%: 3, where about 90 was expected",
    ])  # fmt: skip
    expect(at(plant, "#incident-2").locator("#details")).to_contain_text("No segment stands out")


def test_coinciding_incidents_can_be_listed_from_the_overview_or_from_one_of_them(fleet):
    page = at(fleet, "#fleet?order=time")
    page.get_by_role("button", name="3 series, from 2025-03-03 01:40").click()
    expect(page.locator(".row .name")).to_have_text(["host-1", "host-0", "host-2"])
    expect(numbers(page)).to_have_count(3)
    at(fleet, "#incident-1").get_by_text("List them").click()
    expect(page.locator("#list .incident:visible .name")).to_have_text(["host-1", "host-0", "host-2"])
    expect(page.locator(".chips :visible")).to_contain_text("Coinciding: 3 series")


def test_an_incident_leads_to_its_channels_with_its_span_shaded(plant):
    page = at(plant, "#")
    page.get_by_text("pH rose to 99").click()
    expect(labels(page)).to_have_text(["pH", "score"])
    assert np.datetime64("2025-03-03T02:00") < x_range(page)[0] < np.datetime64("2025-03-03T05:00")
    spans = page.evaluate("plot.layout.shapes.map(shape => [shape.x0, shape.x1])")
    assert spans[-2:] == [["2025-03-03T04:59:30.000", "2025-03-03T05:00:30.000"]] * 2
    page.get_by_text("Whole series").click()
    expect(labels(page)).to_have_count(4)
    pages.click_in_plot(page, 100 / 600, 0.5, 1)
    expect(labels(page)).to_have_text(["Cl", "score"])


def test_dragging_zooms_in_and_a_double_click_zooms_out(plant):
    page = at(plant, "#series-1?channel=Cl")
    whole = x_range(page)
    page.mouse.move(*spot(page, 0.4, 0.5, 1))
    page.mouse.down()
    page.mouse.move(*spot(page, 0.6, 0.5, 1), steps=4)
    page.mouse.up()
    page.wait_for_function("plot.layout.yaxis2.range[1] < 60")  # the spike is out of view
    np.testing.assert_allclose((x_range(page) - whole[0]) / np.ptp(whole), [0.4, 0.6], atol=0.01)
    page.wait_for_timeout(400)  # or the drag counts as a first click
    page.mouse.dblclick(*spot(page, 0.2, 0.5, 1))
    page.wait_for_function("plot.layout.yaxis2.range[1] > 99")
    assert (x_range(page) == whole).all()


def test_only_blamed_channels_are_red(plant):
    page = at(plant, "#incident-2?channel=pH&channel=7")
    expect(labels(page)).to_have_text(["pH", "channel 7 (not blamed)", "score"])
    shapes = page.evaluate("plot.layout.shapes")
    assert {shape["yref"] for shape in shapes if "fillcolor" in shape} == {"y2 domain"}
    expect(page.locator("#details")).to_contain_text("Channels: Cl_2, pH")


@pytest.mark.parametrize(
    ("typed", "found"), [("pH", "23"), ("Cl", "1"), ("cl_", "2"), ("#4", "4"), ("ph 05:00", "3"), ("7", "")]
)
def test_the_filter_finds_every_blamed_channel_and_takes_a_whole_name_exactly(plant, typed, found):
    at(plant, "#").get_by_placeholder("Filter").fill(typed)
    expect(plant.locator("#count")).to_have_text(f"{len(found)} of 4")
    expect(numbers(plant)).to_have_text([f"#{number}" for number in found])


def test_leaving_and_coming_back_restores_the_view_and_the_controls(plant):
    page = at(plant, "#")
    page.get_by_placeholder("Filter").fill("pH")
    page.select_option("#order", "severity")
    page.get_by_text("pH rose to 99").click()
    page.locator("#channels summary").click()
    page.get_by_label("Cl_2").check()
    before = x_range(page)
    page.get_by_label("Zoom in").click()
    expect(page).to_have_url(re.compile("from="))
    zoomed = x_range(page)
    assert np.ptp(zoomed) == np.ptp(before) / 2
    page.goto("about:blank")
    page.go_back()
    expect(labels(page)).to_have_text(["pH", "Cl_2 (not blamed)", "score"])
    assert (x_range(page) == zoomed).all()
    expect(page.get_by_placeholder("Filter")).to_have_value("pH")
    expect(numbers(page)).to_have_text(["#3", "#2"])


def test_a_damaged_address_still_shows_the_series(plant):
    page = at(plant, "#incident-99?from=soon&to=%&channel=gone&channel=pH&order=x&only=9&bar=3")
    expect(labels(page)).to_have_text(["pH", "score"])
    assert np.ptp(x_range(page)) == np.timedelta64(599, "m")
    expect(numbers(page)).to_have_count(4)


def test_pointing_gives_a_large_value_in_full_and_covers_no_legend(plant):
    page = at(plant, "#incident-4?from=2025-03-03T06:35&to=2025-03-03T06:45")
    for across, value in (0.5, "5,000,000,201"), (0.2, "5,000,000,112"):
        page.mouse.move(*spot(page, across, 0.5, 1))
        expect(page.locator("#plot .hovertext", has_text="observed").locator(".nums")).to_have_text(value)
    ticks = page.locator("#plot .y2tick").all_text_contents()
    assert len(set(ticks)) == len(ticks) > 1
    legend = page.locator("#legend").bounding_box()
    assert legend["y"] + legend["height"] <= page.locator("#plot").bounding_box()["y"]


def test_the_csv_is_the_commands_and_follows_the_filter(plant):
    page, whole = at(plant, "#"), tables.as_csv(pages.plant())
    with page.expect_download() as download:
        page.get_by_text("Download CSV").click()
    assert Path(download.value.path()).read_text("utf-8") == whole
    page.get_by_placeholder("Filter").fill("bytes")
    page.get_by_text("Copy CSV").click()
    expect(page.locator("#exported")).to_have_text("Copied 1 incident.")
    header, *_, last = whole.splitlines(keepends=True)
    assert page.evaluate("navigator.clipboard.readText()") == header + last
    assert "'=bytes" in last


def test_a_plot_can_be_saved_as_a_picture(plant):
    with at(plant, "#incident-1").expect_download() as download:
        plant.get_by_text("Save as PNG").click()
    assert Path(download.value.path()).read_bytes().startswith(b"\x89PNG")


def test_keys_step_through_incidents_and_choose_channels(plant):
    page = at(plant, "#")
    page.locator("#order").focus()
    for key in "Tab", "ArrowDown", "ArrowDown":
        page.keyboard.press(key)
    expect(page.locator("#details .number")).to_have_text("#3")
    for key in *["Tab"] * 4, "Enter", "Tab", "ArrowDown", "Space":
        page.keyboard.press(key)
    expect(labels(page)).to_have_text(["pH", "Cl_2 (not blamed)", "score"])
    page.keyboard.press("Escape")
    expect(page.locator("#channels summary")).to_be_focused()
    expect(page.locator("#choices")).to_be_hidden()


def test_keys_reach_the_timeline_and_the_focus_comes_back_from_a_series(fleet):
    page = at(fleet, "#")
    page.get_by_label("Next bar").focus()
    for key in "Tab", "ArrowRight", "ArrowRight":
        page.keyboard.press(key)
    words = "3 series in the 2 min from 2025-03-03 01:40"
    expect(page.get_by_role("slider")).to_have_attribute("aria-valuetext", words)
    for key in *["Tab"] * 4, "End", "Enter":
        page.keyboard.press(key)
    expect(page.locator("#heading")).to_have_text("host-2")
    expect(page.locator("#heading")).to_be_focused()
    for key in "Shift+Tab", "Enter":
        page.keyboard.press(key)
    expect(page.locator(".row", has_text="host-2")).to_be_focused()


def test_a_series_lists_its_own_incidents_whatever_time_was_chosen(fleet):
    page = at(fleet, "#fleet?bar=50&order=time")
    expect(numbers(page)).to_have_count(3)
    expect(page.locator(".chips :visible")).to_have_text(["Time: the 2 min from 2025-03-03 01:40"])
    page.locator(".row", has_text="host-1").click()
    expect(page.locator(".chips :visible")).to_have_text(["Series: host-1"])
    expect(numbers(page)).to_have_text(["#2", "#3", "#4", "#5"])
    page.go_back()
    expect(numbers(page)).to_have_count(3)
    page.locator(".chips :visible").click()
    expect(numbers(page)).to_have_count(6)


def test_the_plots_follow_the_systems_scheme_but_paper_is_light(plant):
    page = at(plant, "#incident-2")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("#view")).to_have_css("background-color", "rgb(25, 30, 38)")
    expect(page.locator("#plot .main-svg").first).to_have_css("background-color", "rgb(25, 30, 38)")
    page.evaluate("addEventListener('beforeprint', () => (window.printed = plot.layout.paper_bgcolor))")
    page.pdf()
    assert page.evaluate("printed") == "#fff"
    page.emulate_media(color_scheme="light")
    expect(page.locator("#plot .main-svg").first).to_have_css("background-color", "rgb(255, 255, 255)")


def test_paper_has_the_whole_period_and_names_the_filter(plant):
    page = at(plant, "#series-1?filter=pH")
    text = printed_text(page.pdf(format="A4"))
    assert "02:00 04:00 06:00 08:00" in text and "2 of 4" in text and "Filter: pH" in text
    assert ("pH rose to 99" in text, "Cl rose to 99" in text, "Download" in text) == (True, False, False)
    assert page.evaluate("plot.layout.width") > 1000


def test_paper_has_every_series_and_the_worst_severity_darkest(fleet):
    page = at(fleet, "#fleet?find=host")
    text = printed_text(page.pdf(format="Letter"))
    assert set(re.findall(r"host-(\d+)", text)) == set(map(str, range(131)))
    assert "named “host”" in text
    page.emulate_media(media="print")
    expect(page.locator("#list .grade-2")).to_have_css("color", "rgb(0, 0, 0)")
    page.emulate_media(media="null")


def test_a_tap_on_an_incident_brings_its_plot_into_view_and_a_swipe_scrolls(plant_on_phone):
    page = at(plant_on_phone, "#")
    page.get_by_text("pH rose to 99").tap()
    expect(page.locator("#plot .nsewdrag").nth(1)).to_be_in_viewport(ratio=1)
    (x, y), before, scrolled = spot(page, 0.7, 0.5, 1), x_range(page), page.evaluate("scrollY")
    touch = page.context.new_cdp_session(page)
    for step, kind in enumerate(["touchStart", *["touchMove"] * 5]):
        point = {"x": x - 8 * step, "y": y + 25 * step}
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchCancel", "touchPoints": []})
    page.wait_for_function("before => scrollY < before - 50", arg=scrolled)
    assert (x_range(page) == before).all()


def test_a_phone_shows_what_tells_long_names_apart_and_a_tap_on_the_map_plots_one(plant_on_phone):
    page = at(plant_on_phone, "#")
    expect(page.locator("#plot .ytick")).to_contain_text(["inlet", "outlet"])
    page.touchscreen.tap(*spot(page, 0.5, 5.5 / 7))
    expect(labels(page)).to_have_text([re.compile("….*outlet"), "score"])
    title = labels(page).first.bounding_box()
    assert title["x"] + title["width"] < page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_tap_chooses_a_bar_of_the_timeline_even_from_beside_it(fleet_on_phone):
    page = at(fleet_on_phone, "#")
    page.locator("#timeline").scroll_into_view_if_needed()
    tall, short = (page.locator("#timeline .point path").nth(i).bounding_box() for i in (1, 2))
    page.touchscreen.tap(short["x"] + short["width"] / 2, short["y"] + short["height"] / 2)
    expect(page.locator("#matching")).to_have_text("1 of 131: in the 2 min from 2025-03-03 01:44")
    page.touchscreen.tap(tall["x"] + 10, tall["y"] + 10)
    expect(page.locator(".row .name")).to_have_text(["host-1", "host-0", "host-2"])
    page.get_by_label("Previous bar").tap()
    expect(page.locator("#matching")).to_contain_text("00:30")
