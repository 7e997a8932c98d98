"""The service's page, in Chromium."""

import pytest

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_reading_is_shown_as_bars(start, interpreter, page):
    page.goto(address := start("s3cret"))
    page.get_by_label("Remark").fill("Great trip.")
    page.get_by_label("Story").fill("No sun.")
    page.get_by_label("Meanings").fill(f"It went well.\n\n{MARKUP}\n")
    page.get_by_role("button", name="Interpret").click()
    page.get_by_label("Key").fill("s3cret")
    page.get_by_role("button", name="Interpret").click()
    page.get_by_text("What the story alone suggests").wait_for()

    reading = interpreter.interpret("Great trip.", context="No sun.", meanings=["It went well.", MARKUP])
    for table, expected in enumerate([reading.meanings, reading.strategies, reading.prior]):
        shown = {}
        for row in page.locator("table").nth(table).locator("tr").all():
            width, track = (row.locator(name).bounding_box()["width"] for name in (".track span", ".track"))
            shown[row.locator("th").inner_text()] = float(row.locator("td").last.inner_text())
            assert width / (track - 8) == pytest.approx(expected[row.locator("th").inner_text()], abs=0.02)
        assert shown == pytest.approx(dict(expected), abs=0.0051)
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    assert {request.url for request in page.requests()} == {f"{address}/", f"{address}/interpret"}


def test_an_error_is_shown_with_its_cause(start, page):
    page.goto(start())
    page.get_by_role("button", name="Try an example").click()
    page.get_by_text("What was meant", exact=True).wait_for()
    page.get_by_label("Meanings").fill("Only one.")
    page.get_by_role("button", name="Interpret").click()
    page.get_by_text("give from 2 to 100 candidates").wait_for()
    assert page.locator("table").count() == 0
