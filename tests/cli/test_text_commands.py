import csv
import io
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import gricean as g
from gricean.cli import main
from gricean.show import reasoning
from gricean.text.backends.entailment import EntailmentModel
from gricean.text.grounded.listener import GroundedListener

pytestmark = pytest.mark.usefixtures("cache_folder")

MEANINGS = ["It went well.", "It went badly."]
OLD_RESULTS = "id,meaning,p_meaning,strategy"
ROWS = [
    {
        "id": "a",
        "context": "No sun.",
        "utterance": "Great trip.",
        "intended": MEANINGS[1],
        "strategy": "irony",
    },
    {
        "id": "b",
        "context": "All sun.",
        "utterance": "Great trip.",
        "intended": MEANINGS[0],
        "strategy": "literal",
    },
]
ROWS = [row | {"meanings": MEANINGS, "human": [0.25, 0.75], "stars": 2} for row in ROWS]


def save(rows, name="in.jsonl"):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


def records(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.fixture
def gricean(tmp_path, monkeypatch, capsys, tiny_entailment_model):
    """Runs a command in a folder that holds in.jsonl, and gives its exit code, output and messages."""
    monkeypatch.chdir(tmp_path)
    save(ROWS)

    def run(line, *arguments, model=tiny_entailment_model):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([*line.split(), *arguments, *(["--model", model] if model else [])])
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.mark.filterwarnings("ignore:No weights")
def test_a_file_gives_what_python_gives_in_order_with_its_own_columns(gricean, tiny_entailment_model):
    code, out, _ = gricean("interpret in.jsonl --format jsonl")
    assert code == 0
    readings = g.Interpreter(model=tiny_entailment_model, cache=False).stream(ROWS)
    for row, record, reading in zip(ROWS, records(out), readings, strict=True):
        assert (record["id"], record["stars"], record["input_strategy"]) == (row["id"], 2, row["strategy"])
        assert (record["meaning"], record["strategy"]) == (reading.meaning, reading.strategy)
        assert record["meanings"] == pytest.approx(dict(reading.meanings))
        assert record["strategies"] == pytest.approx(dict(reading.strategies))


def test_one_utterance_is_shown_with_its_meanings(gricean):
    code, out, _ = gricean("interpret --utterance Great. --speaker Mara --meaning Good. --meaning Bad.")
    assert code == 0
    assert all(text in out for text in ("Mara: “Great.”", "Good.", "Bad.", "strategy: "))


def test_a_spreadsheet_comes_through_standard_input(gricean, monkeypatch):
    content = "Reviews\r\nText;Price\r\nIt broke. Très bien!;4,50\r\n".encode("cp1252")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    code, out, _ = gricean("interpret - --column utterance=text --sentences --strategy-only -o out.csv")
    assert (code, out) == (0, "")
    rows = csv.DictReader(Path("out.csv").read_text(encoding="utf-8-sig").splitlines())
    assert [(row["id"], row["text"], row["Price"]) for row in rows] == [
        ("1.1", "It broke.", "4,50"),
        ("1.2", "Très bien!", "4,50"),
    ]


def test_strategies_alone_come_without_meanings_or_their_matrices(gricean):
    [record, _] = records(gricean("interpret in.jsonl --strategy-only --format jsonl --report page.html")[1])
    assert (record["meanings"], "meaning" in record) == (MEANINGS, False)
    page = Path("page.html").read_text()
    assert (f"irony {record['strategies']['irony']:.2f}" in page, "<table" in page) == (True, False)
    header = gricean("interpret in.jsonl --strategy-only --format csv")[1].splitlines()[0]
    assert header.endswith(",stars,strategy,p_literal,p_irony")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("interpret bad.jsonl -o out.csv", "bad.jsonl, line 3: meanings: "),
        ("evaluate in.jsonl bad.jsonl", "bad.jsonl, line 3: meanings: "),
        ("interpret absent.csv", "Cannot read absent.csv"),
        ("interpret in.jsonl -o ./in.jsonl", "is also an input"),
        ("evaluate in.jsonl --report in.jsonl", "is also an input"),
        ("interpret in.jsonl -o out.csv --report out.csv", "the same file"),
        ("interpret in.jsonl -o out.xlsx", "does not write .xlsx"),
        ("interpret in.jsonl -o absent/out.csv", "Cannot write"),
        ("interpret in.jsonl --utterance Hi", "not both"),
        ("interpret --context Rain", "Give a file, or an utterance"),
        ("interpret --utterance Hi --sentences --meaning a --meaning b", "cannot go with --sentences"),
        ("interpret in.jsonl --column review", "FIELD=NAME"),
        ("interpret in.jsonl --method groundd", "Did you mean 'grounded'"),
        ("interpret in.jsonl --depth 5000", "limit of 1,000"),
        ("evaluate in.jsonl ./in.jsonl", "named twice"),
        ("evaluate in.jsonl --method prior --method rsa", "cannot serve both"),
    ],
)
def test_bad_input_exits_with_2_before_any_model_loads(gricean, monkeypatch, line, message):
    monkeypatch.setattr(g.Interpreter, "listener", None)
    save([*ROWS, ROWS[0] | {"meanings": 7}], "bad.jsonl")
    code, out, errors = gricean(line)
    assert (code, out) == (2, "")
    assert message in errors
    assert sorted(path.name for path in Path().iterdir()) == ["bad.jsonl", "in.jsonl"]
    assert records(Path("in.jsonl").read_text()) == ROWS


