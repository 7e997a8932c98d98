"""A reproduction of the paper's Table 1, as a table and as a report."""

from dataclasses import replace
from typing import Any, TextIO

import numpy as np
import pandas as pd

from gricean.show.tables import TextTable
from gricean.studies.results import Reproduction

TITLES = {"numbers": "Number words", "weather": "Ironic weather"}
SOURCES = {"numbers": "Kao, Wu, Bergen and Goodman (2014)", "weather": "Kao and Goodman (2015)"}
CAPTIONS = {
    "numbers": "“The {} cost … dollars”: the probability of each true price.",
    "weather": "Picture {}, “The weather is …”: the probability of each true state, among test participants.",
}


def reproduction_table(result: Reproduction) -> TextTable:
    """The table, without its notes."""
    rows = [_cells(record) for record in result.records()]
    columns = max(map(list, rows), key=len)
    title = f"{TITLES[result.study]}: mean absolute difference from people (lower is better)"
    return TextTable(title, columns, [[row.get(name, "–") for name in columns] for row in rows], labels=2)


def write_reproduction(result: Reproduction, file: TextIO) -> None:
    """A page with the table, and with people beside the pragmatic listeners in each context."""
    from matplotlib.figure import Figure

    from gricean.show.fits import side_by_side
    from gricean.show.report import write_report

    listeners = {row.model: row.predictions.mean(axis=0) for row in result.rows if row.depth == 1}
    series, meanings = {"people": result.people} | listeners, list(result.meanings)
    figures = {}
    for c, context in enumerate(result.contexts):
        panels = {
            f"“{utterance}”": pd.DataFrame({name: x[c, u] for name, x in series.items()}, meanings)
            for u, utterance in enumerate(result.utterances)
            if not np.isnan(result.people[c, u]).any()
        }
        if panels:
            figures[CAPTIONS[result.study].format(context)] = side_by_side(Figure(), list(panels.items()))
    summary = (
        "Table 1 of (RSA)² (Spinoso-Di Piano, Austin, Piantanida and Cheung 2025), computed afresh from "
        f"the data of {SOURCES[result.study]}."
    )
    table = replace(reproduction_table(result), note=" ".join(result.notes))
    write_report(file, TITLES[result.study], summary=summary, tables=[table], figures=figures)


def _cells(record: dict[str, Any]) -> dict[str, str]:
    cells = {"model": record["model"], "listener": f"L{record['depth']}", "ours": f"{record['mad']:.6f}"}
    cells["paper"] = "–" if record["paper_mad"] is None else f"{record['paper_mad']:.4f}"
    if "seeds" in record:
        cells[f"s.d. over {record['seeds']} seeds"] = f"{record['mad_sd']:.4f}"
    if "log_likelihood" in record:
        cells["held-out log-likelihood"] = f"{record['log_likelihood']:,.1f}"
        behind = f"{record['behind']:,.1f} ± {record['behind_error']:,.1f}"
        cells["behind the best"] = behind if record["behind"] else "–"
    return cells
