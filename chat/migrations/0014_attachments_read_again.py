from django.db import migrations, models

# Those from before the upgrade to release 3.0. A picture is read as it is seen, and plain text hides nothing.
MARK = r"""
    UPDATE chat_attachment SET read_again = true
    WHERE created_at < (SELECT max(applied) FROM django_migrations WHERE app = 'chat' AND name = '0008_read_files')
    AND quoted_id IS NULL AND media_type NOT LIKE 'image/%'
    AND NOT (media_type = 'text/plain' AND name ~* '\.(txt|md)$')
"""


class Migration(migrations.Migration):
    dependencies = [("chat", "0013_quotations")]

    operations = [
        migrations.AddField("attachment", "read_again", models.BooleanField(db_default=False, default=False)),
        migrations.AddIndex(
            "attachment",
            models.Index(fields=["created_at"], condition=models.Q(read_again=True), name="attachment_to_read"),
        ),
        migrations.RunSQL(MARK, migrations.RunSQL.noop),
    ]
