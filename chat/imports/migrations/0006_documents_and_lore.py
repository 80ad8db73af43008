from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("imports", "0005_folders"),
    ]

    operations = [
        migrations.AlterField(
            model_name="addition",
            name="kind",
            field=models.CharField(
                choices=[
                    ("agent", "Agent"),
                    ("conversation", "Conversation"),
                    ("message", "Message"),
                    ("revision", "Revision"),
                    ("insight", "Insight"),
                    ("fact", "Fact"),
                    ("setting", "Setting"),
                    ("folder", "Folder"),
                    ("document", "Document"),
                ],
                max_length=12,
            ),
        ),
        migrations.AlterField(
            model_name="import",
            name="format",
            field=models.CharField(
                blank=True,
                choices=[
                    ("multimind", "MultiMind export"),
                    ("chatgpt", "ChatGPT"),
                    ("claude", "Claude"),
                    ("open_webui", "Open WebUI"),
                    ("sillytavern", "SillyTavern"),
                    ("card", "Character card"),
                    ("lore", "Lore book"),
                    ("letta", "Letta"),
                    ("workspace", "Agent folder"),
                    ("skill", "Skill"),
                    ("transcript", "Transcript"),
                    ("identities", "Identities"),
                    ("core_memory", "Core Memory"),
                ],
                max_length=20,
            ),
        ),
    ]
