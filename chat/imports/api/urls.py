from chat.imports.api import views

urlpatterns = [*views.ImportRoutes.under("imports/"), *views.DownloadRoutes.under()]
