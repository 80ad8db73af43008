from django.apps.registry import Apps
from django.db import migrations


def mark_undone_revisions(apps: Apps, schema_editor: object) -> None:
    """Release 1.0 left an undone export's versions of the shared profile unmarked, so they would count as here."""
    undone = apps.get_model("imports", "Import").objects.filter(status="undone", format="multimind")
    emptied = apps.get_model("identities", "Profile").objects.filter(user__in=undone.values("user"), entries=None)
    revisions = apps.get_model("documents", "Revision").objects
    revisions.filter(document__in=emptied.values("id"), source_id=None).update(taken_back=True)


class Migration(migrations.Migration):
    dependencies = [
        ("documents", "0001_initial"),
        ("identities", "0001_initial"),
        ("imports", "0002_settings_in_reports"),
    ]

    operations = [migrations.RunPython(mark_undone_revisions, migrations.RunPython.noop)]
