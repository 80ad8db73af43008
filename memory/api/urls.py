from memory.api import blocks, events, facts, files, insights, notes

urlpatterns = [
    *events.EventRoutes.under("agents/<uuid:id>/memories/"),
    *insights.InsightRoutes.under("agents/<uuid:id>/insights/"),
    *notes.NoteRoutes.under("agents/<uuid:id>/notes/"),
    *blocks.BlockRoutes.under("agents/<uuid:id>/blocks/"),
    *files.FileRoutes.under("agents/<uuid:id>/"),
    *facts.FactRoutes.under("agents/<uuid:id>/"),
    *facts.LentFactRoutes.under("lent-facts/"),
]
