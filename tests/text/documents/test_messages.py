"""What counts as a writer's own words."""

import html
import textwrap

import pytest

import gricean as g
from gricean.text.documents.markup import plain_text
from gricean.text.documents.messages import message_of

BODY = ["The kettle you sent leaks from the base, and it is the third one this year.", "Great work, as ever!"]
SAID = " ".join(BODY)
DISCLAIMER = (
    "This e-mail and any attachments are confidential. If you are not the intended recipient, please delete "
    "it and tell the sender. We accept no liability for viruses."
)
OUTLOOK = "From: Acme <help@example.com>\nSent: Monday, 3 May 2027 09:12\nTo: Ann\nSubject: Your order"


@pytest.mark.parametrize(
    "document",
    [
        f"Hi Sam,\n\n{SAID}\n\nBest regards,\nAnn Lee\nHead of Buying | Acme Ltd\n+44 20 7946 0000",
        f"{SAID}\r\n-- \r\nann\r\nwe make the world a better place, one widget at a time",
        f"{SAID}\nThanks, Ann",
        f"{SAID}\n\n- Ann",
        f"{SAID}\n\nAnn Lee (she/her)\nann@example.com\nOur people are what makes us great!",
        f"{SAID}\n\nSent from my iPhone",
        f"{SAID}\n\n{DISCLAIMER}",
        f"{SAID}\n\nRegards\nAnn\n\n{textwrap.fill(DISCLAIMER, 72)}",
        f"CAUTION: This email originated from outside the organisation.\n\n{SAID}",
        f"{OUTLOOK}\n\n{SAID}",
        textwrap.fill(SAID, 60),
        f"<html><head><style>p {{}}</style><title>Mail</title></head><body><p>{SAID}</p></body></html>",
        f"<table><tr><td>{BODY[0]}</td><td>{BODY[1]}</td></tr></table><script>alert('hi there')</script>",
        f'<div>{SAID}</div><div class="gmail_signature">ann, who makes everything wonderful</div>',
        f"{BODY[0]}<br />Great <b>work</b>, as&nbsp;ever&#33;",
        f"# {BODY[0]}\n\n[b]Great[/b] **work**, as [ever](https://example.com)!",
    ],
)
def test_signatures_disclaimers_and_markup_are_not_speech(document):
    assert message_of(document) == (BODY, [])


@pytest.mark.parametrize(
    "document",
    [
        f"{SAID}\n\nOn 3 May 2027, Acme <help@example.com> wrote:\n> It is on its way.\n> > Where is it?",
        f"On Mon, 3 May 2027, Acme wrote:\n> It is on its way.\n\n{SAID}",
        f"{SAID}\n\nAnn\n\n{OUTLOOK}\nIt is on its way.\n\nKind regards,\nSam",
        f"{SAID}\n\n-----Original Message-----\n{OUTLOOK}\n\nIt is on its way.",
        f"{BODY[0]}\n> It is on its way.\n{BODY[1]}",
        f"<div>{SAID}</div><div>On 3 May, Acme wrote:</div><blockquote><p>It is on its way.</p></blockquote>",
        f"[quote=Acme]It is on its way.[/quote]{SAID}",
    ],
)
def test_the_latest_quoted_message_is_kept_apart(document):
    assert message_of(document) == (BODY, ["It is on its way."])


@pytest.mark.parametrize(
    "lines",
    [
        ["Thanks for nothing."],
        ["Thanks"],
        ["It broke.", "Thanks, that really made my day."],
        ["It broke.", "Thanks!", "Now I have to buy another one."],
        ["It broke.", "Great Job"],
        ["It broke.", "Best purchase ever"],
        ["Nice kettle.", "Cons", "- leaks all over the counter", "- melts"],
        ["Please book this.", "From: Leeds", "To: York", "And do try not to lose my bag."],
        ["It came.", "This email is the third that I have sent, and my address was confidential."],
        ["It broke.", "Ann Lee", "Phone 555 010 0199", "I could not be happier about that."],
        ["The <div> tag is empty and 1 < 2 > 0 </sarcasm>"],
        [">:( just what I needed"],
    ],
)
def test_speech_that_looks_like_boilerplate_is_kept(lines):
    assert message_of("\n".join(lines)) == (lines, [])


def test_a_postscript_is_speech():
    assert message_of("It broke.\nBest,\nAnn\nPS: lovely box").sentences == ["It broke.", "PS: lovely box"]


@pytest.mark.parametrize(
    "text", ["", " \n", "?!", "12345", "👍", "<p>&nbsp;</p>", "https://example.com/a", "> Hi."]
)
def test_some_documents_have_no_words_of_their_own(text):
    assert message_of(text).sentences == []


def test_escaped_text_comes_back_as_it_was():
    text = "if a <b && c> d: print('&lt;')"
    assert plain_text(f"<p>{html.escape(text)}</p>") == text


def test_html_that_the_parser_would_cut_short_is_refused():
    with pytest.raises(g.InputError, match="nested too deeply"):
        message_of("<div>" * 400 + "Lovely.</div>")


def test_a_long_line_loses_no_word():
    text = "On and on it goes " * 2000
    assert " ".join(message_of(f"Dear Sam,\n{text}\nSent: today").sentences).startswith(text)
