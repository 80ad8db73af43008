"""The console's page on scrubs and backups, as routes for administrators."""

from django.db.models import QuerySet
from rest_framework import serializers

from multimind.accounts.api.access import IsAdministrator
from multimind.privacy.upkeep import administration
from multimind.privacy.upkeep.models import Backup, Schedule, Scrub
from multimind.web.routes import Route, Routes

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


class UpkeepRoutes(Routes):
    permission_classes = [IsAdministrator]

    @Route("GET", "schedule/", answer=ScheduleSerializer)
    def schedule(self) -> Schedule:
        """When the site scrubs and backs up."""
        return Schedule.current()

    @Route("PATCH", "schedule/", body=ScheduleSerializer, answer=ScheduleSerializer)
    def reschedule(self) -> Schedule:
        """Change the quiet hour, or the backups."""
        return administration.schedule_update(by=self.user, **self.changes)

    @Route("GET", "scrubs/", lists=ScrubSerializer)
    def scrubs(self) -> QuerySet[Scrub]:
        """Scrubs, newest first."""
        return Scrub.objects.all()

    @Route("POST", "scrubs/", answer=ScrubSerializer, status=202)
    def scrub(self) -> Scrub:
        """Scrub now. The list shows how it goes."""
        return administration.run_start(by=self.user, model=Scrub)

    @Route("GET", "backups/", lists=BackupSerializer)
    def backups(self) -> QuerySet[Backup]:
        """The site's own backups, newest first."""
        return Backup.objects.all()

    @Route("POST", "backups/", answer=BackupSerializer, status=202)
    def back_up(self) -> Backup:
        """Back up now. The list shows how it goes."""
        return administration.run_start(by=self.user, model=Backup)
