"""Asking the person before a chat's view goes on."""

from django.http import HttpRequest, HttpResponse, JsonResponse


def lacks_consent(request: HttpRequest) -> bool:
    return "X-Confirmed" not in request.headers


def ask_first(question: str, label: str) -> HttpResponse:
    """The page asks the question and, if the person agrees, repeats the request with the header `X-Confirmed`."""
    return JsonResponse({"detail": question, "confirm": label}, status=428)
