from memory.api import events, facts, files, insights, texts

urlpatterns = [
    *events.EventRoutes.under("agents/<uuid:id>/memories/"),
    *insights.InsightRoutes.under("agents/<uuid:id>/insights/"),
    *texts.NoteRoutes.under("agents/<uuid:id>/notes/"),
    *texts.BlockRoutes.under("agents/<uuid:id>/blocks/"),
    *files.FileRoutes.under("agents/<uuid:id>/"),
    *facts.FactRoutes.under("agents/<uuid:id>/"),
    *facts.LentFactRoutes.under("lent-facts/"),
]
