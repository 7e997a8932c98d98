"""Writing a file whole or not at all."""

import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TextIO

from gricean.core.errors import InputError
from gricean.files.source import Source


class OutputKind(NamedTuple):
    """A kind of file that gricean writes, and a pattern that its first or last `SIGNATURE_BYTES` hold."""

    name: str
    signature: bytes


SIGNATURE_BYTES = 1 << 20
STAMP = b"Annotated by gricean"
"""Ends a workbook or a Parquet file. A spreadsheet drops it on saving, so an edited file is not replaced."""
REPORT = OutputKind("a report", rb"\A<!doctype html>(?s:.{,5000}?) \xc2\xb7 gricean</title>")
WEIGHTS = OutputKind("listener weights", rb'"format":"gricean-listener/')
FITTED_MODEL = OutputKind("a saved fit", rb'\A\{"format": "gricean fitted model"')
_RESULTS = (
    rb'\A(\[\s*)?\{("id": .*?, "meanings": \{.*"strategies": |"method": .*"intervals": |"model": .*"mad": )',
    rb'\A(\[\s*)?\{.*"strategy": [^,]*, ("p_literal": |"strategies": \{"literal": )',
    rb"\A(\xef\xbb\xbf)?id,(?s:.{,100000}?)meaning,p_meaning,strategy",
    rb"\A(?s:.{,100000}?)strategy,p_literal,p_irony\b",
    rb"\A(method,depth,without|model,depth,mad),",
    rb"\A(Overall|Detection|.*mean absolute difference from people.*)\s*\n",
    rb"\xe2\x80\x9d\n  (\d\.\d\d |strategy: )",  # a quoted utterance above its reading
    STAMP,
)
RESULTS = OutputKind("results", b"|".join(_RESULTS))


@contextmanager
def replacing(
    path: Source, *, inputs: Iterable[Source] = (), kind: OutputKind | None = None, encoding: str = "utf-8"
) -> Iterator[TextIO]:
    """A text file that takes the place of `path` once the block ends without an error.

    Until then `path` is untouched, and it keeps its permissions afterwards. It may not be one of `inputs`.
    With a `kind`, only an empty file or one of that kind is replaced.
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
    if kind and target.exists() and not _is_of(kind, target):
        raise InputError(
            f"{path} does not hold {kind.name} from gricean, so it is not replaced. "
            "Name another file, or delete this one."
        )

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


def _is_of(kind: OutputKind, path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(SIGNATURE_BYTES)
        file.seek(max(path.stat().st_size - SIGNATURE_BYTES, len(start)))
        return not start.strip() or re.search(kind.signature, start + file.read()) is not None


def _is_same(target: Path, source: Source) -> bool:
    try:
        status = os.fstat(0) if str(source) == "-" else Path(source).expanduser().stat()
        return os.path.samestat(target.stat(), status)
    except OSError:
        return False
