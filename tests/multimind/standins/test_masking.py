"""What is hidden, and that it comes back."""

import json
import random
import re
from itertools import pairwise
from pathlib import Path

import pytest

from multimind.accounts.models import User
from multimind.llm.events import Done, ToolRequest
from multimind.outbound.standins.mask import NOTE, Hiding, Mask, Restorer
from multimind.outbound.standins.words import Origin, Word

MARKED = [line.replace("\\n", "\n") for line in Path(__file__).with_name("messages.txt").read_text().splitlines()[1:]]
PLACEHOLDER = r"\[[A-Z]+_[A-Z\d_]+\]"
ANN = User()


def plain(marked):
    return re.sub(r"\{\{|\}\}", "", marked)


def masked(text, *listed, agent=None, user=ANN, **hiding):
    mask = Mask(user, agent, Hiding(**hiding), [Word(word, Origin.LISTED) for word in listed])
    mask.learn([text])
    return mask.hide(text), mask.placeholders


def test_what_says_who_the_writer_is_is_hidden_and_nothing_else():
    sent = [re.sub(PLACEHOLDER, "■", masked(plain(marked))[0]) for marked in MARKED]
    assert sent == [re.sub(r"\{\{.+?\}\}", "■", marked) for marked in MARKED]


def test_any_text_cut_into_any_chunks_comes_back_exact():
    draw = random.Random(28)
    own = masked("My son Bram.")[0][7:-1]
    scraps = [*'[]\\_-【】(){}\n "', "NAME", "name_", "Bram", "BRAM", "bram", "_2", "小明", own, own[1:-1], own.lower()]
    for _ in range(400):
        pieces = [*map(plain, draw.sample(MARKED, 2)), "My son Bram.", *draw.choices(scraps, k=14)]
        text = "".join(draw.sample(pieces, len(pieces)))
        sent, placeholders = masked(text, "Bram")
        cuts = [0, *sorted(draw.sample(range(len(sent)), draw.randrange(len(sent)))), len(sent)]
        restorer = Restorer(placeholders)
        shown = [restorer.feed(sent[start:end]) for start, end in pairwise(cuts)]
        assert "".join(shown) + restorer.end() == text == placeholders.restore(sent)


@pytest.mark.parametrize(
    "mangled",
    ["[name_{lower}]", "NAME_{code}", r"\[NAME\_{code}\]", "【NAME_{code}】", "[NAME {code}]", "[姓名_{code}]"],
)
def test_a_mangled_placeholder_is_restored_letter_by_letter(mangled):
    _, placeholders = masked("My son Bram is ill.")
    (code,) = placeholders.values
    restorer, text = Restorer(placeholders), f"Ask **{mangled.format(code=code, lower=code.lower())}**."
    assert "".join(map(restorer.feed, text)) + restorer.end() == "Ask **Bram**."


def test_half_a_placeholder_at_the_length_limit_is_dropped():
    sent, placeholders = masked("My son Bram")
    restorer = Restorer(placeholders)
    assert restorer.feed(sent[:-3]) + restorer.end(was_cut=True) == "My son "


def test_a_placeholder_is_steady_and_differs_between_people_and_agents():
    first, again, *others = (masked("Acme", "Acme", **how)[0] for how in ({}, {}, {"agent": "a"}, {"user": User()}))
    assert first == again and first not in others


def test_another_spelling_is_hidden_under_the_same_code():
    sent, _ = masked("Lidgate, lidgate_2.txt, but not Lidgates or Ludlidgate", "LIDGATE")
    assert re.fullmatch(r"\[(WORD_\w+)\], \[\1_2\]_2.txt, but not Lidgates or Ludlidgate", sent)


def test_a_greeting_to_the_agent_names_nobody():
    assert masked("Hi Sherlock, how are you?", agent_name="Sherlock Holmes")[0] == "Hi Sherlock, how are you?"


def test_code_that_holds_an_address_still_runs():
    sent, placeholders = masked("to = ['kit@example.org']; lines = 'a\\nkit@example.org'.splitlines()")
    exec(placeholders.restore(sent), found := {})
    assert "kit@" not in sent and found["to"] == found["lines"][1:] == ["kit@example.org"]


def test_values_survive_the_json_of_a_call_and_of_an_answer():
    word, mask = 'The "Old" Mill\\', Mask(ANN, None, Hiding(), [Word('The "Old" Mill\\', Origin.LISTED)])
    call = {"id": "1", "function": {"name": "note", "arguments": json.dumps({"at": [word], "who": "我儿子小明"})}}
    signed = [{"signature": "07700 900412"}]
    note, sent = mask.hidden([{"role": "assistant", "tool_calls": [call], "reasoning_details": signed}])
    arguments = sent["tool_calls"][0]["function"]["arguments"]
    assert re.sub(PLACEHOLDER, "■", arguments) == '{"at": ["■"], "who": "我儿子■"}'
    assert note["content"] == NOTE and sent["reasoning_details"] == signed

    done = Done([ToolRequest("1", "note", arguments)], {"content": arguments}, "stop", 1, 1)
    real = {"at": [word], "who": "我儿子小明"}
    assert json.loads(mask.restored_answer(done).tool_calls[0].arguments) == real
    assert json.loads(mask.restored_answer(done, is_json=True).text) == real
