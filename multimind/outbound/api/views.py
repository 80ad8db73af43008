from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from multimind.llm import own_keys
from multimind.llm.models import Provider
from multimind.outbound.api.serializers import OwnUsageSerializer, ProviderKeySerializer
from multimind.outbound.usage import own_usage
from multimind.web.routes import Route, Routes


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
