from django.db.models import QuerySet
from rest_framework import serializers

from multimind.llm.models import ChatModel
from multimind.web.routes import Route, Routes


class OfferedModelSerializer(serializers.ModelSerializer):
    provider = serializers.CharField(source="provider.name")
    is_local = serializers.BooleanField()

    class Meta:
        model = ChatModel
        fields = [
            "id",
            "name",
            "provider",
            "is_local",
            "is_default",
            "context_tokens",
            "supports_tools",
            "sees_pictures",
            "input_price",
            "cached_price",
            "output_price",
        ]


class ModelRoutes(Routes):
    @Route("GET", "models/", lists=OfferedModelSerializer, name="models")
    def offered(self) -> QuerySet[ChatModel]:
        """The models that the caller's role allows, and that an agent, a conversation or one reply can choose."""
        return ChatModel.objects.offered_to(self.user)


urlpatterns = ModelRoutes.under()
