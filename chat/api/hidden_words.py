from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from multimind.outbound.standins.words import Origin, Word, word_erase, word_set, words_of
from multimind.web.api import caller, listed, validated


class HiddenWordSerializer(serializers.Serializer):
    text = serializers.CharField()
    hidden = serializers.BooleanField(
        default=True, help_text="False lets the word go as written, even if it is guessed."
    )
    origin = serializers.ChoiceField(Origin.choices, read_only=True)


class HiddenWordList(GenericAPIView):
    @extend_schema(responses=HiddenWordSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The words that get a stand-in at an outside provider, besides those found in each request."""
        return listed(request, words_of(caller(request))[::-1], HiddenWordSerializer)

    @extend_schema(request=HiddenWordSerializer, responses={201: HiddenWordSerializer})
    def post(self, request: Request) -> Response:
        """Hide a word from outside providers, whichever agent sends it, or unhide one."""
        row = word_set(user=caller(request), **validated(HiddenWordSerializer, request.data))
        word = Word(row.text, Origin.LISTED if row.hidden else Origin.UNHIDDEN)
        return Response(HiddenWordSerializer(word).data, status=201)

    @extend_schema(parameters=[OpenApiParameter("text", required=True)], responses={204: None})
    def delete(self, request: Request) -> Response:
        """Erase a word from the list. It can be learnt again."""
        word_erase(user=caller(request), text=validated(HiddenWordSerializer, request.query_params)["text"])
        return Response(status=204)
