from django.urls import path

from chat.library import views

urlpatterns = [
    path("agents/<uuid:id>/library/", views.library, name="library"),
    path("agents/<uuid:id>/library/add/", views.add, name="document-add"),
    path("agents/<uuid:id>/documents/<uuid:document_id>/replace/", views.add, name="document-replace"),
    path("agents/<uuid:id>/documents/<uuid:document_id>/share/", views.share, name="document-share"),
    path("agents/<uuid:id>/documents/<uuid:document_id>/delete/", views.delete, name="document-delete"),
    path("chat/attachments/<uuid:id>/keep/", views.keep, name="attachment-keep"),
    path("documents/<uuid:id>/", views.read, name="document"),
    path("documents/<uuid:id>/original/", views.original, name="document-original"),
    path("passages/<uuid:id>/", views.passage, name="passage"),
]
