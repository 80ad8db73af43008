from django.utils.translation import gettext as _

from multimind.errors import Conflict, Rejection


class KeptLocal(Conflict):
    """Something that must stay local was about to leave."""

    def __init__(self, recipient: str) -> None:
        message = _("This is kept local, so it was not sent to %(provider)s. Release it, or choose a local model.")
        super().__init__(message % {"provider": recipient})


class OutsideError(Rejection):
    """A server, a search engine or a page let the person down. The message says which, and what to do."""

    status = 424
