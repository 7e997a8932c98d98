import runpy
from pathlib import Path

import gricean as g

DOCS = Path(__file__).parents[2] / "docs"


def test_the_page_shows_every_model_as_it_is_written_now():
    script = runpy.run_path(str(DOCS / "make_model_pages.py"))
    assert sorted(script["EXAMPLES"]) == g.models.__all__
    assert (DOCS / "published-models.md").read_text(encoding="utf-8") == script["page"]()
