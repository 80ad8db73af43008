from datetime import date

import pytest

from memory.index.terms import terms
from memory.query import ABOUT_AGENT, ABOUT_PERSON, MAX_TERMS, NEUTRAL, Query


def read(message, previous=""):
    return Query.read(message, previous=previous, person="Ann", agent="Pip", today=date(2024, 3, 13))


def test_forms_of_a_word_share_a_term():
    assert terms("She bought the children's ＢＩＣＹＣＬＥＳ") == terms("buying a child a bicycle")


def test_chinese_is_cut_into_characters_and_pairs():
    assert set(terms("喝绿茶，用iPhone")) == {"喝", "绿", "茶", "喝绿", "绿茶", "用", "iphon"}


@pytest.mark.parametrize(
    ("message", "sides"),
    [
        ("Where is Ann's boat?", ABOUT_PERSON),
        ("Where is Pip's boat?", ABOUT_AGENT),
        ("Pip, where is the boat?", NEUTRAL),
        ("Pip where is my boat?", NEUTRAL),
    ],
)
def test_a_speakers_name_picks_a_side_and_is_no_keyword(message, sides):
    assert (read(message).sides, set(read(message).weights)) == (sides, {"boat"})


@pytest.mark.parametrize(
    ("message", "subject"),
    [
        ("Hello, thanks!", set()),
        ("谢谢你", set()),
        ("What did we discuss yesterday?", set()),
        ("What do I like?", {"like"}),
    ],
)
def test_small_talk_and_dates_are_no_subject(message, subject):
    assert read(message).subject == subject


def test_only_a_follow_up_takes_in_the_turn_before():
    assert "maria" in read("And her sister?", "Where does Maria live?").subject
    assert "maria" not in read("How do magnets work?", "Where does Maria live?").subject


def test_a_pasted_document_keeps_the_question_at_its_end():
    query = read("".join(map(chr, range(0x4E00, 0x6000))) + " Is this my lease?")
    assert "leas" in query.weights and len(query.weights) <= MAX_TERMS
