"""What the apps' pages in the console share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.functional import Promise
from django.views.decorators.http import require_POST

from multimind.errors import explain


def console_page(request: HttpRequest, template: str, **context: Any) -> HttpResponse:
    return render(request, template, admin.site.each_context(request) | context)


@contextmanager
def reporting(request: HttpRequest, row: object, done: str | Promise) -> Iterator[None]:
    """Says of an action on one chosen row that it is `done`, or why not."""
    try:
        yield
        messages.success(request, f"{row}: {done}")
    except ValidationError as error:
        messages.error(request, f"{row}: {explain(error)}")


class ReadOnlyAdmin(admin.ModelAdmin):
    """Rows that an administrator can look through, and change only by the page's own actions."""

    title: Any
    list_display_links = None

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return super().changelist_view(request, {"title": self.title})


class SingleRowAdmin(admin.ModelAdmin):
    """Settings of the whole site, which are one row. Its list leads straight to that row's page."""

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        row, _made = self.model.objects.get_or_create(pk=1)
        return redirect(f"admin:{self.opts.app_label}_{self.opts.model_name}_change", row.pk)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class TestableAdmin(admin.ModelAdmin):
    """Adds the button "Test the saved settings" to a model's page. `test` reports in a message."""

    change_form_template = "admin/testable_change_form.html"

    def get_urls(self) -> list[Any]:
        view = self.admin_site.admin_view(require_POST(self.test_view))
        name = f"{self.opts.app_label}_{self.opts.model_name}_test"
        return [path("<str:pk>/test/", view, name=name), *super().get_urls()]

    def test_view(self, request: HttpRequest, pk: str) -> HttpResponse:
        try:
            self.test(request, self.changeable(request, pk))
        except ValidationError as error:
            messages.error(request, explain(error))
        return redirect(f"admin:{self.opts.app_label}_{self.opts.model_name}_change", pk)

    def changeable(self, request: HttpRequest, pk: str) -> Any:
        if not self.has_change_permission(request):
            raise PermissionDenied
        if not (row := self.get_object(request, pk)):
            raise Http404
        return row

    def test(self, request: Any, row: Any) -> None:
        raise NotImplementedError
