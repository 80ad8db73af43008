"""What every API view shares: reading a body, answering with a list, and the shape of errors."""

from typing import IO, TYPE_CHECKING, Any, cast

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent, ValidationError
from django.utils.translation import gettext as _
from rest_framework import exceptions, negotiation, parsers, serializers
from rest_framework.pagination import LimitOffsetPagination
from rest_framework.request import Request
from rest_framework.response import Response

from multimind.errors import Rejection, TooLarge, explain

if TYPE_CHECKING:
    from multimind.accounts.models import User


class Pagination(LimitOffsetPagination):
    """Pages a list as `{"results": […], "next": URL or null}`. It reads one extra row in place of a count."""

    default_limit = 100
    max_limit = 1000
    max_offset = 10**9

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        self.request = request
        self.limit = limit = self.get_limit(request) or self.default_limit
        self.offset = offset = min(self.get_offset(request), self.max_offset)
        rows = list(queryset[offset : offset + limit + 1])
        self.count = offset + len(rows)
        return rows[:limit]

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.get_next_link()})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        link = {"type": "string", "format": "uri", "nullable": True}
        return {"type": "object", "required": ["results", "next"], "properties": {"results": schema, "next": link}}


class ProviderFailed(exceptions.APIException):
    status_code = 502


class JSONParser(parsers.JSONParser):
    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        try:
            return super().parse(stream, media_type, parser_context)
        except RecursionError:
            raise exceptions.ParseError(_("The JSON is nested too deeply.")) from None


class AnyAccept(negotiation.DefaultContentNegotiation):
    """Ignores `Accept`, because some views answer with a stream or a file, which no renderer stands for."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


def caller(request: Request) -> "User":
    return cast("User", request.user)


def validated(serializer: type[serializers.Serializer], data: Any, *, partial: bool = False) -> dict[str, Any]:
    checked = serializer(data=data, partial=partial)
    checked.is_valid(raise_exception=True)
    return dict(checked.validated_data)


def listed(request: Request, rows: Any, serializer: type[serializers.Serializer], **context: Any) -> Response:
    pagination = Pagination()
    page = pagination.paginate_queryset(rows, request)
    return pagination.get_paginated_response(serializer(page, many=True, context={"request": request, **context}).data)


def refusal_of_body(error: Exception) -> Rejection | None:
    """Words the error, if it is one of Django's limits on a request's body."""
    match error:
        case TooManyFilesSent():
            limit = settings.DATA_UPLOAD_MAX_NUMBER_FILES
            return Rejection({"files": _("Attach at most %(limit)d files.") % {"limit": limit}})
        case TooManyFieldsSent():
            limit = settings.DATA_UPLOAD_MAX_NUMBER_FIELDS
            return Rejection(_("A request can have at most %(limit)d fields.") % {"limit": limit})
        case RequestDataTooBig():
            return TooLarge(_("The request is too large."))
    return None


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    """Gives the services' refusals their status codes."""
    from rest_framework.views import exception_handler  # it reads the settings that name this module

    error = refusal_of_body(error) or error
    if isinstance(error, ValidationError):
        fields = error.message_dict if hasattr(error, "error_dict") else {}
        return Response({"detail": explain(error), **fields}, error.status if isinstance(error, Rejection) else 400)
    return exception_handler(error, context)
