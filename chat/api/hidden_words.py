from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers

from multimind.outbound.standins.words import Origin, Word, word_erase, word_set, words_of
from multimind.web.api import validated
from multimind.web.routes import Route, Routes


class HiddenWordSerializer(serializers.Serializer):
    text = serializers.CharField()
    hidden = serializers.BooleanField(
        default=True, help_text="False lets the word go as written, even if it is guessed."
    )
    origin = serializers.ChoiceField(Origin.choices, read_only=True)


class HiddenWordRoutes(Routes):
    @Route("GET", lists=HiddenWordSerializer)
    def all(self) -> list[Word]:
        """The words that get a stand-in at an outside provider, besides those found in each request."""
        return words_of(self.user)[::-1]

    @Route("POST", body=HiddenWordSerializer, answer=HiddenWordSerializer, status=201)
    def add(self) -> Word:
        """Hide a word from outside providers, whichever agent sends it, or unhide one."""
        row = word_set(user=self.user, **self.given)
        return Word(row.text, Origin.LISTED if row.hidden else Origin.UNHIDDEN)

    @Route("DELETE", parameters=[OpenApiParameter("text", required=True)])
    def erase(self) -> None:
        """Erase a word from the list. It can be learnt again."""
        word_erase(user=self.user, text=validated(HiddenWordSerializer, self.request.query_params)["text"])
