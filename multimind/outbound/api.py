"""Routes for what a person's calls cost, and for their own keys."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from multimind.llm import own_keys
from multimind.llm.models import Provider
from multimind.outbound.usage import own_usage
from multimind.web.routes import Route, Routes


class Dollars(serializers.DecimalField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(max_digits=None, decimal_places=12, **kwargs)


class MonthCostSerializer(serializers.Serializer):
    month = serializers.DateField(help_text="Its first day. Months are in UTC.")
    tokens = serializers.IntegerField()
    site_cost = Dollars(help_text="In US dollars, paid with the site's keys.")
    own_cost = Dollars(help_text="In US dollars, paid with the person's own keys.")


class ModelCostSerializer(MonthCostSerializer):
    provider = serializers.CharField(source="name")
    model = serializers.CharField()


class BudgetSerializer(serializers.Serializer):
    amount = Dollars()
    spent = Dollars()
    warning = serializers.CharField(help_text="Empty until most of it is spent.")


class OwnUsageSerializer(serializers.Serializer):
    budget = BudgetSerializer(allow_null=True)
    months = MonthCostSerializer(many=True)
    models = ModelCostSerializer(many=True, help_text="This month's.")


class ProviderKeySerializer(serializers.Serializer):
    id = serializers.UUIDField(read_only=True, help_text="The provider's.")
    name = serializers.CharField(read_only=True)
    host = serializers.CharField(read_only=True, help_text="Where the key is sent.")
    key = serializers.CharField(write_only=True)
    has_key = serializers.SerializerMethodField()
    in_use = serializers.SerializerMethodField(help_text="False once the provider's address has changed.")

    def get_has_key(self, provider: Any) -> bool:
        return bool(provider.keys)

    def get_in_use(self, provider: Any) -> bool:
        return any(key.is_in_use for key in provider.keys)


class UsageRoutes(Routes):
    @Route("GET", "usage/", answer=OwnUsageSerializer)
    def usage(self) -> dict[str, Any]:
        """What the caller's calls cost in each of the last twelve months, and their budget."""
        return own_usage(self.user)

    @Route("GET", "provider-keys/", lists=ProviderKeySerializer)
    def keys(self) -> QuerySet[Provider]:
        """The providers for which the caller can give their own key. A key is never shown."""
        return own_keys.providers_for(self.user)

    @Route("PUT", "provider-keys/<uuid:id>/", body=ProviderKeySerializer, answer=ProviderKeySerializer)
    def save_key(self, id: UUID) -> Provider:
        """Use this key for the caller's calls to the provider, outside their budget."""
        own_keys.own_key_save(user=self.user, provider=self._provider(id), **self.given)
        return self._provider(id)

    @Route("DELETE", "provider-keys/<uuid:id>/")
    def remove_key(self, id: UUID) -> None:
        """Go back to the site's key."""
        own_keys.own_key_remove(user=self.user, provider=self._provider(id))

    def _provider(self, id: UUID) -> Provider:
        return get_object_or_404(own_keys.providers_for(self.user), pk=id)


urlpatterns = UsageRoutes.under()
