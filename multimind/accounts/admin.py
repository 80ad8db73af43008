"""The console's pages for people, invitations, the site's policy and OpenID providers."""

from typing import Any

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount, SocialApp, SocialToken
from allauth.usersessions.models import UserSession
from django import forms
from django.contrib import admin
from django.contrib.auth.models import Group
from django.db.models import Exists, OuterRef, QuerySet, URLField
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext_lazy as _

from multimind.accounts import administration
from multimind.accounts.http import SignedInRequest
from multimind.accounts.invitations import invitation_delete
from multimind.accounts.models import Invitation, OpenIDProvider, SitePolicy, User
from multimind.accounts.people import free_username, shareable
from multimind.database.sealing import seal
from multimind.web.console import SingleRowAdmin, console_page, reporting

# These would show people's secrets, addresses and browsers, or offer permissions that the site does not use.
admin.site.unregister([Authenticator, EmailAddress, Group, SocialAccount, SocialApp, SocialToken, UserSession])


class CopiesLinks(admin.ModelAdmin):
    class Media:
        js = ["accounts/copy.js"]

    def link_column(self, request: HttpRequest, attribute: str, title: Any) -> Any:
        @admin.display(description=title)
        def link(row: Any) -> str:
            return render_to_string("accounts/_admin_link.html", {"link": shareable(request, getattr(row, attribute))})

        return link


class PersonForm(forms.ModelForm):
    administrator: User

    class Meta:
        labels = {"is_staff": _("Administrator")}
        help_texts = {
            "is_staff": _("Manages people, models and the site in this console."),
            "is_active": _(
                "Turn this off to stop their sign-ins and API keys. Only an expiry that they set still erases."
            ),
        }

    def clean_username(self) -> str:
        return free_username(self.cleaned_data["username"], keeper=self.instance)

    def clean(self) -> None:
        super().clean()
        administration.check_not_self(by=self.administrator, user=self.instance, changes=self.cleaned_data)


@admin.register(User)
class PersonAdmin(CopiesLinks):
    form = PersonForm
    list_display = ["username", "role", "is_active", "administrator", "two_factor", "daily_tokens", "last_login"]
    list_filter = ["is_active", "role", "locked"]
    search_fields = ["username"]
    ordering = ["username"]
    actions = ["make_password_links", "deactivate", "activate", "remove_second_factor"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).annotate(factor=Exists(Authenticator.objects.filter(user=OuterRef("pk"))))

    def get_fields(self, request: HttpRequest, obj: User | None = None) -> Any:
        return ["username", "role", "is_active", "is_staff", "daily_tokens", *self.get_readonly_fields(request, obj)]

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        return ["date_joined", "last_login", "locked"] if obj else []

    def get_form(self, request: HttpRequest, obj: User | None = None, change: bool = False, **kwargs: Any) -> Any:
        form: Any = super().get_form(request, obj, change, **kwargs)
        form.administrator = request.user
        return form

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Allows only the list's own filters. Any other could spell out a password's hash or an email."""
        return lookup.partition("__")[0] in self.list_filter

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        """Forbids deleting. People go only by a deletion request, which erases every store and leaves a receipt."""
        return False

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.is_superuser = obj.is_staff
        if not change:
            obj.set_unusable_password()
        obj.save(update_fields=[*form.changed_data, "is_superuser"] if change else None)

    def response_add(self, request: Any, obj: User, post_url_continue: str | None = None) -> HttpResponse:
        return self.make_password_links(request, [obj])

    @admin.display(boolean=True, description=_("administrator"), ordering="is_staff")
    def administrator(self, user: User) -> bool:
        return user.is_staff

    @admin.display(boolean=True, description=_("two-factor"), ordering="factor")
    def two_factor(self, user: Any) -> bool:
        return user.factor

    @admin.action(description=_("Make a password link"), permissions=["change"])
    def make_password_links(self, request: SignedInRequest, people: Any) -> HttpResponse:
        by = request.user
        links = [(user, shareable(request, administration.password_link_make(by=by, user=user))) for user in people]
        context = {"title": _("Password links"), "links": links, "media": self.media}
        return console_page(request, "accounts/admin_links.html", **context)

    @admin.action(description=_("Deactivate"), permissions=["change"])
    def deactivate(self, request: SignedInRequest, people: QuerySet) -> None:
        for user in people:
            with reporting(request, user, _("Deactivated.")):
                administration.person_update(by=request.user, user=user, is_active=False)

    @admin.action(description=_("Activate"), permissions=["change"])
    def activate(self, request: SignedInRequest, people: QuerySet) -> None:
        for user in people:
            with reporting(request, user, _("Activated.")):
                administration.person_update(by=request.user, user=user, is_active=True)

    @admin.action(description=_("Turn off two-factor sign-in"), permissions=["change"])
    def remove_second_factor(self, request: SignedInRequest, people: QuerySet) -> None:
        for user in people:
            with reporting(request, user, _("Two-factor sign-in is off.")):
                administration.second_factor_remove(by=request.user, user=user)


@admin.register(Invitation)
class InvitationAdmin(CopiesLinks):
    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).filter(for_first_administrator=False).select_related("role")

    def get_list_display(self, request: HttpRequest) -> Any:
        return ["__str__", self.link_column(request, "path", _("link")), "role", "uses_left", "expires_at"]

    def delete_model(self, request: HttpRequest, obj: Invitation) -> None:
        invitation_delete(invitation=obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet) -> None:
        for invitation in queryset:
            invitation_delete(invitation=invitation)


admin.site.register(SitePolicy, SingleRowAdmin)


class OpenIDProviderForm(forms.ModelForm):
    secret = forms.CharField(
        label=_("Client secret"),
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=_("It is stored encrypted. Leave empty to keep the present one."),
    )


@admin.register(OpenIDProvider)
class OpenIDProviderAdmin(CopiesLinks):
    form = OpenIDProviderForm
    fields = ["name", "slug", "issuer", "client_id", "secret"]
    formfield_overrides = {URLField: {"assume_scheme": "https"}}
    actions = None

    def get_list_display(self, request: HttpRequest) -> Any:
        return ["name", "issuer", self.link_column(request, "callback_path", _("redirect address"))]

    def get_readonly_fields(self, request: HttpRequest, obj: OpenIDProvider | None = None) -> list[str]:
        # People's connections refer to it.
        return ["slug"] if obj else []

    def save_model(self, request: HttpRequest, obj: OpenIDProvider, form: Any, change: bool) -> None:
        obj.sealed_secret = seal(form.cleaned_data["secret"]) or obj.sealed_secret
        obj.save()

    def delete_model(self, request: HttpRequest, obj: OpenIDProvider) -> None:
        administration.provider_delete(provider=obj)
