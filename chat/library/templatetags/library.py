from django import template
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from chat.library.models import Document
from chat.models import Attachment
from identities.models import Agent
from multimind.parsing.formats import unit_of
from multimind.text import listed

MAX_PLACES = 8

KINDS = {
    "scan": gettext_lazy("scanned pages"),
    "words": gettext_lazy("unclear words"),
    "picture": gettext_lazy("pictures"),
    "object": gettext_lazy("embedded objects"),
    "file": gettext_lazy("attached files"),
    "formula": gettext_lazy("formulas with no saved value"),
}
PLACES = {
    "page": gettext_lazy("%(things)s (page %(numbers)s)"),
    "sheet": gettext_lazy("%(things)s (sheet %(numbers)s)"),
    "slide": gettext_lazy("%(things)s (slide %(numbers)s)"),
    "chapter": gettext_lazy("%(things)s (section %(numbers)s)"),
}

register = template.Library()


@register.filter
def not_read(file: Attachment | Document) -> str:
    """A sentence that names what could not be read in a file, and where."""
    things = []
    for kind in filter(file.unread.__contains__, KINDS):
        pages = file.unread[kind]
        numbers = listed(map(str, pages[:MAX_PLACES])) + "…" * (len(pages) > MAX_PLACES)
        wording = PLACES[unit_of(file.media_type)] if pages else "%(things)s"
        things.append(wording % {"things": KINDS[kind], "numbers": numbers})
    return _("Not read: %(things)s.") % {"things": listed(things)}


@register.simple_tag
def shared_documents(agent: Agent) -> list[Document]:
    """For the publishing page, which a lower app serves."""
    return list(Document.objects.filter(agent=agent, shared=True))
