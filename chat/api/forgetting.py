"""Finding a subject, and forgetting what the caller picks."""

from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from rest_framework.response import Response

from chat.api import forgetting_serializers as serializers
from chat.forgetting import findings, subjects
from chat.forgetting.erasing import forget, scope_of_items, with_emptied
from chat.forgetting.findings import Findings
from chat.forgetting.keeping import Kept, as_if_kept, stretches_of
from chat.forgetting.sorting import Sorting
from identities.access import known_agent
from multimind.accounts.models import User
from multimind.privacy.api import PAGING, preview_response
from multimind.privacy.models import Erasure
from multimind.privacy.scopes import TURN, Scope
from multimind.privacy.topics import Topic
from multimind.web.routes import Route, Routes


def _topic(user: User, asked: dict[str, Any]) -> Topic:
    agent = known_agent(user, asked["agent"]) if asked.get("agent") else None
    return Topic.parse(asked["query"], agent.id if agent else None, may_leave=asked.get("send_query", False))


def _chosen(user: User, choice: dict[str, Any]) -> Scope:
    items = [(item["kind"], item["id"]) for item in choice["items"]]
    return scope_of_items(user, items, keep_messages=choice["keep_messages"])


def _kept(user: User, choice: dict[str, Any]) -> Kept:
    items = [item for item in choice["items"] if item.get("keep")]
    if items and (choice["keep_messages"] or any(item["kind"] != TURN for item in items)):
        raise ValidationError({"items": _("Words can be kept only of a turn whose messages are erased.")})
    return {item["id"]: stretches_of(user, item["id"], item["keep"]) for item in items}


def _page(found: Findings) -> dict[str, Any]:
    return {"results": found, "next": None, "capped": found.capped}


class ForgettingRoutes(Routes):
    @Route("POST", "search/", body=serializers.SearchSerializer, answer=serializers.FindingsSerializer)
    def search(self) -> dict[str, Any]:
        """Everything of the caller's that mentions a topic, from every store, on one page."""
        ticked = serializers.keys_of(self.given["ticked"]) if "ticked" in self.given else None
        rings = {"weaker": self.given["weaker"], "related": self.given["related"]}
        return _page(subjects.search(self.user, _topic(self.user, self.given), ticked=ticked, **rings))

    @Route("POST", "check/", body=serializers.TopicSerializer, answer=serializers.FindingsSerializer)
    def check(self) -> dict[str, Any]:
        """What the caller's agents would be sent from memory if asked about a topic. No model is asked."""
        return _page(subjects.still_sent(self.user, _topic(self.user, self.given)))

    @Route(
        "POST",
        "preview/",
        body=serializers.ChoiceSerializer,
        answer=serializers.ChoicePreviewSerializer,
        parameters=PAGING,
    )
    def preview(self) -> Response:
        """What would go with these items. Nothing is erased."""
        scope = _chosen(self.user, self.given)
        with as_if_kept(self.user, _kept(self.user, self.given)):
            response = preview_response(self.request, with_emptied(scope) if self.given["remove_empty"] else scope)
            response.data["emptied"] = serializers.PlaceSerializer(findings.emptied(scope), many=True).data
        return response

    @Route("POST", body=serializers.ForgetSerializer, answer=serializers.ForgottenSerializer)
    def erase(self) -> dict[str, Erasure]:
        """Erase these items, and what came from them."""
        topic = _topic(self.user, self.given["search"]) if "search" in self.given else None
        scope, kept = _chosen(self.user, self.given), _kept(self.user, self.given)
        return {"receipt": forget(scope=scope, topic=topic, remove_empty=self.given["remove_empty"], kept=kept)}

    @Route("POST", "sort/", body=serializers.SortSerializer, answer=serializers.SortedSerializer)
    def sort(self) -> dict[str, Any]:
        """Ask each agent's model which of these items are about a topic. Nothing is erased."""
        sorting = Sorting.plan(self.user, Topic.parse(self.given["query"]), serializers.keys_of(self.given["items"]))
        proposed = sorting.proposals() if self.given["send"] else None
        return {"providers": sorting.providers, "count": sorting.count, "proposed": proposed}
