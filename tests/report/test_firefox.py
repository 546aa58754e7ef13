"""The core of the report in a second browser. Playwright cannot drive a stock Firefox, so Selenium does."""

import base64

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

from tests.report import pages


@pytest.fixture(scope="module")
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = pages.program("firefox-esr", "firefox")
    for argument in "--headless", "--width=1600", "--height=1000":
        options.add_argument(argument)
    options.set_preference("network.dns.disabled", True)  # or Firefox itself calls home
    options.set_preference("network.proxy.type", 0)
    options.set_preference("layout.css.prefers-color-scheme.content-override", 0)  # dark
    with webdriver.Firefox(options, webdriver.FirefoxService(pages.program("geckodriver"))) as driver:
        yield driver


def find(firefox, selector):
    return firefox.find_element(By.CSS_SELECTOR, selector)


def shows(firefox, selector, wanted):
    script = "return [...document.querySelectorAll(arguments[0])].map(one => one.textContent)"
    WebDriverWait(firefox, 60, 0.05).until(lambda _: firefox.execute_script(script, selector) == wanted)


def test_a_series_can_be_filtered_stepped_through_reloaded_and_printed(firefox, tmp_path):
    firefox.get(pages.written(pages.plant(), tmp_path) + "#incident-1")
    shows(firefox, "#plot .annotation-text", ["Cl", "score"])
    assert find(firefox, "#plot .main-svg").value_of_css_property("background-color") == "rgb(25, 30, 38)"
    find(firefox, "#filter").send_keys("pH")
    shows(firefox, "#count", ["2 of 4"])
    find(firefox, "#list .incident:not([hidden])").send_keys(Keys.DOWN)
    shows(firefox, "#details .number", ["#3"])
    find(firefox, "[aria-label='Zoom out']").click()
    WebDriverWait(firefox, 60, 0.05).until(lambda _: "from=" in firefox.current_url)
    firefox.refresh()
    shows(firefox, "#plot .annotation-text", ["pH", "score"])
    assert find(firefox, "#filter").get_property("value") == "pH"
    text = pages.printed_text(base64.b64decode(firefox.print_page()))
    assert "02:00 04:00 06:00 08:00" in text and "2 of 4" in text and "Filter: pH" in text


def test_a_fleets_timeline_leads_to_a_series(firefox, tmp_path):
    firefox.get(pages.written(pages.fleet(), tmp_path))
    shows(firefox, "#matching", ["worst first"])
    tallest = find(firefox, "#timeline .point:nth-child(2) path")
    webdriver.ActionChains(firefox, duration=0).move_to_element(tallest).click().perform()
    shows(firefox, ".row .name", ["host-1", "host-0", "host-2"])
    find(firefox, ".row").click()
    shows(firefox, "#plot .annotation-text", ["cpu", "score"])
    assert find(firefox, "#count").text == "4 of 6"
