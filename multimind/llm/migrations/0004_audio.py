from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("llm", "0003_background_model"),
    ]

    operations = [
        migrations.AddField(
            model_name="provider",
            name="speech_model",
            field=models.CharField(
                blank=True,
                db_default="",
                default="",
                help_text="One that answers at /audio/speech, such as tts-1. Without one, each browser uses its own voices.",
                max_length=200,
                verbose_name="model for reading aloud",
            ),
        ),
        migrations.AddField(
            model_name="provider",
            name="speech_voice",
            field=models.CharField(
                blank=True,
                db_default="alloy",
                default="alloy",
                help_text="Exactly as the provider spells it.",
                max_length=200,
                verbose_name="voice",
            ),
        ),
        migrations.AddField(
            model_name="provider",
            name="transcription_model",
            field=models.CharField(
                blank=True,
                db_default="",
                default="",
                help_text="One that answers at /audio/transcriptions, such as whisper-1. Without one, nobody can dictate.",
                max_length=200,
                verbose_name="model for dictation",
            ),
        ),
    ]
