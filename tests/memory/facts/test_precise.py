"""Keeping what was meant, sending what is called for, and forgetting no more than was asked."""

import json

import pytest

from memory.facts import questions
from memory.facts.quotes import find
from memory.models import Fact, FactTurn, Loan
from multimind.llm import providers
from multimind.llm.models import ChatModel, Provider
from tests.fake_model import ALWAYS
from tests.jobs import run_jobs

SECRET = "I had a miscarriage in the spring"


def test_a_general_question_recalls_only_what_it_names(start):
    start().say("I write Python at the bank, and keep my scripts in git. Tobias joined in February.")
    for question in ("How do I list the tags of a git repository?", "水的沸点是多少？"):
        assert "<memory>" not in start().hear(question)
    assert "February" in start().hear("When did Tobias join?")


def test_a_brief_answer_is_recalled_and_read_with_its_question(chat, start, model, learn):
    model.reply("Hello. Are you allergic to penicillin?")
    chat.say("Good morning.")
    chat.say("Yes.")
    sent = start().hear("Can I take amoxicillin, which is a penicillin?")
    assert sent.index("Are you allergic to penicillin?") < sent.index(": Yes.")
    learn(("Allergic to penicillin", "Yes"))
    assert any("answering the question" in str(each) and "to penicillin?" in str(each) for each in model.requests)
    assert Fact.objects.get().evidence.count() == 2


@pytest.mark.parametrize(
    ("said", "quote", "is_kept"),
    [
        ("Could you remember that my sister is coeliac?", "my sister is coeliac", True),
        ("能记住我对芒果过敏吗？", "我对芒果过敏", True),
        ("Do you know if my sister is coeliac?", "my sister is coeliac", False),
        ("Do you remember my sister's name?", "my sister's name", False),
    ],
)
def test_a_question_can_state_a_fact(said, quote, is_kept):
    assert bool(find(quote, said)) == is_kept


def test_a_restated_request_is_no_fact(chat, learn, known):
    chat.say("Feta, freezing it. Please write a haiku.")
    learn(("Is asking if feta can be frozen", "Feta, freezing it"), ("Likes haiku", "Please write a haiku"))
    assert known() == []


def test_a_sensitive_fact_and_its_sentence_wait_for_a_message_that_bears_on_them(start, learn, api, url):
    start().say(f"{SECRET}. My son is four and always has grazed knees.")
    learn(("Had a miscarriage", SECRET), subject="health", sensitive=True)
    sent = start().hear("My son has grazed his knee. What should I put on it?")
    assert "miscarriage" not in sent and "is four" in sent
    chat = start()
    chat.use("search_memory", query="grazed knees")
    assert "miscarriage" not in chat.model.sent
    assert SECRET in start().hear("Is it safe for me to try for another pregnancy after losing the last one?")
    api.patch(f"{url}{Fact.objects.get().pk}/", {"sensitive": False})
    assert "miscarriage" in start().hear("Hello.")


def test_an_allergy_is_never_held_back(tell):
    assert not tell("Latex gives me hives.", "Allergic to latex", subject="health", sensitive=True).sensitive


def test_replaced_words_are_recalled_only_as_past(start, tell):
    tell("I live in Reading.", "Lives in Reading")
    tell("I live in Leeds now.", "Lives in Leeds", relation="contradicts")
    assert "Reading" not in start().hear("Where do I live?")
    assert "I live in Reading. [no longer true]" in start().hear("Where did I live before?")


def test_a_verdict_that_the_words_do_not_bear_out_hides_nothing(tell, known):
    tell("I work with Ana, Bo, Carlos and Dee.", "Works with Ana, Bo, Carlos and Dee")
    tell("Carlos left.", "Carlos left", relation="contradicts")
    tell("I owe the bank 9,000.", "Owes the bank 9,000", relation="repeats")
    assert len(known()) == 3


def test_a_fact_of_health_is_replaced_only_by_a_close_one(tell, known):
    tell("I take 20 mg of statins.", "Takes 20 mg of statins", subject="health")
    tell("I take 40 mg of statins now.", "Takes 40 mg of statins", subject="health", relation="contradicts")
    tell("I take the bus.", "Goes to school by bus", subject="health", relation="contradicts")
    assert known() == ["Goes to school by bus", "Takes 40 mg of statins"]


def test_a_new_fact_comes_with_each_message_and_leaves_the_start_alone(chat, tell, model):
    chat.say("Let us plan the weekend.")
    start = model.last["messages"][0]
    tell("Prawns close my throat.", "Allergic to prawns", subject="health")
    for _ in range(2):
        assert "Allergic to prawns" in chat.hear("Thanks.") and model.last["messages"][0] == start


