from django.forms.renderers import TemplatesSetting


class Renderer(TemplatesSetting):
    """Gives `{{ form }}` the markup that `base.css` styles."""

    form_template_name = "forms/_form.html"
    field_template_name = "forms/_field.html"
