"""The console's page on scrubs and backups, as routes for administrators."""

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from multimind.accounts.api.access import IsAdministrator
from multimind.privacy.upkeep import administration
from multimind.privacy.upkeep.models import Backup, Schedule, Scrub
from multimind.web.api import caller, validated

RUN_FIELDS = ["id", "status", "created_at", "started_at", "ended_at", "problem", "explanation"]


class ScheduleSerializer(serializers.ModelSerializer):
    quiet_hour = serializers.IntegerField(min_value=0, max_value=23, required=False)

    class Meta:
        model = Schedule
        exclude = ["id"]


class RunSerializer(serializers.ModelSerializer):
    status = serializers.CharField(help_text="`queued`, `running`, `done` or `failed`.")
    explanation = serializers.CharField(help_text="The problem in words.")


class ScrubSerializer(RunSerializer):
    remaining = serializers.ListField(child=serializers.CharField(), help_text="Named as on a receipt.")
    remedies = serializers.ListField(child=serializers.CharField(), help_text="What each remaining step needs.")

    class Meta:
        model = Scrub
        fields = [*RUN_FIELDS, "erasures", "remaining", "remedies"]


class BackupSerializer(RunSerializer):
    class Meta:
        model = Backup
        fields = [*RUN_FIELDS, "file_name", "size", "expires_at"]


class OneSchedule(generics.GenericAPIView):
    permission_classes = [IsAdministrator]
    serializer_class = ScheduleSerializer

    def get(self, request: Request) -> Response:
        """When the site scrubs and backs up."""
        return Response(ScheduleSerializer(Schedule.current()).data)

    def patch(self, request: Request) -> Response:
        """Change the quiet hour, or the backups."""
        changes = validated(ScheduleSerializer, request.data, partial=True)
        return Response(ScheduleSerializer(administration.schedule_update(by=caller(request), **changes)).data)


class Scrubs(generics.ListAPIView):
    """Scrubs, newest first."""

    permission_classes = [IsAdministrator]
    queryset = Scrub.objects.all()
    serializer_class = ScrubSerializer

    @extend_schema(request=None, responses={202: ScrubSerializer})
    def post(self, request: Request) -> Response:
        """Scrub now. The list shows how it goes."""
        return Response(ScrubSerializer(administration.run_start(by=caller(request), model=Scrub)).data, 202)


class Backups(generics.ListAPIView):
    """The site's own backups, newest first."""

    permission_classes = [IsAdministrator]
    queryset = Backup.objects.all()
    serializer_class = BackupSerializer

    @extend_schema(request=None, responses={202: BackupSerializer})
    def post(self, request: Request) -> Response:
        """Back up now. The list shows how it goes."""
        return Response(BackupSerializer(administration.run_start(by=caller(request), model=Backup)).data, 202)
