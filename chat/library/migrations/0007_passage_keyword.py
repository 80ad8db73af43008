from django.db import migrations


class Migration(migrations.Migration):
    """Renames a model, and leaves its table as it is."""

    dependencies = [("library", "0006_read_again")]

    operations = [
        migrations.AlterModelTable(name="keyword", table="library_keyword"),
        migrations.RenameModel(old_name="Keyword", new_name="PassageKeyword"),
    ]