def test_a_model_that_will_not_load_exits_with_1_and_spares_the_old_output(gricean):
    Path("empty").mkdir()
    Path("out.csv").write_text(OLD_RESULTS)
    code, _, errors = gricean("interpret in.jsonl -o out.csv --skip-bad-rows", model="empty")
    assert (code, Path("out.csv").read_text()) == (1, OLD_RESULTS)
    assert errors.startswith("Error: Cannot load the model")


@pytest.fixture
def fussy(monkeypatch):
    """Makes the listener refuse one utterance, as a language model does a story that is too long for it."""
    read = GroundedListener.read

    def refusing(self, scenarios):
        if any(scenario.utterance == "Refuse me." for scenario in scenarios):
            raise g.InputError("too long")
        return read(self, scenarios)

    monkeypatch.setattr(GroundedListener, "read", refusing)


@pytest.mark.usefixtures("fussy")
def test_bad_rows_are_listed_once_and_skipped(gricean):
    save([ROWS[0], {"utterance": ""}, ROWS[0] | {"utterance": "Refuse me."}, ROWS[1]])
    code, out, errors = gricean("interpret in.jsonl --format jsonl --skip-bad-rows")
    assert (code, [record["id"] for record in records(out)]) == (0, ["a", "b"])
    assert [errors.count(f"Skipped: in.jsonl, line {line}: ") for line in (1, 2, 3, 4)] == [0, 1, 1, 0]


@pytest.mark.usefixtures("fussy")
def test_a_row_that_the_model_refuses_is_named_but_a_bad_setting_is_not_blamed_on_one(gricean):
    save([ROWS[0], ROWS[0] | {"utterance": "Refuse me."}])
    code, _, errors = gricean("interpret in.jsonl")
    assert (code, "in.jsonl, line 2: " in errors) == (2, True)
    code, _, errors = gricean("interpret in.jsonl --method prior --strategy-only --skip-bad-rows")
    assert (code, "line" in errors) == (2, False)


def test_evaluate_agrees_with_interpret_in_every_format(gricean):
    readings = records(gricean("interpret in.jsonl --format jsonl")[1])
    expected = sum(reading["meanings"][reading["intended"]] for reading in readings) / 2
    command = "evaluate in.jsonl --method grounded --method prior --format"
    grounded, prior, people = json.loads(gricean(command, "json")[1])
    assert (grounded["p_correct"], grounded["n"]["pair_accuracy"]) == (pytest.approx(expected), 1)
    assert (prior["method"], people["method"], people["accuracy"]) == ("prior", "people", 0.5)
    first = next(csv.DictReader(gricean(command, "csv")[1].splitlines()))
    assert (first["measure"], float(first["value"])) == ("p_correct", pytest.approx(expected))
    assert f"{expected:.3f} [" in gricean(command, "table")[1]


