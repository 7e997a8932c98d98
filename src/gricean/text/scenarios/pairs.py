"""Finding minimal pairs: scenarios that are versions of one another."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from gricean.text.scenarios.scenario import Scenario


class PairKey(NamedTuple):
    """What pairing needs of a scenario, as hashes, so that a long run keeps no text."""

    names: tuple[int, ...]
    wording: int
    answer: int

    @classmethod
    def of(cls, scenario: Scenario, file: str) -> "PairKey":
        meanings = frozenset(scenario.meanings)
        wording = hash((scenario.utterance, meanings))
        names = (
            (hash((scenario.pair, file)), hash((scenario.pair, meanings or wording))) if scenario.pair else ()
        )
        return cls(names, wording, hash(scenario.intended or scenario.strategy))


def pair_ids(members: list[PairKey]) -> list[int]:
    """For each scenario, a number that it shares with the rest of its pair.

    Scenarios are paired by their `pair`: within a file always, and across files if their meanings agree,
    since two files may both number their pairs from 1. Those left alone are paired if they have the same
    utterance and meanings but not the same answer.
    """
    parents = list(range(len(members)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    def join(keyed: Iterable[tuple[int, int]]) -> None:
        firsts: dict[int, int] = {}
        for index, key in keyed:
            parents[root(index)] = root(firsts.setdefault(key, index))

    join((index, name) for index, member in enumerate(members) for name in member.names)
    sizes = Counter(map(root, range(len(members))))
    alone = [(index, member) for index, member in enumerate(members) if sizes[root(index)] == 1]
    answers = Counter(wording for wording, _ in {(member.wording, member.answer) for _, member in alone})
    join((index, member.wording) for index, member in alone if answers[member.wording] > 1)
    return [root(index) for index in range(len(members))]
