"""The API's routes. Each states its address, input and answer once, for the view and the schema alike."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Any

from django import urls
from django.http import HttpResponseBase
from django.utils.functional import cached_property
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from multimind.web.api import caller, listed, validated
from multimind.web.idempotency import IDEMPOTENCY_KEY

if TYPE_CHECKING:
    from multimind.accounts.models import User


@dataclass(frozen=True)
class Route:
    """Makes a method of `Routes` answer at an address.

    The method gets the parameters in `path`. What it returns is shown by `answer` or, a page at a time, by `lists`.
    With neither, the answer is 204. A response of its own making goes out as it is.
    """

    method: str
    path: str = ""
    body: Any = None  # a serializer, as are the next three
    query: Any = None
    answer: Any = None
    lists: Any = None
    status: int = 200
    idempotent: bool = False  # whether it takes an idempotency key
    name: str | None = None  # for an address that a page reverses
    parameters: Sequence[Any] = ()  # for the schema, beside `query`
    responses: dict[Any, Any] | None = None  # for the schema, where the answer is not just JSON

    def __call__(self, handler: Callable[..., Any]) -> Callable[..., HttpResponseBase]:
        @wraps(handler)
        def view(routes: "Routes", request: Request, **found: Any) -> HttpResponseBase:
            routes.route = self
            result = handler(routes, **{name: value for name, value in found.items() if f":{name}>" in self.path})
            return result if isinstance(result, HttpResponseBase) else routes.respond(result)

        view.route = self  # type: ignore[attr-defined]
        shown = self.lists(many=True) if self.lists else self.answer
        responses = self.responses or {self.status if shown else 204: shown}
        parameters = [each for each in (self.query, self.idempotent and IDEMPOTENCY_KEY, *self.parameters) if each]
        return extend_schema(request=self.body, parameters=parameters, responses=responses)(view)


class Routes(GenericViewSet):
    """The routes of one subject.

    A request is validated when a method first reads it. So look things up before that: someone else's id is a 404,
    whatever is sent with it.
    """

    route: Route

    @classmethod
    def under(cls, prefix: str = "") -> list[urls.URLPattern]:
        """The patterns for a URL table."""
        actions: dict[str, Any] = defaultdict(dict)
        names: dict[str, Any] = {}
        for action, view in vars(cls).items():
            if declared := getattr(view, "route", None):
                actions[declared.path][declared.method.lower()] = action
                names.setdefault(declared.path, declared.name)
        return [urls.path(prefix + path, cls.as_view(methods), name=names[path]) for path, methods in actions.items()]

    @property
    def user(self) -> "User":
        return caller(self.request)

    @cached_property
    def given(self) -> dict[str, Any]:
        """The valid body."""
        return validated(self.route.body, self.request.data)

    @cached_property
    def changes(self) -> dict[str, Any]:
        """The valid body, of which any field may be left out."""
        return validated(self.route.body, self.request.data, partial=True)

    @cached_property
    def query(self) -> dict[str, Any]:
        return validated(self.route.query, self.request.query_params)

    def respond(self, result: Any, **context: Any) -> Response:
        if self.route.lists:
            return listed(self.request, result, self.route.lists, **context)
        if self.route.answer:
            shown = self.route.answer(result, context={"request": self.request, **context})
            return Response(shown.data, self.route.status)
        return Response(status=204)
