"""A document's passages and sentences as remarks. Each has a short story, so work grows with length alone."""

from gricean.text.documents.document import message_in
from gricean.text.scenarios.scenario import Scenario
from gricean.text.scenarios.sentences import runs

AROUND, QUOTED, STORY = 150, 300, 300
"""Characters: of the text around a sentence, of a quotation's start, and of the story for later parts."""


class Parts:
    """A document's own sentences, and the numbers of those in each passage of up to `size` characters."""

    def __init__(self, document: Scenario, size: int) -> None:
        self.document, (self.sentences, quoted) = document, message_in(document)
        self.passages = runs(self.sentences, size)
        self.texts = [" ".join(self.sentences[each.start : each.stop]) for each in self.passages]
        earlier = " ".join(quoted[: runs(quoted, QUOTED)[0].stop]) if quoted else ""
        self._story = f'{document.context} Earlier message: "{earlier}"' if earlier else document.context

    def each_passage(self, meanings: tuple[str, ...] = ()) -> list[Scenario]:
        """The passages, each in the document's story."""
        return [self._remark(text, number, meanings=meanings) for number, text in enumerate(self.texts)]

    def sentence(self, number: int) -> Scenario:
        """A sentence after the text before it. Near the start, the text after it fills the room."""
        before = ending(" ".join(self.sentences[max(number - AROUND, 0) : number]), AROUND)
        room, following = AROUND - len(before), " ".join(self.sentences[number + 1 : number + AROUND])
        after = "" if room < AROUND // 3 else ending(following[::-1], room)[::-1]
        return self._remark(self.sentences[number], number, before, after)

    def _remark(
        self, text: str, number: int, before: str = "", after: str = "", meanings: tuple[str, ...] = ()
    ) -> Scenario:
        story, sequel = self._story, self.document.after
        if number:
            story, sequel = ending(story, STORY), sequel[:STORY]
        return Scenario.model_construct(
            utterance=text,
            context=f"{story} {before}".strip(),
            after=f"{after} {sequel}".strip(),
            speaker=self.document.speaker,
            meanings=meanings,
        )


def ending(text: str, size: int) -> str:
    """The last `size` characters or fewer, from the start of a word.

    >>> ending("It broke in a day.", 10)
    'in a day.'
    """
    return text if len(text) <= size else text[-size - 1 :].split(" ", 1)[-1]
