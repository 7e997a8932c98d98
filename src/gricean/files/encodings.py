"""Bytes as lines of text, in the encoding that the user names or that chardet finds."""

import codecs
import io
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain

import chardet

from gricean.files.source import MAX_LINE, InputFile, RowError, Source, source_name

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
LATIN = ("cp1252", "cp1250", "cp1254", "mac-roman")
OTHER_SCRIPTS = ("cp1251", "cp1253", "gb18030", "cp932")
ADVICE = "Save it as UTF-8, or name its encoding with --encoding or g.InputFile."


def decoded(blocks: Iterator[bytes], source: Source) -> Iterator[str]:
    """The text of `blocks`, with every line ending turned into a line feed."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    line = 1
    try:
        for piece in _characters(blocks, source):
            text = newlines.decode(piece)
            line += text.count("\n")
            yield text
    except UnicodeDecodeError as error:
        line += error.object[: error.start].count(b"\n")
        problem = f"the byte 0x{error.object[error.start]:02X} is not text in {error.encoding}. {ADVICE}"
        raise RowError(source, line, problem) from error
    except UnicodeError as error:
        raise RowError(source, line, f"from about here on, this is not text. {ADVICE}") from error
    yield newlines.decode("", final=True)


def lines_of(pieces: Iterable[str], source: Source) -> Iterator[str]:
    """Whole lines, each with its line feed."""
    count, rest = 0, ""
    for piece in pieces:
        *whole, rest = (rest + piece).split("\n")
        if len(whole[0] if whole else rest) > MAX_LINE:
            problem = f"the line is longer than the limit of {MAX_LINE:,} characters."
            raise RowError(source, count + 1, problem)
        count += len(whole)
        yield from (line + "\n" for line in whole)
    if rest:
        yield rest + "\n"


def _characters(blocks: Iterator[bytes], source: Source) -> Iterator[str]:
    if encoding := InputFile.of(source).encoding:
        text = codecs.iterdecode(blocks, encoding)
        yield from chain([next(text, "").removeprefix("\ufeff")], text)
        return
    for block in blocks:
        if block.isascii() and b"\0" not in block:  # says nothing about the encoding yet
            yield block.decode()
            continue
        sample = block + next(blocks, b"")
        yield from codecs.iterdecode(chain([sample], blocks), _detected(sample, source))


def _detected(sample: bytes, source: Source) -> str:
    in_runs = re.search(rb"[\x80-\xff]{2}", sample)  # non-Latin scripts give runs of non-ASCII bytes
    allowed = UNICODE + LATIN + (OTHER_SCRIPTS if in_runs else ())
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=allowed, no_match_encoding=None
    )
    confidence = {codecs.lookup(g["encoding"]).name: g["confidence"] for g in guesses if g["encoding"]}
    if (best := next(iter(confidence), None)) is None:
        raise UnicodeError
    if best.startswith("utf"):
        return best
    in_utf_8 = re.sub("[\0-\x7f]", "", sample.decode(errors="replace"))
    if 2 * in_utf_8.count("\ufffd") <= len(in_utf_8):
        return "utf-8"  # with stray bytes, which are then refused at their line
    close = [name for name in confidence if 2 * confidence[name] > confidence[best]]
    if confidence[best] < 0.1 and "cp1252" in close:  # too little evidence, so take the commonest encoding
        best = "cp1252"
    text = sample.decode(best, "replace")
    if rivals := [name for name in close if sample.decode(name, "replace") != text]:
        doubt = f"{source_name(source)} is read as {best}, but might be {rivals[0]}."
        warnings.warn(f"{doubt} {ADVICE}", stacklevel=1)
    return best
