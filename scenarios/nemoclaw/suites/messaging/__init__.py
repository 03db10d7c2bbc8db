"""Messaging channels carry the right token, and the sandbox never sees it."""

from .....engine import Suite
from . import readiness, sign_in
from .rotation import TOKEN_ROTATION
from .services import SERVICES, Service


def _suite(service: Service) -> Suite:
    return Suite(
        f"suite.messaging.{service.channel}",
        [*readiness.checks(service), *sign_in.checks(service)],
        aliases=[f"messaging-{service.channel}"],
        family="messaging",
        requires_state={"sandbox.status": "running", f"messaging.{service.channel}": "configured"},
        description=f"{service.channel.title()} gets the bot's token, which the sandbox never has.",
    )


SUITES = [*map(_suite, SERVICES.values()), TOKEN_ROTATION]