def test_the_cache_is_filled_used_shown_and_cleared(gricean, cache_folder, monkeypatch):
    uncached = gricean("interpret in.jsonl --format csv --no-cache")[1]
    assert not cache_folder.exists()
    assert gricean("interpret in.jsonl --format csv")[1] == uncached
    monkeypatch.setattr(EntailmentModel, "score", lambda *_, **__: pytest.fail("It was scored again."))
    assert gricean("interpret in.jsonl --format csv")[1] == uncached
    place, size = gricean("cache", model=None)[1].splitlines()
    assert place.startswith(str(cache_folder))
    assert int(size.split()[0]) > 0
    assert "\n0 scores" in gricean("cache --clear", model=None)[1]


def test_a_report_says_when_it_shows_only_the_first_scenarios(gricean, monkeypatch):
    monkeypatch.setattr(reasoning, "MAX_READINGS", 1)
    save([row | {"utterance": "<b>Great</b> {{ 7 * 7 }}"} for row in ROWS])
    assert gricean("interpret in.jsonl --report page.html")[0] == 0
    page = Path("page.html").read_text()
    assert page.count("&lt;b&gt;Great&lt;/b&gt; {{ 7 * 7 }}") == 1
    assert "2 scenarios, read by grounded. The reasoning is shown for the first 1." in page


