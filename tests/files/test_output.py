import os

import pytest

from gricean import InputError
from gricean.files import replacing


@pytest.fixture
def good(tmp_path):
    path = tmp_path / "good.csv"
    path.write_text("old")
    return path


def test_the_old_file_stands_until_the_new_one_is_whole(good):
    good.chmod(0o600)
    with replacing(good) as file:
        print("new é", end="", file=file, flush=True)
        assert good.read_text() == "old"
    assert good.read_text(encoding="utf-8") == "new é"
    assert good.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_a_failure_leaves_the_old_file_and_nothing_else(good, failure):
    def write_half():
        with replacing(good) as file:
            file.write("half")
            raise failure

    with pytest.raises(failure):
        write_half()
    assert [(path, path.read_text()) for path in good.parent.iterdir()] == [(good, "old")]


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_input_is_not_replaced_under_another_name(good, link):
    link(good, good.with_name("alias.csv"))
    with (
        pytest.raises(InputError, match="is also an input"),
        replacing(good.with_name("alias.csv"), inputs=[good]),
    ):
        pass
    assert good.read_text() == "old"


def test_a_link_stays_a_link(good):
    link = good.with_name("latest.csv")
    link.symlink_to(good)
    with replacing(link) as file:
        file.write("new")
    assert link.is_symlink()
    assert good.read_text() == "new"


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    with replacing(pipe) as file:
        file.write("new")
    assert os.read(reader, 10) == b"new"
    os.close(reader)
    assert pipe.is_fifo()


@pytest.mark.parametrize("name", [".", "absent/out.csv"])
def test_a_bad_path_is_bad_input(tmp_path, name):
    with pytest.raises(InputError, match="Cannot write"), replacing(tmp_path / name):
        pass


def test_a_descriptor_is_added_to_and_its_file_is_not_replaced(good):
    with good.open("a") as log, replacing(f"/dev/fd/{log.fileno()}") as file:
        file.write(" and new")
    assert good.read_text() == "old and new"
