import uuid

import django.db.models.deletion
import django.utils.timezone
import pgvector.django.halfvec
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("identities", "0002_plain_names"),
        ("memory", "0004_plain_names"),
        ("privacy", "0002_release_2"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Fact",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("text", models.TextField()),
                (
                    "subject",
                    models.CharField(
                        choices=[
                            ("health", "Health and safety"),
                            ("people", "People and pets"),
                            ("home", "Home"),
                            ("work", "Work and study"),
                            ("tastes", "Tastes and habits"),
                            ("plans", "Plans"),
                            ("other", "Other things"),
                        ],
                        default="other",
                        max_length=10,
                    ),
                ),
                ("quote", models.TextField(blank=True)),
                ("said_at", models.DateTimeField()),
                ("starts_on", models.DateField(null=True)),
                ("ends_on", models.DateField(null=True)),
                ("pinned", models.BooleanField(default=False)),
                ("own_words", models.BooleanField(default=False)),
                ("is_news", models.BooleanField(default=False)),
                ("lineage", models.UUIDField(db_index=True, default=uuid.uuid4)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="identities.agent"
                    ),
                ),
                (
                    "replaced_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="replaced",
                        to="memory.fact",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FactVector",
            fields=[
                (
                    "fact",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="vector",
                        serialize=False,
                        to="memory.fact",
                    ),
                ),
                ("embedder", models.PositiveIntegerField()),
                ("vector", pgvector.django.halfvec.HalfVectorField()),
            ],
        ),
        migrations.CreateModel(
            name="FactReader",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("paused", models.BooleanField(default=False)),
                ("read_at", models.DateTimeField(null=True)),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("done", "The last reading succeeded."),
                            ("unreadable", "Reading has stopped for now: the model's answer could not be understood."),
                            ("unanswered", "Reading has stopped for now: the model did not answer."),
                            (
                                "no_model",
                                "Reading has stopped for now: this agent may use no model that is fit for it.",
                            ),
                            ("over_quota", "Reading has stopped for now: your daily quota is used up."),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="identities.agent"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FactSource",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "fact",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sources",
                        to="memory.fact",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="privacy.source"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FactTurn",
            fields=[
                (
                    "source",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="privacy.source",
                    ),
                ),
                ("conversation_id", models.UUIDField(db_index=True)),
                (
                    "state",
                    models.CharField(
                        choices=[("queued", "Queued"), ("read", "Read"), ("aside", "Aside"), ("excluded", "Excluded")],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("history", models.BooleanField(default=False)),
                ("due_at", models.DateTimeField()),
                ("failures", models.PositiveSmallIntegerField(default=0)),
                (
                    "reader",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="turns", to="memory.factreader"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="fact",
            name="turn",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name="facts", to="memory.factturn"
            ),
        ),
        migrations.CreateModel(
            name="Loan",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("ended", models.BooleanField(default=False)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="identities.agent"
                    ),
                ),
                (
                    "fact",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="loans",
                        to="memory.fact",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="factreader",
            constraint=models.UniqueConstraint(fields=("user", "agent"), name="fact_reader_once"),
        ),
        migrations.AddConstraint(
            model_name="factsource",
            constraint=models.UniqueConstraint(fields=("fact", "source"), name="fact_source_once"),
        ),
        migrations.AddIndex(
            model_name="factturn",
            index=models.Index(
                condition=models.Q(("state", "queued")), fields=["reader", "due_at"], name="turn_to_read"
            ),
        ),
        migrations.AddIndex(
            model_name="fact",
            index=models.Index(fields=["user", "agent", "said_at"], name="fact_owner"),
        ),
        migrations.AddConstraint(
            model_name="loan",
            constraint=models.UniqueConstraint(fields=("fact", "agent"), name="loan_once"),
        ),
    ]
