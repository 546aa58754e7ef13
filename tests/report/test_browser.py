import re
from dataclasses import replace
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from playwright.sync_api import expect

from offbeat.report.channel_map import MOST_ROWS, NO_DATA
from offbeat.report.page import report as as_page
from tests.report.made_up import checked, findings, wide
from tests.report.pages import click_in_plot, labels, traces


@pytest.fixture
def report(tmp_path):
    return tmp_path / "report.html"


@pytest.fixture(scope="module")
def page(browser):
    """One for all tests, since a new one costs more than most of them."""
    # With the page's own policy off, a request would be seen here instead of blocked there.
    page = browser.new_page(
        viewport={"width": 1400, "height": 900}, timezone_id="Asia/Tokyo", offline=True, bypass_csp=True
    )
    page.set_default_timeout(120_000)
    return page


@pytest.fixture
def visit(page, report):
    """Opens a report. Afterwards, the page must have made no request and logged no error."""
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))

    def open_report(found, address=""):
        report.write_text(as_page(found, "Test"), "utf-8")
        page.goto(report.as_uri() + address)
        page.wait_for_selector("#plot .js-line, #rows .row", state="attached")
        return page

    yield open_report
    assert {url.partition("#")[0] for url in requests} == {report.as_uri()}
    assert errors == []


def the_map(page):
    """Its rows' names, and its codes."""
    names = page.locator("#plot .ytick").all_text_contents()
    return names, np.array(page.evaluate("plot.data[0].z"), float)


def click_map(page, row, column):
    rows, columns = the_map(page)[1].shape
    click_in_plot(page, (column + 0.5) / columns, (row + 0.5) / rows)


def test_names_are_shown_as_text(visit):
    names = ["<script>", "</script><b>x</b>", '<a href="x">&amp;</a>', "$x$ %{y} <!--"]
    page = visit(findings(checked(channels=names, spikes=(100, 500), id="<i>id"), notes=["<img src=x>"]))
    expect(labels(page)).to_have_text([*names, "score"])
    expect(page.locator("#list .reason")).to_have_text([f"{name} rose to 99" for name in names[:2]])
    expect(page.locator(".series").first).to_have_text("<i>id")
    expect(page.locator("#notes li")).to_have_text("<img src=x>")


def test_a_million_rows_stay_small_and_keep_a_one_row_spike(visit, report):
    long = checked(rows=1_000_000, channels=tuple("abcd"), spikes=(400_000,))
    long.series.values[777_777, 1] = -5  # no incident points at this one
    page = visit(findings(long))
    assert report.stat().st_size < 10_000_000
    lines = traces(page, "observed")
    (x, y), (other_x, other_y) = ((np.array(x, "datetime64[s]"), np.array(y)) for x, y in lines[:2])
    assert (x[y.argmax()], y.max()) == (long.series.time[400_000], 99)
    assert (other_x[other_y.argmin()], other_y.min()) == (long.series.time[777_777], -5)
    assert np.isin(long.series.time[399_000:401_000], x).all()


def test_many_series_channels_and_incidents_stay_small_and_reachable(visit, report):
    channels = [f"c{i}" for i in range(30)]
    parts = [checked(1000, channels, spikes=(200, 500, 800), id=f"host-{i}") for i in range(300)]
    page = visit(findings(*parts))
    assert report.stat().st_size < 10_000_000
    expect(page.get_by_text("the 500 most severe of 900 incidents")).to_be_visible()
    page.get_by_placeholder("Filter").fill("host-299")
    page.locator(".incident:visible").click()
    expect(labels(page)).to_have_text(["c2", "score"])
    expect(page.locator("#heading")).to_have_text("host-299")
    page.get_by_text("Whole series").click()
    expect(labels(page)).to_have_count(2)
    expect(page.locator("#plot .subplot.xy2 .point")).to_have_count(3)  # the score has the two unlisted too


def test_a_one_row_spike_among_hundreds_of_channels_shows_on_the_map_and_leads_to_its_plot(visit, report):
    one = wide(400, 6000)
    one.series.values[4500, 333] = -5
    one.series.values[1000:1100, 100:200] += 12
    one.series.missing[2000:2100, 390] = True
    page = visit(findings(one))
    assert report.stat().st_size < 10_000_000
    names, codes = the_map(page)
    assert (len(names), names[-1]) == (40, "361 others")
    ((row, column),) = np.argwhere(codes == 9)  # the deepest colour for below
    assert (names[row], names[-2]) == ("c333", "c390")
    assert column / codes.shape[1] == pytest.approx(0.75, abs=0.01)
    click_map(page, row, column)
    expect(labels(page)).to_have_text(["c333", "score"])
    assert min(traces(page, "observed")[0][1]) == -5


