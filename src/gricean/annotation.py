"""`annotate`: from a table of documents to the same table with a verdict for each."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import Any, Unpack

import pandas as pd

from gricean.core.signatures import spelled_out
from gricean.files import replacing
from gricean.files.output import REPORT
from gricean.show.findings import Findings
from gricean.show.formats import apart
from gricean.show.progress import tracked
from gricean.show.typed import data_frame, holds_only_text
from gricean.text.documents.annotator import Annotator
from gricean.text.documents.sources import DocumentSource
from gricean.text.interpreter import kept_interpreter
from gricean.text.settings import AnnotateKeywords, InputOptions, Settings, completed, described


@spelled_out(described(AnnotateKeywords))
def annotate(
    documents: pd.DataFrame | pd.Series | str | os.PathLike[str] | Iterable[Any],
    *,
    sentiment: bool = False,
    threshold: Mapping[str, float] | None = None,
    report: str | os.PathLike[str] | None = None,
    progress: bool = False,
    **keywords: Unpack[AnnotateKeywords],
) -> pd.DataFrame:
    """Find the sarcasm, exaggeration and hints in whole reviews, tickets, e-mails or turns of chats.

    The model stays loaded for the next call.

    Args:
        documents: A data frame, a series, a file, or a list of texts or dicts. The fields that are read are
            `utterance` (the text), `context`, `speaker` and `conversation`.
        sentiment: Also say what each writer really feels.
        threshold: For some strategies, the probability from which they are flagged, as {"irony": 0.33}.
        report: Also write a self-contained web page to this file.
        progress: Show progress on standard error.

    Returns:
        A row for each row, with your columns and index, and then `strategy`, its probabilities such as
        `p_irony`, and `evidence`. With `sentiment`, also `sentiment`, `p_positive` and `p_negative`.
    """
    given = completed(AnnotateKeywords, keywords, ["sentiment", "threshold", "report", "progress"])
    options, settings = completed(InputOptions, given, given), completed(Settings, given, given)
    if isinstance(documents, pd.Series):
        documents = documents.to_frame("utterance" if documents.name is None else str(documents.name))
        options["columns"] = {"utterance": str(documents.columns[0])}
    source = DocumentSource(documents, options)
    total = source.check()
    annotator = Annotator(kept_interpreter("grounded", settings), sentiment, threshold)
    annotated = annotator.annotate(source)
    with ExitStack() as stack:
        if report:
            page = stack.enter_context(replacing(report, inputs=filter(None, [source.file]), kind=REPORT))
            annotated = Findings(annotator, source).reported(annotated, page)
        results = [(e.row, note) for e, note in (tracked(annotated, total) if progress else annotated)]
    if not isinstance(documents, pd.DataFrame):
        documents = data_frame([row for row, _ in results], holds_only_text(source.file))
    notes = pd.DataFrame([note for _, note in results], columns=annotator.columns)
    added = {name: notes[name].astype(float) if name.startswith("p_") else notes[name] for name in notes}
    table = documents.set_axis(apart(list(documents.columns), added), axis=1)
    return table.assign(**{name: column.array for name, column in added.items()})
