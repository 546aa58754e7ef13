"""Two reports that many tests share, and ways to read a page."""

import io
import shutil
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from offbeat.engine.incidents.incident import Segment
from offbeat.engine.rows.rows import HOLIDAY, PLANNED
from offbeat.report.page import report
from tests.report.made_up import checked, findings

LONG = "plant.north.building_12.cooling_loop.{}.temperature_sensor.degrees_celsius"
CHANNELS = ["Cl", "Cl_2", "pH", "=bytes", LONG.format("inlet"), LONG.format("outlet"), "7"]


@cache
def plant():
    """Four incidents, of which the second also blames pH; a near miss; a holiday and a planned period."""
    one = checked(600, CHANNELS, spikes=(100, 200, 300, 400))
    one.incidents[1] = replace(one.incidents[1], channels=["Cl_2", "pH"], segments=[])
    segments = [
        Segment({"site": "<b>east"}, 0.7, 12, 340),
        Segment({"site": "west", "line": "2"}, 0.25, 3, 90),
    ]
    one.incidents[2] = replace(one.incidents[2], segments=segments)
    one.series.values[:, 3] = 5_000_000_112
    one.series.values[400, 3] = 5_000_000_201
    one.bands.values[1:, :, 3] += 5_000_000_062
    one.bands.occasions[20:60], one.bands.occasions[540:570] = HOLIDAY, PLANNED
    at, where = "2025-03-03T08:00:00", {"start_row": 480, "end_row": 480}
    miss = replace(one.incidents[0], severity=0.87, start=at, end=at, reason="Cl nearly rose", **where)
    found = findings(replace(one, near_misses=[miss]))
    return replace(found, summaries=[replace(found.summaries[0], by=("site", "line"))])


@cache
def fleet():
    """131 series. The first three have an incident at 01:40, and host-1 has three more."""
    spikes = {0: (100,), 1: (30, 100, 104, 170), 2: (100,)}
    return findings(*(checked(200, ["cpu"], spikes.get(i, ()), id=f"host-{i}") for i in range(131)))


def written(found, folder):
    path = folder / "report.html"
    path.write_text(report(found, "Test"), "utf-8")
    return path.as_uri()


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not on PATH")


@contextmanager
def opened(browser, url, **device):
    """Under the page's own security policy. It must log nothing."""
    page, messages = browser.new_page(offline=True, **device), []
    page.set_default_timeout(120_000)
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", lambda error: messages.append(error))
    page.goto(url)
    page.wait_for_selector("#plot .js-line, #rows .row", state="attached")
    yield page
    page.close()
    assert messages == []


def at(page, address):
    """Go there without loading the page again."""
    page.evaluate("address => { history.pushState(null, '', address); return followAddress(); }", address)
    return page


def labels(page):
    return page.locator("#plot .annotation-text")


def numbers(page):
    return page.locator("#list .incident:visible .number")


def traces(page, name):
    return page.evaluate("name => plot.data.filter(t => t.name === name).map(({x, y}) => [x, y])", name)


def x_range(page):
    return np.array(page.evaluate("plot.layout.xaxis.range"), "datetime64[ms]")


def spot(page, across, down, subplot=0):
    """At these shares of a plot's width and height."""
    area = page.locator("#plot .nsewdrag").nth(subplot)
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    return box["x"] + box["width"] * across, box["y"] + box["height"] * down


def click_in_plot(page, *place):
    x, y = spot(page, *place)
    page.mouse.move(x, y)
    expect(page.locator("#plot .hovertext").first).to_be_visible()
    page.mouse.click(x, y)


def printed_text(pdf):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(io.BytesIO(pdf)).pages).split())
