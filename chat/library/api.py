from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chat.library import reading, services
from chat.library.models import Document
from chat.library.search import search
from identities.access import known_agent, usable_agent
from multimind.web.api import caller, listed, validated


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


def _answer(request: Request, document: Document, status: int = 200) -> Response:
    return Response(DocumentSerializer(reading.listing(caller(request), document.agent, [document])[0]).data, status)


def _document(request: Request, id: UUID, document_id: UUID) -> Document:
    return reading.library_document(request.user, known_agent(request.user, id), document_id)


class Documents(GenericAPIView):
    parser_classes = [MultiPartParser]

    @extend_schema(responses=DocumentSerializer(many=True))
    def get(self, request: Request, id: UUID) -> Response:
        """The caller's documents with this agent and those that its owner shares, newest first."""
        return listed(request, reading.listing(caller(request), known_agent(request.user, id)), DocumentSerializer)

    @extend_schema(request=NewDocumentSerializer, responses={201: DocumentSerializer})
    def post(self, request: Request, id: UUID) -> Response:
        """Add a document. The same file again adds nothing."""
        agent, given = usable_agent(request.user, id), validated(NewDocumentSerializer, request.data)
        return _answer(request, services.document_add(user=caller(request), agent=agent, **given), 201)


class OneDocument(APIView):
    @extend_schema(responses=DocumentSerializer)
    def get(self, request: Request, id: UUID, document_id: UUID) -> Response:
        """A document, with how far the work on it has got."""
        return _answer(request, _document(request, id, document_id))

    @extend_schema(request=DocumentSharingSerializer, responses=DocumentSerializer)
    def patch(self, request: Request, id: UUID, document_id: UUID) -> Response:
        """Share a document with everyone who uses the agent, or stop sharing it."""
        document = _document(request, id, document_id)
        given = validated(DocumentSharingSerializer, request.data)
        services.document_share(user=caller(request), document=document, **given)
        return _answer(request, document)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: UUID, document_id: UUID) -> Response:
        """Erase a document, with its passages and citations."""
        services.document_delete(user=caller(request), document=_document(request, id, document_id))
        return Response(status=204)


class Replace(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=DocumentFileSerializer, responses={201: DocumentSerializer})
    def post(self, request: Request, id: UUID, document_id: UUID) -> Response:
        """Put a new document, with a new id, in this one's place."""
        old, given = _document(request, id, document_id), validated(DocumentFileSerializer, request.data)
        return _answer(request, services.document_replace(user=caller(request), document=old, **given), 201)


class Keep(APIView):
    @extend_schema(request=None, responses={201: DocumentSerializer})
    def post(self, request: Request, id: UUID) -> Response:
        """Copy one of the caller's attachments into the agent's library."""
        attachment = reading.own_attachment(request.user, id)
        return _answer(request, services.attachment_keep(user=caller(request), attachment=attachment), 201)


class LibrarySearch(GenericAPIView):
    @extend_schema(parameters=[PassageQuerySerializer], responses=PassageSerializer(many=True))
    def get(self, request: Request, id: UUID) -> Response:
        """Search the library, best first."""
        user, agent = caller(request), known_agent(request.user, id)
        query = validated(PassageQuerySerializer, request.query_params)["q"]
        found = search(user, agent, list(Document.objects.library_of(user, agent)), query, strict=False)
        return listed(request, found, PassageSerializer)


class Passages(GenericAPIView):
    @extend_schema(parameters=[PageFilterSerializer], responses=PassageSerializer(many=True))
    def get(self, request: Request, id: UUID) -> Response:
        """A document's passages in order, or those of one page."""
        passages = reading.passages_of(reading.visible_document(request.user, id))
        return listed(
            request, passages.filter(**validated(PageFilterSerializer, request.query_params)), PassageSerializer
        )


class OnePassage(APIView):
    @extend_schema(responses=PassageSerializer)
    def get(self, request: Request, id: UUID) -> Response:
        """A passage that a reply cites."""
        return Response(PassageSerializer(get_object_or_404(reading.visible_passages(request.user), pk=id)).data)


class OriginalFile(APIView):
    @extend_schema(responses={(200, "*/*"): bytes})
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """A document's file, as it was uploaded."""
        return reading.original_download(reading.visible_document(request.user, id))


urlpatterns = [
    path("agents/<uuid:id>/documents/", Documents.as_view(), name="documents"),
    path("agents/<uuid:id>/documents/<uuid:document_id>/", OneDocument.as_view(), name="document"),
    path("agents/<uuid:id>/documents/<uuid:document_id>/replace/", Replace.as_view(), name="document-replace"),
    path("agents/<uuid:id>/passages/", LibrarySearch.as_view(), name="passage-search"),
    path("attachments/<uuid:id>/keep/", Keep.as_view(), name="attachment-keep"),
    path("documents/<uuid:id>/original/", OriginalFile.as_view(), name="document-original"),
    path("documents/<uuid:id>/passages/", Passages.as_view(), name="document-passages"),
    path("passages/<uuid:id>/", OnePassage.as_view(), name="passage"),
]
