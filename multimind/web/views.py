"""Pages that belong to the site as a whole."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.templatetags.static import static
from django.utils.translation import gettext as _
from django.views import defaults
from django.views.decorators.cache import cache_control

from multimind.errors import Rejection, explain
from multimind.web.api import refusal_of_body
from multimind.web.middleware import API_PREFIXES


@login_not_required
@cache_control(max_age=86_400)
def manifest(request: HttpRequest) -> JsonResponse:
    icons = [
        {"src": static(f"multimind/{name}.png"), "sizes": f"{size}x{size}", "type": "image/png", "purpose": purpose}
        for name, size, purpose in [("icon-192", 192, "any"), ("icon-512", 512, "any"), ("icon-full", 512, "maskable")]
    ]
    app = {
        "id": "/",
        "name": "MultiMind",
        "short_name": "MultiMind",
        "start_url": "/",
        "scope": "/",
        "display": "standalone",
        "background_color": "#fcfbf9",
        "theme_color": "#fcfbf9",
        "icons": icons,
    }
    return JsonResponse(app, content_type="application/manifest+json")


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Answers what Django refuses before or outside a view. Programs and the pages' scripts get the cause as JSON."""
    if not (request.path.startswith(API_PREFIXES) or "HX-Request" in request.headers):
        return defaults.bad_request(request, exception)
    refusal = refusal_of_body(exception) or Rejection(_("The request is malformed, or names the wrong host."))
    return JsonResponse({"detail": explain(refusal)}, status=refusal.status)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith(API_PREFIXES):
        return JsonResponse({"detail": _("The API has nothing at this address.")}, status=404)
    return defaults.page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    if request.path.startswith(API_PREFIXES):
        return JsonResponse({"detail": _("Something went wrong on the server. Try again in a moment.")}, status=500)
    return defaults.server_error(request)
