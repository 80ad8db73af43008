import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
import pgvector.django.halfvec
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("memory", "0001_initial"),  # which adds pgvector
        ("chat", "0005_document_caveats"),
        ("identities", "0002_plain_names"),
        ("privacy", "0003_scrub_stamps"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Document",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("shared", models.BooleanField(default=False)),
                ("name", models.CharField(max_length=200)),
                ("media_type", models.CharField(max_length=100)),
                ("size", models.PositiveIntegerField(default=0)),
                ("digest", models.CharField(blank=True, max_length=64)),
                ("pages", models.PositiveIntegerField(null=True)),
                ("pages_to_read", models.PositiveIntegerField(default=0)),
                ("problem", models.TextField(blank=True)),
                ("passage_count", models.PositiveIntegerField(default=0)),
                ("cards", models.BinaryField(default=b"")),
                ("embedder", models.PositiveIntegerField(default=0)),
                ("embedded", models.PositiveIntegerField(default=0)),
                ("sketches", models.BinaryField(default=b"")),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="identities.agent"
                    ),
                ),
                (
                    "attachment",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="chat.attachment",
                    ),
                ),
                (
                    "kept_from",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="privacy.source"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "ordering": ["created_at", "id"],
            },
        ),
        migrations.CreateModel(
            name="Original",
            fields=[
                (
                    "document",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="library.document",
                    ),
                ),
                ("data", models.BinaryField()),
                (
                    "transcript",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Keyword",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("block", models.PositiveIntegerField()),
                ("term", models.TextField(db_collation="C")),
                ("postings", models.BinaryField()),
                (
                    "document",
                    models.ForeignKey(
                        db_column="shelf_id",
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="library.document",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("document", "term", "block"), name="passage_keyword_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Passage",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
                ("page", models.PositiveIntegerField(null=True)),
                ("heading", models.TextField(blank=True)),
                ("header", models.TextField(blank=True)),
                ("text", models.TextField()),
                ("vector", pgvector.django.halfvec.HalfVectorField(null=True)),
                (
                    "document",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="passages",
                        to="library.document",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["document", "page"], name="passage_page")],
                "constraints": [models.UniqueConstraint(fields=("document", "number"), name="passage_once")],
            },
        ),
    ]
