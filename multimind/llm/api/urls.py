from django.urls import path

from multimind.llm.api import views

urlpatterns = [path("models/", views.OfferedModels.as_view(), name="models")]
