"""Reports: one HTML page that needs no network or other file."""

import base64
import hashlib
import io
from collections.abc import Iterable, Mapping
from importlib.resources import files
from typing import TYPE_CHECKING, Any, TextIO

import jinja2

from gricean.show.formats import harmless
from gricean.show.tables import TextTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def write_report(
    file: TextIO,
    title: str,
    *,
    summary: str = "",
    tables: Iterable[TextTable] = (),
    figures: Mapping[str, "Figure"] | None = None,
    template: str = "page.html",
    script: str | None = None,
    **context: Any,
) -> None:
    """Write a page of tables, and of figures by caption. A `template` that extends page.html can add more.

    `script` names a file beside the templates. The page's security policy lets that run, and nothing else.
    """
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gricean.show"),
        autoescape=True,
        finalize=lambda value: harmless(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    images = [(caption, _embedded(figure)) for caption, figure in (figures or {}).items()]
    scripts = (
        files("gricean.show") / "templates" / name for name in ("element.js", script) if script and name
    )
    code = "".join(each.read_text("utf-8") for each in scripts)
    context |= {"script": code, "digest": base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}
    page = environment.get_template(template)
    file.writelines(page.generate(title=title, summary=summary, tables=tables, images=images, **context))


def _embedded(figure: "Figure") -> str:
    image = io.BytesIO()
    figure.savefig(image, format="svg", bbox_inches="tight", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
