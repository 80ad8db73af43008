"""Previews and receipts as the API gives them, for every route that has one, and the export."""

from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils.functional import cached_property
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from multimind.privacy.erasure import PREVIEW_QUOTES, preview, receipts_of, self_written_lines
from multimind.privacy.export import export_download
from multimind.privacy.models import Cause, Erasure, Kept
from multimind.privacy.receipts import Timeline
from multimind.privacy.scopes import Scope
from multimind.privacy.upkeep.models import ScrubStep
from multimind.web.api import listed
from multimind.web.routes import Route, Routes

PAGING = [OpenApiParameter(name, int) for name in ("limit", "offset")]


def _sentences(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), help_text=help_text)


class ErasurePlanSerializer(serializers.Serializer):
    kind = serializers.CharField()
    count = serializers.IntegerField()
    quotes = serializers.ListField(child=serializers.CharField())


class PreviewSerializer(serializers.Serializer):
    results = ErasurePlanSerializer(many=True)
    next = serializers.URLField(allow_null=True)
    changes = _sentences("Each other agent, profile or group that will change, in words.")
    stays = _sentences("The copies that will stay, in words.")
    self_written = _sentences("What the agent wrote into itself during these turns, which `keep_agent` keeps.")


class MentionsSerializer(serializers.Serializer):
    agent = serializers.UUIDField(allow_null=True, help_text="Null for the shared profile and templates.")
    count = serializers.IntegerField()


class ReceiptSerializer(serializers.Serializer):
    """What an erasure did. Receipts from release 1.0 have no `cause`, `scope`, `agent` or `kept`."""

    id = serializers.UUIDField()
    erased_at = serializers.DateTimeField()
    cause = serializers.ChoiceField(Cause.choices, required=False)
    scope = serializers.CharField(required=False, help_text="`items`, `conversations`, `memory`, `agent` or `account`.")
    agent = serializers.UUIDField(required=False, allow_null=True, help_text="The one agent that it was about.")
    kept = serializers.ListField(child=serializers.ChoiceField(Kept.choices), required=False)
    counts = serializers.DictField(child=serializers.IntegerField())
    remaining = serializers.IntegerField(help_text="Rows found on checking again afterwards.")
    mentions_left = serializers.IntegerField(required=False, help_text="After a search: what it still finds.")
    still_sent = serializers.IntegerField(required=False, help_text="After a search: what `forgetting/check/` listed.")
    mentions_elsewhere = MentionsSerializer(many=True, required=False, help_text="After a search of one agent.")
    beyond_reach = serializers.JSONField(
        help_text="`providers` that were sent it, and any `tool_servers`, `search_engines` and `keys`; "
        "`replies` that recalled it; `backups`."
    )
    scrubbed_at = serializers.DateTimeField(allow_null=True, help_text="When its bytes left the disk.")
    scrub_due_at = serializers.DateTimeField(allow_null=True, help_text="When they should, while it waits for a scrub.")
    scrub_remaining = serializers.ListField(
        child=serializers.ChoiceField(ScrubStep.choices), help_text="The steps that a scrub could not do."
    )
    backups_until = serializers.DateTimeField(
        allow_null=True, help_text="When the last of the site's own backups that can hold it goes. Null if none does."
    )

    @cached_property
    def _timeline(self) -> Timeline:
        return Timeline()

    def to_representation(self, erasure: Erasure) -> dict[str, Any]:
        return super().to_representation(self._timeline.receipt(erasure))


def preview_response(request: Request, scope: Scope, *, quotes: int = PREVIEW_QUOTES) -> Response:
    """Answers with what erasing the scope would do, in the shape of `PreviewSerializer`."""
    shown = preview(scope, quotes=quotes)
    response = listed(request, shown, ErasurePlanSerializer)
    response.data |= {"changes": shown.changes, "stays": shown.stays, "self_written": self_written_lines(scope)}
    return response


class ReceiptRoutes(Routes):
    @Route("GET", lists=ReceiptSerializer)
    def all(self) -> QuerySet[Erasure]:
        """The caller's receipts, newest first."""
        return receipts_of(self.user)


class ExportRoutes(Routes):
    allowed_when_locked = True

    @Route("GET", responses={(200, "application/zip"): bytes})
    def download(self) -> StreamingHttpResponse:
        """A zip of everything about the caller, which `imports/` reads back."""
        return export_download(self.user)


urlpatterns = [*ReceiptRoutes.under("receipts/"), *ExportRoutes.under("export/")]
