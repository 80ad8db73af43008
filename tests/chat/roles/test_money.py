from datetime import timedelta
from decimal import Decimal

import pytest
from django.db.models import F

from multimind.llm.models import ChatModel
from multimind.llm.prices import UNKNOWN, Prices, listed_in
from multimind.outbound.models import Disclosure
from multimind.outbound.usage import dollars
from tests.fake_model import delta, event
from tests.jobs import run_jobs
from tests.roles import give_role

OPENROUTER = {"prompt": "0.000003", "completion": "0.000015", "input_cache_read": "0.0000003"}


@pytest.fixture
def dear_chat(start, shop):
    return start(model=str(shop.dear.pk))


@pytest.mark.parametrize(
    ("pricing", "prices"),
    [
        (OPENROUTER, Prices(3, Decimal("0.3"), 15)),
        ({"input": "0.000001", "output": "0.000002"}, Prices(1, None, 2)),
        ({"input": 0.88, "output": 1}, Prices(Decimal("0.88"), None, 1)),
        ({"prompt": "0", "completion": "0"}, Prices(0, None, 0)),
        ({"prompt": "-1", "completion": "NaN", "input_cache_read": "1e99"}, UNKNOWN),
        ("cheap", UNKNOWN),
    ],
)
def test_listed_prices(pricing, prices):
    assert listed_in({"pricing": pricing}) == prices


def test_small_amounts_do_not_look_free():
    amounts = ("0", "0.0000123", "0.004", "1234.5")
    assert [dollars(Decimal(each)) for each in amounts] == ["$0.00", "$0.000012", "$0.004", "$1,234.50"]


def test_prices_are_filled_in_and_can_be_read_again(console, admin_api, shop, model):
    model.listed = [{"id": name, "pricing": OPENROUTER} for name in ("new", "free")] + [{"id": "dear"}]
    console.post(f"/admin/llm/provider/{shop.provider.pk}/models/", {"model": "new"})
    assert ChatModel.objects.get(name="new").cached_price == Decimal("0.3")
    priced = admin_api.post(f"/api/v1/admin/providers/{shop.provider.pk}/prices/").json()["results"]
    assert {row["name"]: row["output_price"] for row in priced} == {"new": 15, "free": 15}
    assert ChatModel.objects.get(name="dear").output_price == 100_000


def test_cached_tokens_have_their_own_price_and_a_new_price_changes_no_old_cost(api, dear_chat, model):
    usage = {"prompt_tokens": 10, "completion_tokens": 1, "prompt_tokens_details": {"cached_tokens": 8}}
    model.raw(delta(content="Hi."), delta("stop"), event({"choices": [], "usage": usage}), times=2)
    dear_chat.say()
    ChatModel.objects.update(cached_price=1000)
    dear_chat.say()
    assert api.get("/api/v1/usage/").json()["months"][0]["site_cost"] == 0.328  # 0.2, and 0.02 + 0.008 + 0.1


def test_each_sees_their_own_and_an_administrator_everyones(dear_chat, bo, api_as, admin_api, console):
    dear_chat.say()
    Disclosure.objects.update(created_at=F("created_at") - timedelta(days=40))
    dear_chat.say()
    assert api_as(bo).get("/api/v1/usage/").json() == {"budget": None, "months": [], "models": []}
    months = admin_api.get("/api/v1/admin/usage/").json()["months"]
    assert [(row["username"], row["site_cost"]) for month in months for row in month["people"]] == [("ann", 0.2)] * 2
    assert "$0.20" in console.get("/admin/usage/").text


def test_a_budget_warns_then_stops_what_costs_until_next_month(api, client, ann, dear_chat, chat, admin_api):
    give_role(ann, monthly_budget=Decimal("0.5"))
    client.force_login(ann)
    dear_chat.say()
    assert "budget" not in client.get(f"/chat/{dear_chat.id}/").text
    dear_chat.say()
    assert "You have used $0.40" in client.get(f"/chat/{dear_chat.id}/").text
    assert "budget: ann" in str(admin_api.get("/api/v1/admin/concerns/").data)
    dear_chat.say()
    refused = dear_chat.post("More.")
    assert refused.status_code == 429 and "$0.50" in refused.data["detail"] and "More." not in dear_chat.texts()
    chat.say()
    Disclosure.objects.update(created_at=F("created_at") - timedelta(days=32))
    dear_chat.say()


def test_erasing_an_agent_is_no_way_round_the_budget(api, ann, pip, dear_chat):
    give_role(ann, monthly_budget=1)
    dear_chat.say()
    api.delete(f"/api/v1/agents/{pip.pk}/")
    assert api.get("/api/v1/usage/").json()["budget"]["spent"] == 0.2


def test_with_no_budget_left_jobs_go_to_the_free_model(ann, chat, shop, model):
    ChatModel.objects.filter(name="dear").update(for_background=True)
    give_role(ann, monthly_budget=0)
    chat.say("A message that is long enough to need a title. " * 5)
    run_jobs()
    assert len(model.requests) > 1 and {request["model"] for request in model.requests} == {"free"}


def test_with_no_budget_left_one_can_still_write_to_a_groups_people(start, ann, bo, api_as, shop):
    give_role(ann, monthly_budget=0)
    group = start(group=True, answers="named", model=str(shop.dear.pk))
    group.joined_by(api_as(bo))
    assert [group.post(text).status_code for text in ("@bo, dinner?", "@Pip, dinner?")] == [201, 429]
