"""Writing a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from gricean.core.errors import InputError
from gricean.files.source import Source


@contextmanager
def replacing(path: Source, *, inputs: Iterable[Source] = (), encoding: str = "utf-8") -> Iterator[TextIO]:
    """A text file that takes the place of `path` once the block ends without an error.

    Until then `path` is untouched, and it keeps its permissions afterwards. It may not be one of `inputs`.
    """
    target = Path(path).expanduser()
    if target.is_file() and any(_is_same(target, source) for source in inputs):
        raise InputError(f"{path} is also an input. Write the output to another file.")
    is_descriptor = target.absolute().parent in (Path("/dev"), Path("/dev/fd"))  # such as /dev/stdout
    if is_descriptor or (target.exists() and not target.is_file()):  # a device or pipe cannot be replaced
        with _create(target, "a", encoding, path) as file:
            yield file
        return
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only.")

    target = target.resolve()  # write through a link
    draft = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.part")
    file = _create(draft, "x", encoding, path)
    try:
        with file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _create(path: Path, mode: str, encoding: str, name: Source) -> TextIO:
    try:
        return path.open(mode, encoding=encoding, errors="backslashreplace", newline="")  # type: ignore[return-value]
    except OSError as error:
        raise InputError(f"Cannot write {name}: {error.strerror}.") from error


def _is_same(target: Path, source: Source) -> bool:
    try:
        return os.path.samestat(
            target.stat(), os.fstat(0) if str(source) == "-" else Path(source).expanduser().stat()
        )
    except OSError:
        return False
