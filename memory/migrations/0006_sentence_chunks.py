"""Adds a chunk for each of a person's sentences. The worker makes those of old turns, which keep their vectors."""

from django.db import migrations, models

SIDES = [(0, "Said"), (1, "Replied"), (2, "Both"), (3, "Sentence")]


class Migration(migrations.Migration):
    dependencies = [("memory", "0005_facts")]

    operations = [
        migrations.AlterField("chunk", "side", models.PositiveSmallIntegerField(choices=SIDES)),
        migrations.AlterField("sparechunk", "side", models.PositiveSmallIntegerField(choices=SIDES)),
        migrations.RunSQL("UPDATE memory_event SET embedder = 0 WHERE embedder <> 0", migrations.RunSQL.noop),
    ]
