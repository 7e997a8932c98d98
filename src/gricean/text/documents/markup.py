"""HTML, BBCode and Markdown as plain text, with quotations and signatures marked as they are in e-mail."""

import html
import re

from gricean.core.errors import InputError

_BLOCKS = "html|head|body|div|p|table|tr|td|ul|ol|li|blockquote|h[1-6]|pre|style|section|article|center"
_INLINE = "span|a|b|i|u|em|strong|font|small|mark|code|sup|script"
# A tag that is only mentioned, as in "the <div> is empty", is text: it takes a closing or an empty one.
_LAYOUT = re.compile(rf"</(?:{_BLOCKS})\s*>|<(?:br|hr)\b[^<>]*>|^\s*<(?:{_BLOCKS}|!doctype)\b[^<>]*>", re.I)
_EMPHASIS = re.compile(rf"</(?:{_INLINE})\s*>|<img\s[^<>]*>", re.I)
_BLOCK_TAG = re.compile(rf"<(?:{_BLOCKS})\b", re.I)
_ENTITY = re.compile(r"&#?\w{2,8};")

_QUOTE_TAG = re.compile(r"\[(/?)quote(?:[= ][^\[\]\n]*)?\]", re.I)
_BBCODE = re.compile(r"\[/?(?:b|i|u|url|color|size|font|center|list|\*)(?:=[^\[\]\n]*)?\]", re.I)
_MARKDOWN = re.compile(
    r"^#{1,6} +|\*\*|!\[[^\[\]\n]*\]\([^()\s]+\)|\[([^\[\]\n]+)\]\(https?://[^()\s]+\)", re.MULTILINE
)


def plain_text(text: str) -> str:
    r"""The text without its markup. A quoted line starts with ">", and a signature follows a line "--".

    >>> plain_text("<p>Fish &amp; <b>chips</b>.</p><blockquote>Any food?</blockquote>").split("\n")
    ['Fish & chips.', '', '> Any food?']
    """
    text = "\n".join(text.splitlines())
    if _LAYOUT.search(text) or _EMPHASIS.search(text):
        # Without blocks, the text is a typed one with a few tags in it, and its line breaks count.
        text = _rendered(text if _BLOCK_TAG.search(text) else re.sub(r"(?i)(?:<br ?/?>)?\n", "<br>", text))
    else:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    text = _MARKDOWN.sub(lambda mark: mark[1] or "", _BBCODE.sub("", _with_quotes_marked(text)))
    lines = (" ".join(line.split()) for line in text.split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def _rendered(source: str) -> str:
    """HTML as a browser shows it, except that a table's cells stand one below another."""
    from inscriptis import Inscriptis
    from lxml.html import HTMLParser, document_fromstring

    parser = HTMLParser(encoding="utf-8", remove_comments=True)
    page = document_fromstring(f"<div></div>{source}".encode(errors="replace"), parser)
    if parser.error_log.filter_from_fatals():
        raise InputError("utterance: its HTML is nested too deeply to be read.")
    for element in list(page.iter("*")):
        role = f"{element.get('class')} {element.get('id')}".lower()
        if element.tag == "blockquote":
            element.insert(0, parser.makeelement("span"))
            element[0].text, element.text = element.text, "[quote]"
            element.append(parser.makeelement("span"))
            element[-1].text = "[/quote]"
        elif element.tag == "div" and "signature" in role and element.text_content().strip():
            element.addprevious(parser.makeelement("div"))
            element.getprevious().text = "--"
        if element.tag in ("table", "tr", "td", "th", "li"):
            element.tag = "p" if element.tag == "table" else "div"
    return str(Inscriptis(page).get_text())


def _with_quotes_marked(text: str) -> str:
    first, *rest = _QUOTE_TAG.split(text)
    if "/" not in rest[::2]:
        return text
    parts, depth = [first], 0
    for closing, part in zip(rest[::2], rest[1::2], strict=True):
        depth = max(depth - 1, 0) if closing else depth + 1
        parts += [f"> {line}" for line in part.split("\n") if line.strip()] if depth else [part]
    return "\n".join(parts)
