from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers, viewsets
from rest_framework.routers import SimpleRouter

from chat.roles.services import LISTS, choices_for, role_delete
from multimind.accounts.api.audited import Audited
from multimind.accounts.roles import Role


def _ids(of: str) -> serializers.ListField:
    help_text = f"Ids of {of}. Null means all."
    return serializers.ListField(child=serializers.UUIDField(), required=False, allow_null=True, help_text=help_text)


class RoleSerializer(serializers.ModelSerializer):
    models = _ids("models")
    agents = _ids("other people's published agents")
    tool_servers = _ids("tool servers")

    class Meta:
        model = Role
        fields = "__all__"

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        """Refuses a new id that names nothing. One that the role has may stay: its agent may be published again."""
        for name in LISTS:
            new = set(given.get(name) or ()) - set(getattr(self.instance, name, None) or ())
            if unknown := new - set(choices_for(name).filter(pk__in=new).values_list("pk", flat=True)):
                raise serializers.ValidationError({name: _("%(id)s is not one of these.") % {"id": min(unknown)}})
        return given


class Roles(Audited, viewsets.ModelViewSet):
    """What people may use and spend. Deleting a role that is in use is 409."""

    queryset = Role.objects.all()
    serializer_class = RoleSerializer

    def remove(self, instance: Role) -> None:
        role_delete(role=instance)


router = SimpleRouter(use_regex_path=False)
router.register("admin/roles", Roles, "admin-role")
urlpatterns = router.urls
