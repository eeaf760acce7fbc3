"""A real Firefox. Playwright drives only a build of its own, so this goes through Selenium."""

import io
import os
import subprocess
from contextlib import contextmanager

import numpy as np
from PIL import Image
from selenium import webdriver

from tests.support.browser import corners
from tests.support.needs import ROOT, lacking, need_program, wait_for

# With no name look-ups it reaches only the addresses that the tests give it.
OFFLINE = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "browser.region.update.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
}


@contextmanager
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = need_program("firefox-esr", "firefox")
    program = subprocess.check_output([ROOT / "tests/testbeds/geckodriver.sh", "program"], text=True).strip()
    if not os.access(program, os.X_OK):
        lacking("geckodriver is not installed; run `tests/testbeds/geckodriver.sh install`")
    for argument in ("--headless", "--width=1440", "--height=990"):
        options.add_argument(argument)
    for name, value in OFFLINE.items():
        options.set_preference(name, value)
    # Given the driver's path, Selenium downloads nothing.
    with webdriver.Firefox(options, webdriver.FirefoxService(program)) as driver:
        yield Window(driver)


class Window:
    """Firefox's one window, with what the tests do in it."""

    def __init__(self, driver):
        self.driver = driver

    def open(self, address):
        self.driver.get("about:blank")
        self.driver.get(address)
        self.find("html[data-ready]")

    def find(self, selector):
        return wait_for(lambda: self.driver.find_elements("css selector", selector), selector, 60)[0]

    def text(self, selector):
        """The words of an element, or none if it is hidden or missing."""
        script = "const e = document.querySelector(arguments[0]); return e?.checkVisibility() ? e.innerText : ''"
        return " ".join(self.driver.execute_script(script, selector).split())

    def expect(self, selector, words):
        wait_for(lambda: words in self.text(selector), f"{words!r} in {selector}", 60)

    def squares(self, *colours):
        """For each colour, a point of the window in each of the wall's squares that have it."""
        self.driver.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
        wall = self.find("#wall")
        image = np.asarray(Image.open(io.BytesIO(wall.screenshot_as_png)).convert("RGB")).astype(np.int16)
        left, top = wall.location["x"], wall.location["y"]
        return [[(left + x + 3, top + y + 3) for x, y in corners(image, colour)] for colour in colours]

    def point(self, x, y, click=False):
        actions = webdriver.ActionChains(self.driver, duration=0)
        mouse = actions.w3c_actions.pointer_action.move_to_location(x, y)
        if click:
            mouse.click()
        actions.perform()

    def wheel(self, x, y, pixels):
        actions = webdriver.ActionChains(self.driver, duration=0)
        actions.w3c_actions.wheel_action.scroll(x, y, delta_y=pixels)
        actions.perform()
