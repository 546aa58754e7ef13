"""Photograph the demo's report, for the README. It needs Chromium on PATH.

python benchmarks/report_figure.py docs/report.png
"""

import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

WIDTH, HEIGHT, SCALE = 1200, 720, 1.5

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    report = Path(folder, "demo.html")
    subprocess.run([sys.executable, "-m", "offbeat", "demo", "--report", report], check=True)
    browser = playwright.chromium.launch(
        executable_path=shutil.which("chromium"), args=["--disable-lcd-text"]
    )
    page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT}, device_scale_factor=SCALE)
    page.goto(report.as_uri())
    # A long incident shows best how the observed and the expected part ways.
    page.locator(".incident", has_text="level shift").first.click()
    page.wait_for_selector("#plot .textpoint", state="attached")
    page.mouse.move(0, 0)
    card = page.locator("#view").bounding_box()
    clip = {"x": 0, "y": 0, "width": WIDTH, "height": card["y"] + card["height"] + 16}
    picture = Image.open(io.BytesIO(page.screenshot(clip=clip, full_page=True))).convert("RGB")
    browser.close()

picture.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(sys.argv[1], optimize=True)
print(f"{sys.argv[1]}: {Path(sys.argv[1]).stat().st_size:,} bytes")
