from django.apps import AppConfig
from django.db.models.signals import post_migrate

from multimind.privacy.upkeep import statistics


class UpkeepConfig(AppConfig):
    name = "multimind.privacy.upkeep"

    def ready(self) -> None:
        post_migrate.connect(statistics.withhold, sender=self)
