from django.apps import AppConfig


class RemindersConfig(AppConfig):
    name = "chat.reminders"

    def ready(self) -> None:
        from allauth.account import signals

        from chat.reminders import push
        from chat.reminders.services import reminders_follow_zone
        from multimind.accounts.devices import devices_signed_out
        from multimind.accounts.people import zone_changed

        zone_changed.connect(reminders_follow_zone)
        signals.user_logged_in.connect(push.on_sign_in)
        signals.user_logged_out.connect(push.on_sign_out)
        signals.password_changed.connect(push.on_new_password)
        signals.password_reset.connect(push.on_new_password)
        devices_signed_out.connect(push.on_devices_signed_out)
