from django.urls import include, path

from memory.views import facts, files, insights, page, texts

app_name = "memory"

of_one_agent = [
    path("publish/", files.publish, name="publish"),
    path("files/", files.browse, name="files"),
    path("files/save/", files.save, name="file-save"),
    path("files/new/", files.new, name="file-new"),
    path("files/history/", files.history, name="file-history"),
    *(
        path(f"files/{action}/", files.act, {"action": action}, name=f"file-{action}")
        for action in ("start", "promote", "enable", "delete")
    ),
    path("memory/", page.page, name="page"),
    path("memory/events/", page.events, name="events"),
    path("memory/progress/", page.progress, name="progress"),
    path("memory/facts/", facts.facts, name="facts"),
    path("memory/facts/new/", facts.write, name="fact-new"),
    path("memory/facts/reading/", facts.reading, name="fact-reading"),
    path("memory/facts/news/", facts.news, name="fact-news"),
    path("memory/facts/<uuid:fact_id>/", facts.write, name="fact"),
    path("memory/facts/<uuid:fact_id>/pin/", facts.pin, name="fact-pin"),
    path("memory/facts/<uuid:fact_id>/lend/", facts.lend, name="fact-lend"),
    path("memory/facts/<uuid:fact_id>/loan/", facts.loan, name="fact-loan"),
    path("memory/offers/<uuid:fact_id>/", facts.offer, name="loan-offer"),
    path("memory/insights/", insights.insights, name="insights"),
    path("memory/insights/<uuid:insight_id>/", insights.correct, name="insight-correct"),
    path("memory/insights/<uuid:insight_id>/pin/", insights.pin, name="insight-pin"),
    path("memory/blocks/<slug:name>/", texts.block_save, name="block"),
    path("memory/blocks/<slug:name>/history/", texts.block_history, name="block-history"),
    path("memory/notes/history/", texts.notes_history, name="notes-history"),
    path("memory/notes/new/", texts.note_write, name="note-new"),
    path("memory/notes/<uuid:note_id>/", texts.note_write, name="note"),
    path("memory/notes/<uuid:note_id>/erase/", texts.note_erase, name="note-erase"),
]

urlpatterns = [path("agents/<uuid:id>/", include(of_one_agent))]
