"""Downloads, from a server on the loopback interface, and copies in a folder."""

import hashlib
import os
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pandas as pd
import pytest

import gricean as g
from gricean import datasets

NAME = "yoon2020-politeness/literal_semantics"
UPSTREAM = b""""subid","age","trial","item","state","positivity","utterance","judgment"
"3XWORKERB",41,4,"recital",2,"it was ___","bad",0
"3XWORKERA",29,5," poem",3,"it wasn't ___","terrible",1
"3XWORKERB",41,6,"cake",0,"it was ___","good",0
"""
COPY = """subid,trial,item,state,positivity,utterance,judgment
1,4,recital,2,it was ___,bad,0
2,5, poem,3,it wasn't ___,terrible,1
1,6,cake,0,it was ___,good,0
"""


@pytest.fixture
def server(monkeypatch, cache_folder):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked.append(self.path)
            self.send_response(self.server.status)
            self.end_headers()
            self.wfile.write(self.server.body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.status, server.body = [], 200, UPSTREAM
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        study, file = datasets._FILES[NAME]
        monkeypatch.setitem(
            datasets._FILES, NAME, (study, replace(file, sha256=hashlib.sha256(UPSTREAM).hexdigest()))
        )
        monkeypatch.setattr(datasets, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("GRICEAN_DATA", raising=False)
        yield server
        server.shutdown()


def folder_with(text, tmp_path):
    (path := tmp_path / "data" / f"{NAME}.csv").parent.mkdir(parents=True)
    path.write_text(text)
    return tmp_path / "data"


def test_a_download_is_made_once_and_loads_like_a_cleaned_copy(server, tmp_path):
    first, second = datasets.load(NAME), datasets.load(NAME)
    commit = "ejyoon/polite_speaker/8813932d98090ed2892598c231e496eb06a7ee6b"
    assert server.asked == [f"/{commit}/02_analysis/01_data/literal_semantics.csv"]
    pd.testing.assert_frame_equal(first, second)
    pd.testing.assert_frame_equal(first, datasets.load(NAME, folder_with(COPY, tmp_path)))
    assert first["subid"].tolist() == [1, 2, 1]
    assert first["item"].tolist() == ["recital", "poem", "cake"]


def test_a_download_with_another_hash_is_not_kept(server, cache_folder):
    server.body = UPSTREAM.replace(b"bad", b"good")
    with pytest.raises(g.GriceanError, match="hash differs"):
        datasets.load(NAME)
    assert not [path for path in cache_folder.rglob("*") if path.is_file()]


def test_a_damaged_cache_is_downloaded_again(server, cache_folder):
    datasets.load(NAME)
    next(cache_folder.rglob("*.csv")).write_text(COPY.replace("bad", "good"))
    assert datasets.load(NAME)["utterance"][0] == "bad"


def test_a_failed_download_says_how_to_use_a_copy(server):
    server.status = 404
    with pytest.raises(g.GriceanError, match=r"Cannot download.*--data DIR"):
        datasets.load(NAME)


def test_the_variable_names_a_folder_and_nothing_is_downloaded(server, tmp_path, monkeypatch):
    monkeypatch.setenv("GRICEAN_DATA", str(folder_with(COPY, tmp_path)))
    assert len(datasets.load(NAME)) == 3
    with pytest.raises(g.InputError, match=r"Cannot read .*elsewhere"):
        datasets.load(NAME, tmp_path / "elsewhere")
    assert not server.asked


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (COPY.replace("judgment", "answer"), "lacks the columns 'judgment'"),
        (COPY.replace(",2,", ",two,"), "two"),
        (COPY.replace(",2,", ",,"), "empty cells"),
        ("", "Cannot read"),
    ],
)
def test_a_bad_copy_is_refused(text, message, tmp_path):
    with pytest.raises(g.InputError, match=message):
        datasets.load(NAME, folder_with(text, tmp_path))


def test_a_misspelt_name_gets_the_nearest():
    with pytest.raises(g.InputError, match="Did you mean 'kao2015-weather/priors'"):
        datasets.load("kao2015-weather/prior")


needs_data = pytest.mark.skipif(not os.environ.get("GRICEAN_DATA"), reason="GRICEAN_DATA is not set")
PUBLISHED_SIZES = {
    "isarcasm": 3468 + 1400 + 200,
    "hypo": 709,
    "circa": 34_268,
    "mustard": 690,
    "banking77": 13_083,
    "scenarios": 1458,
}


@needs_data
@pytest.mark.parametrize(("study", "size"), PUBLISHED_SIZES.items())
def test_labelled_text_has_its_published_number_of_rows(study, size):
    assert sum(len(datasets.load(name)) for name in datasets.NAMES if name.startswith(f"{study}/")) == size


@needs_data
@pytest.mark.parametrize("name", [n for n in datasets.NAMES if n.partition("/")[0] not in PUBLISHED_SIZES])
def test_every_data_set_loads_whole(name):
    (path,) = Path(os.environ["GRICEAN_DATA"]).glob(f"{name}.*")
    if path.suffix == ".json":
        expected = pd.read_json(path).drop(columns="othercolor")
    else:
        expected = pd.read_csv(path, skipinitialspace=True, keep_default_na=False)  # None is a quantifier
    pd.testing.assert_frame_equal(datasets.load(name), expected, check_like=True)
