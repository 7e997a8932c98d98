import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from gricean.text.backends.prefix_tree import PrefixTree, shared_length

sequences = st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=6), min_size=1, max_size=8)


@settings(derandomize=True, deadline=None)
@given(sequences)
def test_a_node_is_a_distinct_prefix_and_sees_exactly_that_prefix(sequences):
    tree = PrefixTree(sequences)
    assert len(tree) == len({tuple(tokens[: end + 1]) for tokens in sequences for end in range(len(tokens))})
    for tokens, path in zip(sequences, tree.paths, strict=True):
        assert tree.positions[path].tolist() == list(range(len(tokens)))
        seen = [tree.tokens[row].tolist() for row in tree.sees(path, np.arange(len(tree)))]
        assert seen == [tokens[: end + 1] for end in range(len(tokens))]


@settings(derandomize=True, deadline=None)
@given(sequences)
def test_shared_length(sequences):
    agreed = [len(set(column)) == 1 for column in zip(*sequences, strict=False)]
    assert shared_length(sequences) == [*agreed, False].index(False)
