from django.urls import path

from memory.api import blocks, events, facts, files, insights, notes

urlpatterns = [
    path("agents/<uuid:id>/memories/", events.Memories.as_view(), name="memories"),
    path("agents/<uuid:id>/memories/activity/", events.Activity.as_view(), name="memory-activity"),
    path("agents/<uuid:id>/memories/embedding/", events.MemoryEmbedding.as_view(), name="memory-embedding"),
    path("agents/<uuid:id>/facts/", facts.Facts.as_view(), name="facts"),
    path("agents/<uuid:id>/facts/refresh/", facts.FactReading.as_view(), name="fact-reading"),
    path("agents/<uuid:id>/facts/news/", facts.FactNews.as_view(), name="fact-news"),
    path("agents/<uuid:id>/loan-offers/<uuid:fact_id>/", facts.OneLoanOffer.as_view(), name="loan-offer"),
    path("lent-facts/", facts.LentFacts.as_view(), name="lent-facts"),
    path("agents/<uuid:id>/insights/", insights.Insights.as_view(), name="insights"),
    path("agents/<uuid:id>/insights/refresh/", insights.InsightRun.as_view(), name="insight-run"),
    path("agents/<uuid:id>/insights/<uuid:insight_id>/", insights.OneInsight.as_view(), name="insight"),
    path("agents/<uuid:id>/notes/", notes.Notes.as_view(), name="notes"),
    path("agents/<uuid:id>/notes/versions/", notes.NoteVersions.as_view(), name="note-versions"),
    path("agents/<uuid:id>/notes/versions/<int:number>/restore/", notes.RestoreNotes.as_view(), name="notes-restore"),
    path("agents/<uuid:id>/files/", files.Files.as_view(), name="files"),
    path("agents/<uuid:id>/files/<path:path>", files.OneFile.as_view(), name="file"),
    path("agents/<uuid:id>/file-versions/", files.FileVersions.as_view(), name="file-versions"),
    path("agents/<uuid:id>/deleted-files/", files.DeletedFiles.as_view(), name="deleted-files"),
    path("agents/<uuid:id>/file-cost/", files.FilesCost.as_view(), name="file-cost"),
    path("agents/<uuid:id>/drafts/<str:name>/promote/", files.Promote.as_view(), name="draft-promote"),
    path("agents/<uuid:id>/capabilities/", files.Capabilities.as_view(), name="capabilities"),
    path("agents/<uuid:id>/capabilities/<str:name>/enable/", files.EnableCapability.as_view(), name="enable"),
    path("agents/<uuid:id>/self-written/", files.SelfWritten.as_view(), name="self-written"),
    path("agents/<uuid:id>/blocks/<slug:name>/", blocks.StandingBlock.as_view(), name="agent-block"),
    path("agents/<uuid:id>/blocks/<slug:name>/versions/", blocks.BlockVersions.as_view(), name="block-versions"),
    path("agents/<uuid:id>/blocks/<slug:name>/versions/<int:number>/restore/", blocks.RestoreBlock.as_view()),
]
