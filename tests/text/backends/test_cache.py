import math
import random
import resource
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from gricean.text.backends import cache as cache_module
from gricean.text.backends.cache import Cache
from gricean.text.backends.score_file import ScoreFile

pytestmark = pytest.mark.usefixtures("cache_folder")

NUMBERS = list(range(300))
ROOTS = [[math.sqrt(number)] for number in NUMBERS]
SCRIPT = """
import math, os, signal, sys
from gricean.text.backends import cache
cache.SAVE_SECONDS = -1
def roots(missing):
    for count, number in enumerate(missing):
        if count == int(sys.argv[1]):
            os.kill(os.getpid(), signal.SIGKILL)
        yield number, [math.sqrt(number)]
assert cache.Cache(True).fetch("roots", range(300), roots) == [[math.sqrt(n)] for n in range(300)]
"""


def fetch(cache, numbers=NUMBERS, scope="roots"):
    """The answers, and the requests that had to be computed."""
    computed = []

    def roots(missing):
        computed.extend(missing)
        return [(number, (math.sqrt(number),)) for number in reversed(missing)]

    return cache.fetch(scope, numbers, roots), computed


@pytest.mark.parametrize("persistent", [False, True])
def test_each_distinct_request_is_computed_once(persistent):
    cache = Cache(persistent)
    assert fetch(cache, [4, 9, 4]) == ([[2], [3], [2]], [4, 9])
    assert fetch(cache, [9, 1]) == ([[3], [1]], [1])
    assert fetch(cache, [9], scope="another model")[1] == [9]
    assert fetch(cache, []) == ([], [])


def test_a_later_run_gets_the_same_numbers_without_computing():
    fetch(Cache(True))
    assert fetch(Cache(True)) == (ROOTS, [])
    assert fetch(Cache(False)) == (ROOTS, NUMBERS)


def test_without_persistence_nothing_is_written_and_memory_is_bounded(cache_folder, monkeypatch):
    monkeypatch.setattr(cache_module, "MEMORY_BYTES", 10_000)
    cache = Cache(False)
    assert fetch(cache)[0] == ROOTS
    assert len(fetch(cache)[1]) in range(200, 300)
    assert not cache_folder.exists()


def test_the_file_is_private_and_holds_no_request():
    Cache(True).fetch("model", ["a secret remark"], lambda missing: [(missing[0], 0.5)])
    path = ScoreFile().path
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert b"secret" not in path.read_bytes()


def test_an_interrupted_run_keeps_what_it_had():
    def interrupted(missing):
        yield from zip(missing[:100], ROOTS, strict=False)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Cache(True).fetch("roots", NUMBERS, interrupted)
    assert fetch(Cache(True)) == (ROOTS, NUMBERS[100:])


def test_a_killed_run_keeps_what_it_had_saved():
    assert subprocess.run([sys.executable, "-c", SCRIPT, "100"]).returncode == -signal.SIGKILL
    assert fetch(Cache(True)) == (ROOTS, NUMBERS[100:])


def test_runs_share_the_cache_at_once():
    runs = [subprocess.Popen([sys.executable, "-W", "error", "-c", SCRIPT, "-1"]) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert fetch(Cache(True)) == (ROOTS, [])


def test_a_full_disk_costs_only_the_scores_that_did_not_fit():
    fetch(Cache(True), NUMBERS[:10])
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.warns(UserWarning, match="cannot be used"):  # noqa: PT031
        resource.setrlimit(resource.RLIMIT_FSIZE, (ScoreFile().size(), before[1]))
        try:
            answers, _ = fetch(Cache(True))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert answers == ROOTS
    assert fetch(Cache(True)) == (ROOTS, NUMBERS[10:])


def test_a_folder_that_cannot_be_made_costs_only_time(cache_folder):
    cache_folder.write_text("a file is in the way")
    with pytest.warns(UserWarning, match="cannot be used"):
        assert fetch(Cache(True))[0] == ROOTS


@pytest.mark.filterwarnings("ignore:The cache")
@pytest.mark.parametrize("seed", range(30))
def test_a_damaged_file_never_changes_an_answer(seed):
    fetch(Cache(True))
    path, chance = ScoreFile().path, random.Random(seed)
    content = bytearray(path.read_bytes())
    for _ in range(chance.choice([1, 10, 1000])):
        content[chance.randrange(chance.choice([100, len(content)]))] = chance.randrange(256)
    path.write_bytes(content[: chance.choice([len(content), len(content), 5000])])
    assert fetch(Cache(True))[0] == ROOTS
    assert fetch(Cache(True))[0] == ROOTS


def test_an_answer_under_the_wrong_key_is_recomputed_and_mended():
    fetch(Cache(True), [4, 9])
    with closing(sqlite3.connect(ScoreFile().path)) as database, database:
        database.execute("UPDATE scores SET answer = (SELECT answer FROM scores WHERE rowid = 1)")
    answers, computed = fetch(Cache(True), [4, 9])
    assert (answers, len(computed)) == ([[2], [3]], 1)
    assert fetch(Cache(True), [4, 9])[1] == []


def test_a_file_that_is_no_database_starts_afresh():
    fetch(Cache(True))
    ScoreFile().path.write_text("rubbish " * 1000)
    with pytest.warns(UserWarning, match="was damaged"):
        assert fetch(Cache(True)) == (ROOTS, NUMBERS)
    assert fetch(Cache(True))[1] == []


def test_the_oldest_scores_make_room():
    file = ScoreFile(max_bytes=100_000)
    for batch in range(100):
        file.put({bytes([batch, n]): b"0" * 100 for n in range(50)})
    assert file.size() < 120_000
    assert list(file.get([bytes([0, 0]), bytes([99, 0])])) == [bytes([99, 0])]
