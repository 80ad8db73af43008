from django import template

from multimind.accounts import invitations

register = template.Library()

register.simple_tag(invitations.may_sign_up)
register.simple_tag(invitations.held_invitation)
register.simple_tag(invitations.has_administrator)
