"""The built-in rhetorical strategies. A new one is a row here, and training; a weights file names its own."""

from typing import NamedTuple


class Strategy(NamedTuple):
    """How a strategy is put into words.

    Args:
        abstract_meaning: What any remark means under it.
        manner: What a speaker who uses it does.
        instruction: How a language model is asked for a paraphrase.
        examples: For that prompt, each a story, a speaker, an utterance and its meaning.
        openings: For each attempt, how the paraphrase goes on after the speaker's name, or "" to leave it
            free. Left to itself, a small model rewords sarcasm as praise.
    """

    abstract_meaning: str
    manner: str
    instruction: str = ""
    examples: tuple[tuple[str, str, str, str], ...] = ()
    openings: tuple[str, ...] = ("", "means that")


BUILT_IN = {
    "literal": Strategy("what was said", "is speaking literally"),
    "irony": Strategy(
        "the opposite of what was said",
        "is being sarcastic",
        "This is sarcastic. Say what is really meant.",
        (
            ("Ravi drops the tray.", "Ann", "Very graceful.", "Ann thinks Ravi is clumsy."),
            ("", "Someone", "Love how the zip broke on day one.", "The speaker hates that the zip broke."),
            ("", "Someone", "the council is doing a cracking job", "The council is doing a bad job."),
            ("Kim wins the final.", "Eve", "You're useless at this.", "Kim is very good at this."),
            ("", "Someone", "Can't wait for my root canal!", "The speaker is dreading the root canal."),
            ("", "Someone", "Because shouting always helps", "Shouting does not help."),
            ("", "Someone", "Late again? I'm shocked.", "The speaker is not surprised that they are late."),
        ),
        ("is annoyed", "really means that"),
    ),
    "hyperbole": Strategy(
        "less than what was said",
        "is exaggerating",
        "This is exaggerated. Say it without the exaggeration.",
        (
            ("", "Someone", "My inbox has a billion emails.", "The speaker has a lot of emails."),
            ("Tom lifts the case.", "Tom", "This weighs a ton.", "The case is very heavy."),
            ("", "Someone", "I died when she read it out", "The speaker was very embarrassed."),
        ),
    ),
    "understatement": Strategy(
        "more than what was said",
        "is making an understatement",
        "This is understated. Say how extreme it really is.",
        (
            ("The cellar is flooded.", "Tom", "It's a bit damp.", "The cellar is extremely wet."),
            ("Ida wins by a mile.", "Max", "Not bad.", "Max thinks Ida did brilliantly."),
            ("", "Someone", "Losing my passport wasn't ideal.", "Losing the passport was a disaster."),
        ),
    ),
    "metaphor": Strategy(
        "something like what was said",
        "is using a metaphor",
        "This is a metaphor. Say the point without the image.",
        (
            ("Ola is asked about her aunt.", "Ola", "She's a rock.", "Ola's aunt is very dependable."),
            ("", "Someone", "This office is a fridge.", "The office is very cold."),
            ("Lee reads the contract.", "Lee", "It's a maze.", "The contract is hard to follow."),
        ),
    ),
    "indirect": Strategy(
        "something hinted at by what was said",
        "is dropping a hint",
        "This is a hint. Say what the speaker really wants or thinks.",
        (
            ("Lee's radio is on.", "Mia", "I have an exam tomorrow.", "Mia wants Lee to turn the radio off."),
            ("Jo asks Sam to the pub.", "Sam", "I'm up at five.", "Sam will not come to the pub."),
            ("", "Someone", "A reply would be nice.", "The speaker wants a reply."),
            ("Al asks Bo if she is hungry.", "Bo", "I missed lunch.", "Bo is hungry."),
        ),
    ),
}
STRATEGIES = tuple(BUILT_IN)


def strategy_named(name: str) -> Strategy:
    """A built-in strategy, or generic wording for a user's own, with an example from each built-in one."""
    examples = tuple(example for strategy in BUILT_IN.values() for example in strategy.examples[:1])
    instruction = "This is not meant literally. Say what is meant."
    return BUILT_IN.get(name) or Strategy(
        f"what was meant by this {name}", f"is using {name}", instruction, examples
    )