def test_what_is_missing_or_was_not_checked_is_grey_and_a_folded_map_unfolds(visit):
    one = wide(MOST_ROWS + 2, spikes=())
    one.series.missing[500:1000, 2] = one.series.missing[:, 5] = True
    page = visit(findings(one, unchecked={"c5": "It has no values."}))
    expect(page.locator(".verdict.partial")).to_contain_text("1 channel could not be checked")
    expect(page.locator("#notes li")).to_have_text("Could not check c5: It has no values.")
    page.get_by_text("Map all 42").click()
    expect(page.locator("#plot .ytick")).to_have_count(42)
    blank = (the_map(page)[1] == NO_DATA).mean(axis=1)
    assert blank[:8] == pytest.approx([0, 0, 0.25, 0, 0, 1, 0, 0], abs=0.01)
    page.locator("#plot .ytick text").get_by_text("c5", exact=True).click()
    expect(labels(page)).to_have_text(["c5 (not checked)", "score"])
    assert traces(page, "expected") == traces(page, "band") == []
    expect(page.locator("#plot .js-fill")).to_have_count(1)


def test_any_channel_of_a_wide_table_can_be_added_with_all_of_the_incidents_rows(visit):
    one = wide(250, 4000, timed=False)
    one.incidents[0], one.spans[0] = replace(one.incidents[0], end=1259, end_row=1259), (1200, 1260)
    page = visit(findings(one), "#incident-1")
    page.locator("#channels summary").click()
    page.get_by_label("c249").check()
    expect(labels(page)).to_have_text(["c0", "c249 (not blamed)", "score"])
    added = dict(zip(*traces(page, "observed")[1], strict=True))
    assert len(added) < 2000
    assert [added[row] for row in range(1200, 1260)] == pytest.approx(one.series.values[1200:1260, 249])
    assert page.evaluate("plot.layout.shapes[0].x0") == 1199.5


def test_a_large_fleet_opens_on_an_overview_that_leads_to_each_drawn_series(visit, report):
    calm = checked(200, spikes=())
    parts = [checked(200, spikes=(100, 150), id="worst"), *(checked(200, spikes=(100,), id=n) for n in "ab")]
    parts += [replace(calm, series=replace(calm.series, id=f"host-{i}")) for i in range(9997)]
    page = visit(findings(*parts, kept=[*parts[:2], parts[3]], unchecked={"<b>new": "Too few rows."}))
    assert report.stat().st_size < 5_500_000
    expect(page.locator(".tiles b")).to_have_text(["10,000", "3", "9,997", "1"])
    expect(page.locator(".incident .series")).to_have_text(["worst", "worst", "a", "b (not plotted)"])
    expect(page.locator("#overview h3").first).to_contain_text("3 series in the 2 min from 2025-03-03 01:40")

    page.locator("[data-state=failed]").click()
    expect(page.locator(".row")).to_have_text([re.compile(r"<b>new.*not checked\s*Too few rows")])
    bar = page.locator("#timeline .point path").first.bounding_box()
    page.mouse.move(bar["x"] + bar["width"] / 2, bar["y"] + 20)
    expect(page.locator("#bar-words")).to_have_text("3 series in the 2 min from 2025-03-03 01:40")
    page.mouse.click(bar["x"] + bar["width"] / 2, bar["y"] + 20)
    expect(page.locator(".row .name")).to_have_text(["worst", "a", "b"])
    expect(page.locator(".incident:visible")).to_have_count(3)

    page.get_by_text("Show all times").click()
    page.get_by_placeholder("Find a series").fill("host-9996")
    expect(page.locator(".row")).to_have_text([re.compile(r"host-9996.*no incidents\s*not plotted")])
    page.get_by_placeholder("Find a series").fill("host-0")
    page.locator(".row").click()
    expect(page.locator("#heading")).to_have_text("host-0")
    expect(labels(page)).to_have_text(["cpu", "memory", "score"])
    page.get_by_text("All series").click()
    expect(page.locator("#timeline")).to_be_visible()


def test_the_observed_and_expected_values_are_drawn_on_the_datas_clock_and_not_the_readers(visit):
    one = checked(zone=ZoneInfo("America/New_York"))
    one.expected[:, 0] = np.arange(2000)
    page = visit(findings(one))
    expect(page.locator("#list .when")).to_contain_text("2025-03-03 15:00")
    x, y = traces(page, "observed")[0]
    assert x[y.index(99)] == "2025-03-03T15:00:00.000"
    assert traces(page, "expected")[0] == [x, list(range(2000))]
    assert page.evaluate("plot.layout.yaxis.range[1]") > 1999
