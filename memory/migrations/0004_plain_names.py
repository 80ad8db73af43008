from django.db import migrations


class Migration(migrations.Migration):
    """Renames models, and leaves their tables as they are."""

    dependencies = [("memory", "0003_spare_chunks")]

    operations = [
        migrations.AlterModelTable(name="shelf", table="memory_shelf"),
        migrations.RenameModel(old_name="Shelf", new_name="EventIndex"),
        migrations.AlterModelTable(name="drawer", table="memory_drawer"),
        migrations.RenameModel(old_name="Drawer", new_name="IndexBlock"),
    ]
