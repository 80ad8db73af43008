from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser

from chat.library import reading, services
from chat.library.models import Document, Passage
from chat.library.search import search
from identities.api.routes import OfAgent
from multimind.accounts.models import User
from multimind.web.routes import Route, Routes


class DocumentSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="document.id")
    name = serializers.CharField(source="document.name")
    media_type = serializers.CharField(source="document.media_type")
    size = serializers.IntegerField(source="document.size", help_text="In bytes.")
    pages = serializers.IntegerField(source="document.pages", allow_null=True, help_text="Or sheets, slides, chapters.")
    shared = serializers.BooleanField(source="document.shared")
    is_own = serializers.BooleanField()
    status = serializers.CharField(
        help_text="`reading` a scan, `failed` at reading, `embedding` (its words can be searched already), or `ready`."
    )
    done = serializers.IntegerField(help_text="Of `total` pages or passages, while it is not ready.")
    total = serializers.IntegerField()
    problem = serializers.SerializerMethodField(help_text="Why reading failed.")
    unread = serializers.JSONField(
        source="document.unread", help_text="Each kind of thing in it that was not read, with its pages."
    )
    read_again = serializers.BooleanField(
        source="document.read_again", help_text="Whether it has an earlier release's text, which only its owner gets."
    )
    is_outdated = serializers.BooleanField(help_text="Whether the caller has since added another file of its name.")
    created_at = serializers.DateTimeField(source="document.created_at")

    def get_problem(self, listed: reading.Listed) -> str:
        return listed.document.problem if listed.is_own else ""


class DocumentFileSerializer(serializers.Serializer):
    file = serializers.FileField()


class NewDocumentSerializer(DocumentFileSerializer):
    shared = serializers.BooleanField(default=False, help_text="With everyone who uses the agent. For its owner only.")


class DocumentSharingSerializer(serializers.Serializer):
    shared = serializers.BooleanField()


class PassageSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    document = serializers.UUIDField(source="document_id")
    name = serializers.CharField(source="document.name")
    page = serializers.IntegerField(allow_null=True)
    heading = serializers.CharField()
    header = serializers.CharField(help_text="Of the table whose rows it holds.")
    text = serializers.CharField()


class PassageQuerySerializer(serializers.Serializer):
    q = serializers.CharField(max_length=2000)


class PageFilterSerializer(serializers.Serializer):
    page = serializers.IntegerField(required=False, min_value=1, max_value=10**6)


def _listed(user: User, document: Document) -> reading.Listed:
    return reading.listing(user, document.agent, [document])[0]


class UploadRoutes(OfAgent):
    parser_classes = [MultiPartParser]

    @Route("GET", "documents/", lists=DocumentSerializer)
    def all(self) -> list[reading.Listed]:
        """The caller's documents with this agent and those that its owner shares, newest first."""
        return reading.listing(self.user, self.agent)

    @Route("POST", "documents/", body=NewDocumentSerializer, answer=DocumentSerializer, status=201)
    def add(self) -> reading.Listed:
        """Add a document. The same file again adds nothing."""
        return _listed(self.user, services.document_add(user=self.user, agent=self.usable_agent, **self.given))

    @Route(
        "POST",
        "documents/<uuid:document_id>/replace/",
        body=DocumentFileSerializer,
        answer=DocumentSerializer,
        status=201,
    )
    def replace(self, document_id: UUID) -> reading.Listed:
        """Put a new document, with a new id, in this one's place."""
        old = reading.library_document(self.user, self.agent, document_id)
        return _listed(self.user, services.document_replace(user=self.user, document=old, **self.given))


class LibraryRoutes(OfAgent):
    @Route("GET", "documents/<uuid:document_id>/", answer=DocumentSerializer)
    def read(self, document_id: UUID) -> reading.Listed:
        """A document, with how far the work on it has got."""
        return _listed(self.user, reading.library_document(self.user, self.agent, document_id))

    @Route("PATCH", "documents/<uuid:document_id>/", body=DocumentSharingSerializer, answer=DocumentSerializer)
    def share(self, document_id: UUID) -> reading.Listed:
        """Share a document with everyone who uses the agent, or stop sharing it."""
        document = reading.library_document(self.user, self.agent, document_id)
        services.document_share(user=self.user, document=document, **self.given)
        return _listed(self.user, document)

    @Route("DELETE", "documents/<uuid:document_id>/")
    def erase(self, document_id: UUID) -> None:
        """Erase a document, with its passages and citations."""
        services.document_delete(user=self.user, document=reading.library_document(self.user, self.agent, document_id))

    @Route("GET", "passages/", query=PassageQuerySerializer, lists=PassageSerializer)
    def find(self) -> list[Passage]:
        """Search the library, best first."""
        documents = list(Document.objects.library_of(self.user, self.agent))
        return search(self.user, self.agent, documents, self.query["q"], strict=False)


class DocumentRoutes(Routes):
    @Route("POST", "attachments/<uuid:id>/keep/", answer=DocumentSerializer, status=201)
    def keep(self, id: UUID) -> reading.Listed:
        """Copy one of the caller's attachments into the agent's library."""
        attachment = reading.own_attachment(self.user, id)
        return _listed(self.user, services.attachment_keep(user=self.user, attachment=attachment))

    @Route("GET", "documents/<uuid:id>/passages/", query=PageFilterSerializer, lists=PassageSerializer)
    def passages(self, id: UUID) -> QuerySet[Passage]:
        """A document's passages in order, or those of one page."""
        return reading.passages_of(reading.visible_document(self.user, id)).filter(**self.query)

    @Route("GET", "passages/<uuid:id>/", answer=PassageSerializer)
    def passage(self, id: UUID) -> Passage:
        """A passage that a reply cites."""
        return get_object_or_404(reading.visible_passages(self.user), pk=id)

    @Route("GET", "documents/<uuid:id>/original/", responses={(200, "*/*"): bytes})
    def original(self, id: UUID) -> HttpResponse:
        """A document's file, as it was uploaded."""
        return reading.original_download(reading.visible_document(self.user, id))


urlpatterns = [
    *UploadRoutes.under("agents/<uuid:id>/"),
    *LibraryRoutes.under("agents/<uuid:id>/"),
    *DocumentRoutes.under(),
]
