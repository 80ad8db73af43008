from django.db.models import QuerySet
from django.http import StreamingHttpResponse

from multimind.privacy.api import serializers
from multimind.privacy.erasure import receipts_of
from multimind.privacy.export import export_download
from multimind.privacy.models import Erasure
from multimind.web.routes import Route, Routes


class ReceiptRoutes(Routes):
    @Route("GET", lists=serializers.ReceiptSerializer)
    def all(self) -> QuerySet[Erasure]:
        """The caller's receipts, newest first."""
        return receipts_of(self.user)


class ExportRoutes(Routes):
    allowed_when_locked = True

    @Route("GET", responses={(200, "application/zip"): bytes})
    def download(self) -> StreamingHttpResponse:
        """A zip of everything about the caller, which `imports/` reads back."""
        return export_download(self.user)
