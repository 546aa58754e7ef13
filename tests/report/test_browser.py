import shutil
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from offbeat.api import Result
from tests.report.made_up import checked, findings


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def report(tmp_path):
    return tmp_path / "report.html"


@pytest.fixture
def visit(browser, report):
    """Opens a report. Afterwards, the page must have made no request and logged no error."""
    # With the page's own policy off, a request would be seen here instead of blocked there.
    page = browser.new_page(
        viewport={"width": 1400, "height": 900}, timezone_id="Asia/Tokyo", offline=True, bypass_csp=True
    )
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))

    def open_report(found, address=""):
        Result(found).to_html(report)
        page.goto(report.as_uri() + address)
        page.wait_for_selector("#plot .js-line", state="attached")
        return page

    yield open_report
    page.close()
    assert {url.partition("#")[0] for url in requests} == {report.as_uri()}
    assert errors == []


def labels(page):
    return page.locator("#plot .annotation-text")


def x_range(page):
    return np.array(page.evaluate("plot.layout.xaxis.range"), "datetime64[ms]")


def test_it_draws_under_its_own_security_policy(browser, report):
    Result(findings(checked())).to_html(report)
    page, messages = browser.new_page(offline=True), []
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", lambda error: messages.append(error))
    page.goto(report.as_uri())
    expect(page.locator("#plot .js-line")).to_have_count(3)
    expect(labels(page)).to_have_text(["cpu", "memory", "score"])
    assert messages == []
    page.close()


def test_an_incident_leads_to_its_channels_with_its_span_shaded(visit):
    page = visit(findings(checked(spikes=(300, 1200))))
    page.get_by_text("memory rose to 99").click()
    expect(labels(page)).to_have_text(["memory", "score"])
    start, end = x_range(page)
    assert np.datetime64("2025-03-03T17:00") < start < np.datetime64("2025-03-03T20:00") < end
    spans = page.evaluate("plot.layout.shapes.map(shape => [shape.x0, shape.x1])")
    assert spans == [["2025-03-03T19:59:30.000", "2025-03-03T20:00:30.000"]] * 2
    expect(page.locator("#plot .shape-group path")).to_have_count(2)
    page.get_by_text("Whole series").click()
    expect(labels(page)).to_have_text(["cpu", "memory", "score"])


def test_dragging_zooms_in_and_a_double_click_zooms_out(visit):
    page = visit(findings(checked()))
    whole, box = x_range(page), page.locator("#plot .nsewdrag").first.bounding_box()
    middle = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + 0.1 * box["width"], middle)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.3 * box["width"], middle, steps=4)
    page.mouse.up()
    page.wait_for_function("plot.layout.yaxis.range[1] < 60")  # the spike is out of view
    np.testing.assert_allclose((x_range(page) - whole[0]) / np.ptp(whole), [0.1, 0.3], atol=0.01)
    page.wait_for_timeout(400)  # or the drag counts as a first click
    page.mouse.dblclick(box["x"] + 100, middle)
    page.wait_for_function("plot.layout.yaxis.range[1] > 99")
    assert (x_range(page) == whole).all()


def test_names_are_shown_as_text(visit):
    names = ["<script>", "</script><b>x</b>", '<a href="x">&amp;</a>', "$x$ %{y} <!--"]
    page = visit(findings(checked(channels=names, spikes=(100, 500), id="<i>id"), notes=["<img src=x>"]))
    expect(labels(page)).to_have_text([*names, "score"])
    expect(page.locator(".reason")).to_have_text([f"{name} rose to 99" for name in names[:2]])
    expect(page.locator(".series").first).to_have_text("<i>id")
    expect(page.locator("#notes li")).to_have_text("<img src=x>")


def test_a_million_rows_stay_small_and_keep_a_one_row_spike(visit, report):
    long = checked(rows=1_000_000, channels=tuple("abcd"), spikes=(400_000,))
    long.series.values[777_777, 1] = -5  # no incident points at this one
    page = visit(findings(long))
    assert report.stat().st_size < 10_000_000
    lines = page.evaluate("plot.data.filter(trace => trace.mode === 'lines').map(({x, y}) => [x, y])")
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
    expect(page.locator("#series option:checked")).to_have_text("host-299 (1)")


def test_any_channel_of_a_wide_table_can_be_added(visit):
    page = visit(findings(checked(channels=[f"c{i}" for i in range(250)], timed=False)), "#incident-1")
    page.select_option("#channels", "249")
    expect(labels(page)).to_have_text(["c0", "c249", "score"])
    assert page.evaluate("plot.layout.shapes[0].x0") == 1199.5


def test_times_are_on_the_datas_clock_and_not_the_readers(visit):
    page = visit(findings(checked(zone=ZoneInfo("America/New_York"))), "#incident-1")
    expect(page.locator(".when")).to_contain_text("2025-03-03 15:00")
    assert page.evaluate("plot.data[0].x[plot.data[0].y.indexOf(99)]") == "2025-03-03T15:00:00.000"


def test_what_was_not_checked_does_not_read_as_healthy(visit):
    page = visit(findings(checked(spikes=(), id="a"), unchecked={"b": "Too few rows."}))
    expect(page.locator(".verdict.partial")).to_contain_text("1 of 2 series could not be checked")
    expect(page.locator("#notes li")).to_have_text("Could not check b: Too few rows.")
