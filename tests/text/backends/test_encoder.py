import numpy as np
import pytest

from gricean.core.errors import InputError
from gricean.text.backends.encoder import NAME, REVISION, SentenceEncoder

pytestmark = pytest.mark.slow


def test_vectors_equal_those_of_sentence_transformers():
    from sentence_transformers import SentenceTransformer

    texts = ["Lovely weather.", "The forecast was wrong about the whole of the weekend.", "No."]
    expected = SentenceTransformer(NAME, revision=REVISION, device="cpu").encode(texts)
    np.testing.assert_allclose(list(SentenceEncoder("cpu").embed(texts)), expected, atol=1e-5)


def test_text_is_neither_cut_nor_read_as_control_tokens():
    encoder = SentenceEncoder("cpu")
    np.testing.assert_allclose(*encoder.embed(["yes [SEP] no", "yes [ sep ] no"]), atol=1e-5)
    with pytest.raises(InputError, match="limit is 512"):
        list(encoder.embed(["word " * 600]))
