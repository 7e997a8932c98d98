"""The report of `annotate`, in Chromium."""

from types import SimpleNamespace

import pytest

from gricean.show.findings import Findings
from gricean.text.scenarios.sources import Entry

pytestmark = pytest.mark.slow

MARKUP = "</script><img src=x onerror=alert(1)> {{ 7 * 7 }}"
STRATEGIES = ("literal", "irony", "hyperbole")


def annotated(number):
    """One document in ten is ironic, and the later the likelier."""
    irony = 0.5 + number / 200_001 if number % 10 == 0 else 0.1
    text = f"Order {number} came late. What a\ntreat! It leaks too."
    note = {"strategy": STRATEGIES[irony > 0.5], "p_literal": 1 - irony, "p_irony": irony}
    note |= {
        "evidence": "What a treat!" * (irony > 0.5),
        "sentiment": "negative" if number % 20 else "positive",
    }
    row = {"Review": text, "Stars": number % 3, "Note": MARKUP if number == 100_000 else ""}
    return Entry(SimpleNamespace(utterance=text), row), note


def test_a_report_of_100_000_rows_can_be_read_filtered_and_searched(tmp_path, page):
    annotator = SimpleNamespace(strategies=STRATEGIES, thresholds={}, sentiment=True)
    findings = Findings(annotator, SimpleNamespace(file="reviews.xlsx", text_column="review"))
    with (tmp_path / "notes.html").open("w", encoding="utf-8") as file:
        assert sum(1 for _ in findings.reported(map(annotated, range(1, 100_001)), file)) == 100_000
    page.goto(address := (tmp_path / "notes.html").as_uri())

    def status():
        return page.get_by_role("status").inner_text()

    assert "10,000 (10%) flagged as sarcastic" in page.locator("main > p").first.inner_text()
    assert page.locator(".bars tr").first.inner_text().split() == ["irony", "10,000"]
    first = page.locator("article").first
    assert first.locator("p").inner_text() == "Order 100000 came late. What a treat! It leaks too."
    assert first.locator("mark").inner_text() == "What a treat!"
    assert first.locator("dt, dd").all_inner_texts() == ["Stars", "1", "Note", MARKUP]
    assert status() == "Showing 50 of 10,000."
    page.get_by_role("button", name="Show more").click()
    assert page.locator("article").count() == 100
    page.get_by_label("Sentiment").select_option("positive")
    page.get_by_label("Search").fill("STARS:0 leaks")
    assert status() == "Showing 50 of 1,666."
    page.get_by_label("Sentiment").select_option("any")
    page.get_by_label("Search").fill("order 54321")
    assert status() == "No document matches."
    page.get_by_label("Strategy").select_option("all documents")
    assert status() == "Showing 1 of 1."
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    assert ([request.url for request in page.requests()], page.console_messages()) == ([address], [])
