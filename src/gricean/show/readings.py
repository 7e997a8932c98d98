"""Readings as a terminal table, JSON or CSV, each with the other columns of its input row."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TextIO

from gricean.core.display import bar, printable
from gricean.show.formats import apart, spooled, write_csv, write_records
from gricean.text.reading import Reading
from gricean.text.scenarios.scenario import NUMBERED
from gricean.text.scenarios.sources import Entry

BAR_WIDTH = 12
STORY_SHOWN = 400

Read = tuple[Entry, Reading]


def write_readings(
    readings: Iterable[Read], format: str, file: TextIO, *, stories: bool = True, meanings: bool = True
) -> None:
    """Write readings as a "table", "json", "jsonl" or "csv", perhaps without their `meanings`.

    The table may omit the `stories` too.
    """
    if format == "table":
        _print(readings, file, stories, meanings)
    elif format == "csv":
        _write_flat(readings, file, meanings)
    else:
        write_records((_record(entry, reading, meanings) for entry, reading in readings), format, file)


def _record(entry: Entry, reading: Reading, meanings: bool) -> dict[str, Any]:
    whole, names = reading.to_dict(), ["id", *["meaning", "meanings"] * meanings, "strategy", "strategies"]
    results, inputs = {name: whole[name] for name in names}, _inputs(entry, reading)
    return results | dict(zip(apart(inputs, results), inputs.values(), strict=True))


def _write_flat(readings: Iterable[Read], file: TextIO, meanings: bool) -> None:
    """The columns are the id, the user's own, the answers, and every probability."""
    names: list[dict[str, None]] = [{}, {}, {}, {}]

    def parts() -> Iterator[list[Any]]:
        for entry, reading in readings:
            likeliest = {"meaning": reading.meaning, "p_meaning": reading.meanings[reading.meaning]}
            groups: list[dict[str, Any]] = [
                _inputs(entry, reading),
                (likeliest if meanings else {}) | {"strategy": reading.strategy},
                {f"p_{name}": probability for name, probability in (reading.strategies or {}).items()},
                {},
            ]
            for place, (meaning, probability) in enumerate(reading.meanings.items() if meanings else (), 1):
                groups[3] |= {f"meaning_{place}": meaning, f"p_meaning_{place}": probability}
            for known, group in zip(names, groups, strict=True):
                known.update(dict.fromkeys(group))
            yield [entry.scenario.id, groups]

    def rows() -> Iterator[list[Any]]:
        for identifier, groups in kept:
            cells = (group.get(name) for known, group in zip(names, groups, strict=True) for name in known)
            yield [identifier, *cells]

    with spooled(parts()) as kept:
        results = [name for known in names[1:] for name in known]
        write_csv(["id", *apart(names[0], ["id", *results]), *results], rows, file)


def _inputs(entry: Entry, reading: Reading) -> dict[str, Any]:
    """The user's columns, less those that the results repeat."""
    scenario = entry.scenario
    candidates = set(scenario.meanings) if set(scenario.meanings) == set(reading.meanings) else set()

    def repeated(name: str, value: Any) -> bool:
        if name == "id":
            return "id" not in entry.remapped
        is_meaning = name == "meanings" or ((column := NUMBERED.fullmatch(name)) and column[1] == "meaning")
        return bool(is_meaning and name not in entry.remapped and (candidates or value in ("", None, [])))

    return {name: value for name, value in entry.row.items() if not repeated(name, value)}


def _print(readings: Iterable[Read], file: TextIO, stories: bool, meanings: bool) -> None:
    from rich.console import Console
    from rich.text import Text

    screen = Console(file=file) if file.isatty() else None
    for index, (_, reading) in enumerate(readings):
        lines = [("", "")] * (index > 0) + list(_lines(reading, stories, meanings))
        if screen:
            screen.print(Text("\n").join(Text(line, style) for line, style in lines))
        else:
            print(*(line for line, _ in lines), sep="\n", file=file, flush=True)


def _lines(reading: Reading, stories: bool, meanings: bool) -> Iterator[tuple[str, str]]:
    """Each line of a reading, with its style."""
    scenario, context = reading.scenario, reading.scenario.context
    story = context if len(context) <= STORY_SHOWN else "…" + context[-STORY_SHOWN:]
    label = f"[{_line(scenario.id)}] " if scenario.id else ""
    speaker = f"{_line(scenario.speaker)}: " if "speaker" in scenario.model_fields_set else ""
    if story and stories:
        yield label + _line(story), "dim"
        label = ""
    yield f"{label}{speaker}“{_line(scenario.utterance)}”", "bold"
    for place, (meaning, probability) in enumerate(_ranked(reading.meanings) if meanings else ()):
        style = "" if place else "green"
        yield f"  {probability:.2f} {bar(probability, BAR_WIDTH):{BAR_WIDTH}} {_line(meaning)}", style
    if reading.strategies:
        heard = (f"{_line(name)} {p:.2f}" for name, p in _ranked(reading.strategies) if p >= 0.005)
        yield f"  strategy: {', '.join(heard)}", "cyan"


def _ranked(probabilities: Mapping[Any, float]) -> list[tuple[str, float]]:
    return sorted(probabilities.items(), key=lambda item: -item[1])


def _line(text: str) -> str:
    return printable(" ".join(text.split()))
