from multimind.outbound.api import views

urlpatterns = views.UsageRoutes.under()
