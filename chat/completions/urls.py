from django.urls import path, re_path

from chat.completions import views

urlpatterns = [
    re_path(r"^models/?$", views.Models.as_view()),
    path("models/<str:name>", views.OneModel.as_view()),
    re_path(r"^chat/completions/?$", views.Completions.as_view()),
]
