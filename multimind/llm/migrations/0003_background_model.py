from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("llm", "0002_cached_tokens_and_refusals"),
    ]

    operations = [
        migrations.AddField(
            model_name="chatmodel",
            name="for_background",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="It writes titles, summaries, facts and insights in place of each agent's model, so choose a cheap one. Unless it is local, agents on a local model keep their own.",
                verbose_name="for background work",
            ),
        ),
    ]
