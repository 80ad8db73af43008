from multimind.privacy.api import views

urlpatterns = [*views.ReceiptRoutes.under("receipts/"), *views.ExportRoutes.under("export/")]