def test_a_removed_facts_words_leave_recall_and_reading_and_the_rest_stays(start, learn, api, url, model, known):
    start().say("My colleague is in rehab, and I take warfarin every day.")
    learn(("A colleague is in rehab", "My colleague is in rehab"))
    api.delete(f"{url}{Fact.objects.get().pk}/")
    sent = start().hear("What did I tell you about my colleague and warfarin?")
    assert "rehab" not in sent and "warfarin every day" in sent
    FactTurn.objects.update(state="queued")
    model.requests.clear()
    learn(("A colleague is in rehab", "My colleague is in rehab"), ("Takes warfarin", "I take warfarin"))
    assert known() == ["Takes warfarin"] and "My colleague is in" not in str(model.requests)


def test_a_lent_fact_outlasts_a_turn_that_was_read_with_it(chat, learn, api, url, cook):
    chat.say("Peanuts close my son's throat.")
    other = chat.say("I have lumbago.")
    learn(("Son is allergic to peanuts", "Peanuts close my son's throat"))
    api.patch(f"{url}{Fact.objects.get().pk}/", {"lent_to": [cook.pk]})
    assert api.post("/api/v1/forgetting/", {"items": [{"kind": "turn", "id": other["turn"]}]}).status_code == 200
    assert Loan.objects.get().fact.evidence.count() == 1


def test_a_fact_that_holds_again_is_not_lent_again(tell, start, api, url, cook):
    old = tell("I am vegan.", "Is vegan")
    api.patch(f"{url}{old.pk}/", {"lent_to": [cook.pk]})
    new = tell("I eat meat again.", "Eats meat", relation="contradicts")
    preview = api.post("/api/v1/forgetting/preview/", {"items": [{"kind": "fact", "id": new.pk}]})
    assert "was once lent to Cook" in str(preview.data)
    api.delete(f"{url}{new.pk}/")
    assert "vegan" not in start(agent=cook).hear("Dinner?")


@pytest.fixture
def allergy(api, url):
    fact = api.post(url, {"text": "Allergic to peanuts", "subject": "health"}).data
    run_jobs()
    return fact


def test_a_loan_is_offered_once_and_to_the_person_alone(allergy, start, cook, pip, client, ann):
    chat = start(agent=cook)
    assert chat.say("Who wrote Emma?")["could_borrow"] == []
    offered = chat.say("A recipe with peanut sauce, please.")["could_borrow"]
    assert offered == [{"id": allergy["id"], "text": "Allergic to peanuts", "agent": str(pip.pk)}]
    assert chat.say("More peanut recipes.")["could_borrow"] == [] and "Allergic" not in chat.model.sent
    client.force_login(ann)
    client.post(f"/agents/{cook.pk}/memory/offers/{allergy['id']}/", {"answer": "lend"})
    assert "Allergic" in chat.hear("And now?") and not any(each["could_borrow"] for each in chat.messages())


@pytest.mark.parametrize("is_local", [False, True])
def test_a_fact_that_is_kept_local_is_offered_with_its_badge(allergy, start, cook, pip, client, ann, is_local):
    Fact.objects.update(kept_local=is_local)
    reply = start(agent=cook).say("A recipe with peanut sauce, please.")
    client.force_login(ann)
    page = client.get(f"/chat/messages/{reply['id']}/").text
    offer = page[page.index("knows something that may matter here") : page.index("Stop suggesting loans")]
    dialog = client.get(f"/agents/{pip.pk}/memory/facts/{allergy['id']}/lend/").text
    assert ("Kept local" in offer, "Kept local" in dialog) == (is_local, is_local)


def test_no_loan_is_offered_once_that_is_switched_off_or_where_memory_is_not_read(allergy, start, cook, api):
    for kind in ("temporary", "group"):
        assert start(agent=cook, **{kind: True}).say("Peanut sauce?")["could_borrow"] == []
    api.patch("/api/v1/me/", {"suggests_loans": False})
    assert start(agent=cook).say("Peanut sauce?")["could_borrow"] == []


def test_a_model_that_fails_the_examples_writes_no_facts_until_it_passes(chat, model, settings, learn, known):
    provider = Provider.objects.create(name="Home", base_url=settings.OPENAI_BASE_URL)
    small = ChatModel.objects.create(provider=provider, name="small", is_default=True)

    def tested(messages):
        model.answers.clear()
        model.reply(json.dumps({"facts": [{"fact": said, "quote": said} for said in messages]}), times=ALWAYS)
        return providers.model_test(model=small)

    verdict = tested(questions.EXAMPLES)
    assert verdict.facts is False and "writes no facts" in verdict.detail
    chat.say("I keep bees.")
    learn(("Keeps bees", "I keep bees"))
    assert known() == []
    assert tested(["Leave out the kiwi, I am allergic", "We moved to Tromsø", "My brother Ravi is a vet"]).facts
    learn(("Keeps bees", "I keep bees"))
    assert known() == ["Keeps bees"]
