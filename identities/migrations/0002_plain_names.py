from django.db import migrations


class Migration(migrations.Migration):
    """Renames models, and leaves their tables as they are."""

    dependencies = [("identities", "0001_initial")]

    operations = [
        migrations.AlterModelTable(name="acquaintance", table="identities_acquaintance"),
        migrations.RenameModel(old_name="Acquaintance", new_name="AgentSettings"),
    ]