def test_help_and_version_load_nothing_heavy(gricean):
    assert gricean("--version", model=None)[1].startswith("gricean 0.")
    command = [sys.executable, "-X", "importtime", "-m", "gricean", "interpret", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "pandas", "jax", "jinja2", "matplotlib"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9), (None, 1)]
)
def test_a_stopped_run_goes_on_and_gives_the_same_output(
    gricean, tiny_entailment_model, monkeypatch, stop, status
):
    save([ROWS[0] | {"id": n, "utterance": f"Trip {n}."} for n in range(1200)])
    command = [sys.executable, "-m", "gricean", "interpret", "in.jsonl", "--format", "jsonl"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [*command, "--model", tiny_entailment_model],
        **pipes,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        for _ in range(100):
            run.stdout.readline()
        run.send_signal(stop) if stop else run.stdout.close()  # as `head` does
        assert b"Traceback" not in run.communicate()[1]
    assert run.returncode == status

    scored, score = [], EntailmentModel.score
    monkeypatch.setattr(
        EntailmentModel,
        "score",
        lambda self, pairs, **rest: scored.extend(pairs) or score(self, pairs, **rest),
    )
    resumed = records(gricean("interpret in.jsonl --format jsonl")[1])
    assert not any("Trip 99." in "".join(pair) for pair in scored)
    assert any("Trip 1199." in "".join(pair) for pair in scored)
    fresh = records(gricean("interpret in.jsonl --format jsonl --no-cache")[1])
    assert [one["meanings"] for one in resumed] == [pytest.approx(one["meanings"], abs=0.01) for one in fresh]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
@pytest.mark.parametrize("command", ["interpret", "evaluate"])
def test_the_report_in_a_browser(gricean, command):
    from playwright.sync_api import sync_playwright

    markup = "</p><script>document.title = 'ran'</script><img src=x.png>"
    readings = records(gricean("interpret in.jsonl --format jsonl")[1])
    right = ROWS[0] | {"id": markup, "intended": readings[0]["meaning"], "meaning_types": [markup, "other"]}
    wrong = ROWS[0] | {"intended": next(meaning for meaning in MEANINGS if meaning != readings[0]["meaning"])}
    save([right, wrong])
    assert gricean(f"{command} in.jsonl --report page.html")[0] == 0

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests, messages = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: messages.append(message.text))
        page.set_viewport_size({"width": 400, "height": 800})
        page.goto(address := Path("page.html").resolve().as_uri())
        assert (requests, messages, page.locator("script, article img").count()) == ([address], [], 0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 400

        first = page.locator("article").first
        assert markup in first.locator("h3").inner_text()
        strategies = readings[0]["strategies"]
        assert first.locator("thead th").all_inner_texts() == [
            "meaning",
            "prior",
            *strategies,
            "result",
            "people",
        ]
        for cells, expected in (("tbody .result", readings[0]["meanings"]), ("tfoot .result", strategies)):
            shown = [float(text) for text in first.locator(cells).all_inner_texts()]
            assert shown == pytest.approx(list(expected.values()), abs=0.0051)

        if command == "evaluate":
            track = page.locator(".people .track").first
            assert track.locator("span").first.bounding_box()["width"] == pytest.approx(
                track.bounding_box()["width"] / 2, abs=1
            )
            page.get_by_label("Show mistakes only").check()
            assert [card.is_visible() for card in page.locator("article").all()] == [False, True]


def test_too_many_meanings_for_a_language_model_are_found_before_it_loads(gricean, monkeypatch):
    monkeypatch.setattr(g.Interpreter, "listener", None)
    save([ROWS[0], {"utterance": "Hi.", "meanings": [*range(27)]}])
    code, _, errors = gricean("interpret in.jsonl --method rsa")
    assert (code, "line 2: A language model can choose among 26" in errors) == (2, True)


@pytest.mark.filterwarnings("ignore:No weights")
def test_python_evaluates_a_glob_and_names_a_method_that_it_cannot_score(gricean, tiny_entailment_model):
    save([row | {"intended": None} for row in ROWS])
    with pytest.warns(UserWarning, match="predicted by 'prior'"):
        evaluation = g.evaluate(Path().glob("*.jsonl"), ["grounded", "prior"], model=tiny_entailment_model)
    assert evaluation["grounded"].scenarios == 2
    with pytest.raises(g.InputError, match="named twice"):
        g.evaluate(["in.jsonl", Path("in.jsonl").absolute()])


@pytest.mark.usefixtures("fussy")
def test_a_run_that_skips_every_row_spares_the_old_output(gricean):
    save([ROWS[0] | {"utterance": "Refuse me."}])
    Path("out.jsonl").write_text(OLD_RESULTS)
    code, _, errors = gricean("interpret in.jsonl --skip-bad-rows -o out.jsonl")
    assert (code, "Every row was skipped" in errors, Path("out.jsonl").read_text()) == (2, True, OLD_RESULTS)


def test_an_ablation_is_not_claimed_for_a_method_that_it_does_not_change(gricean):
    both = "--without prior --without utterance-prior"
    _, out, errors = gricean(f"evaluate in.jsonl --method grounded --method entailment {both} --format jsonl")
    assert [record["without"] for record in records(out)] == [["prior"], [], []]
    assert "no utterance-prior to leave out of grounded, entailment" in errors


@pytest.mark.parametrize("command", ["evaluate --report", "evaluate -o", "interpret -o", "train -o"])
def test_a_users_file_is_never_taken_for_an_output(gricean, command):
    Path("mine.jsonl").write_text(content := Path("in.jsonl").read_text())
    code, _, errors = gricean(f"{command} mine.jsonl in.jsonl")
    assert (code, "is not replaced" in errors, Path("mine.jsonl").read_text()) == (2, True, content)


def test_a_model_is_never_taken_for_weights(gricean, tiny_entailment_model):
    shutil.copytree(tiny_entailment_model, "copy")
    content = Path("copy/model.safetensors").read_bytes()
    assert gricean("train in.jsonl -o copy/model.safetensors", model="copy")[0] == 2
    assert Path("copy/model.safetensors").read_bytes() == content


@pytest.mark.parametrize("command", ["interpret", "interpret --strategy-only", "evaluate"])
def test_an_earlier_output_is_replaced(gricean, command):
    save([row | {"strategy": "irony"} for row in ROWS])
    for name in 2 * ["out.txt", "out.json", "out.jsonl", "out.csv"]:
        assert gricean(f"{command} in.jsonl -o {name} --report out.html")[0] == 0


def test_control_characters_are_harmless_in_a_report_and_in_a_pipe(gricean):
    save([ROWS[0] | {"utterance": "a\u202eb\x1b[2Jc"}])
    out = gricean("interpret in.jsonl --format csv --report out.html")[1]
    assert all(r"a\u202eb\u001b[2Jc" in text for text in (out, Path("out.html").read_text()))


def test_weights_are_refused_by_a_method_that_would_ignore_them(gricean):
    code, _, errors = gricean("interpret in.jsonl --method entailment --weights none")
    assert (code, "weights applies to the methods grounded, prior only" in errors) == (2, True)
