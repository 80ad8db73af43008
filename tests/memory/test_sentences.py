import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.index.sentences import MAX_SENTENCES, MAX_TOKENS, sentences
from multimind.text import count_tokens


def cut(text):
    return [text[start:end].strip() for start, end in sentences(text)]


@pytest.mark.parametrize(
    "expected",
    [
        ["I went to see Dr. Shah about the 2.5 mg dose.", "Is that a lot for my age?"],
        ["Hi! I have moved to Leeds.", "It rains all the time here. Sigh."],
        ["我上个月搬到了成都。", "这里有什么好吃的？"],
    ],
)
def test_text_is_cut_at_the_ends_of_sentences(expected):
    assert cut(" ".join(expected)) == expected


def test_of_a_pasted_document_the_two_ends_are_kept():
    found = cut(
        "Here is the lease that I signed. " + "The tenant shall pay the rent. " * 500 + "May I keep a cat there?"
    )
    assert (found[0], found[-1]) == ("Here is the lease that I signed.", "May I keep a cat there?")
    assert len(found) == MAX_SENTENCES


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.sampled_from(["word ", "橘猫", ". ", "。", "\n", ", ", "?", "x" * 90, "👩"]), max_size=20).map("".join)
)
def test_sentences_are_short_and_lose_nothing(text):
    found = cut(text)
    assert "".join("".join(found).split()) == "".join(text.split())
    assert all(count_tokens(sentence) <= MAX_TOKENS for sentence in found)
