from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ValidationError
from django.forms import BaseForm
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from multimind.errors import explain


class Renderer(TemplatesSetting):
    """Gives `{{ form }}` the markup that `base.css` styles."""

    form_template_name = "forms/_form.html"
    field_template_name = "forms/_field.html"


@contextmanager
def errors_on(form: BaseForm, field: str | None = None) -> Iterator[None]:
    """Ends the block at a service's rejection and shows that on the form: at `field`, or else where it points."""
    try:
        yield
    except ValidationError as error:
        points_here = not field and getattr(error, "error_dict", {}).keys() <= form.fields.keys()
        form.add_error(field, error if points_here else explain(error))


def cleaned(form: BaseForm) -> dict[str, Any]:
    """The values of a form that is not shown again, so that its errors become a toast."""
    if not form.is_valid():
        raise ValidationError(form.errors.as_data())
    return form.cleaned_data


def render_form(request: HttpRequest, template: str, form: BaseForm, **context: Any) -> HttpResponse:
    """Shows a form. With errors it is a 400, which leaves its dialog open."""
    return render(request, template, {"form": form, **context}, status=400 if form.errors else 200)
