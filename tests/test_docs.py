"""The manual stays true: its Python prints what the page shows, and its links lead somewhere.

A `python` block is run, and one that prints is followed by an `output` block. A `py` block is not run.
"""

import math
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "training" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
GENERATED = {"published-models.md"}  # held to its source by tests/models/test_page.py
NEURAL = {
    "README.md",
    "documents.md",
    "text.md",
    "default-listener.md",
    "evaluation.md",
    "language-models.md",
}
TOLERANCE, NEURAL_TOLERANCE = 0.002, 0.15

EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\n```output\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE)
NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"
BARS = "\u2580-\u259f"
TOKEN = re.compile(rf"\.\.\.|{NUMBER}|\w+|[^\s{BARS}]")


def examples_of(page):
    """Each block of code, with the output that is shown after it or ""."""
    return EXAMPLE.findall(page.read_text("utf-8"))


def agree(shown, printed, tolerance):
    """Words and whole numbers must be equal, and other numbers close."""
    if not all(re.fullmatch(NUMBER, token) for token in (shown, printed)) or (shown + printed).isdigit():
        return shown == printed
    return math.isclose(float(shown), float(printed), rel_tol=1e-4, abs_tol=tolerance)


def mismatch(shown, printed, tolerance=TOLERANCE):
    """Where the printed text departs from the shown, or None. `...` in the shown stands for any text."""
    expected, found = TOKEN.findall(shown), TOKEN.findall(printed)
    ends = {0}  # how much of the printed text the tokens so far can account for
    for place, token in enumerate(expected):
        if token == "...":
            ends = set(range(min(ends), len(found) + 1))
        else:
            ends = {end + 1 for end in ends if end < len(found) and agree(token, found[end], tolerance)}
        if not ends:
            return f"Not printed: the end of {' '.join(expected[max(place - 8, 0) : place + 1])!r}"
    return None if len(found) in ends else f"Not shown: {' '.join(found[max(ends) :])!r}"


def anchors_of(page):
    """The anchors that GitHub gives to a page's headings."""
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links():
    """Each link within the repository: its page, the file that it leads to, and its anchor or ""."""
    return [
        (page, page.parent / path if path else page, anchor)
        for page in PAGES
        for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8"))
    ]


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(examples_of, PAGES)), ids=lambda page: page.name)
def test_the_examples_print_what_is_shown(page, tmp_path, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "Agg")
    monkeypatch.setenv("PYTHONUTF8", "1")
    code, shown = map("\n".join, zip(*examples_of(page), strict=True))
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "page.py").write_text(code, "utf-8")
    done = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    if page.name not in GENERATED:
        tolerance = NEURAL_TOLERANCE if page.name in NEURAL else TOLERANCE
        assert mismatch(shown, done.stdout, tolerance) is None, done.stdout


@pytest.mark.parametrize("page", [x for x in PAGES if x.name not in GENERATED], ids=lambda page: page.name)
def test_an_example_shows_output_if_and_only_if_it_prints(page):
    examples = examples_of(page)
    assert [code for code, shown in examples if ("print(" in code) != bool(shown.strip(". \n"))] == []
    assert page.read_text("utf-8").count("```output") == sum(bool(shown) for _, shown in examples)


@pytest.mark.parametrize(
    ("shown", "matches"),
    [
        ("square 0.600 ██████ circle 0.400 ████ of 500", True),
        ("square   0.601\ncircle   0.4 of 500", True),
        ("square ... of 500", True),
        ("square 0.600 ...", True),
        ("square 0.610 circle 0.400 of 500", False),
        ("square -0.600 circle 0.400 of 500", False),
        ("square 0.600 circle 0.400 of 501", False),
        ("square 0.600 oval 0.400 of 500", False),
        ("circle 0.400 ... square 0.600 ...", False),
        ("square 0.600 circle 0.400", False),
        ("square 0.600 circle 0.400 of 500 more", False),
    ],
)
def test_the_comparison_notices_a_wrong_number_or_word(shown, matches):
    assert (mismatch(shown, "square  0.600  ███▌\ncircle  0.400  ██▍\nof 500\n") is None) == matches


def test_a_neural_model_has_more_room_but_not_any():
    assert mismatch("irony 0.90", "irony 0.80", NEURAL_TOLERANCE) is None
    assert mismatch("irony 0.90", "irony 0.70", NEURAL_TOLERANCE)


def test_links_lead_somewhere():
    assert links()
    assert [(page.name, str(target)) for page, target, _ in links() if not target.exists()] == []


def test_anchors_name_headings():
    anchored = [link for link in links() if link[2]]
    assert anchored
    assert [
        (page.name, anchor) for page, target, anchor in anchored if anchor not in anchors_of(target)
    ] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"docs/{page.name}" not in readme] == []


def test_the_reference_has_every_public_name():
    import gricean

    reference = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert [name for name in gricean.__all__ if not re.search(rf"g\.{name}\b", reference)] == []
