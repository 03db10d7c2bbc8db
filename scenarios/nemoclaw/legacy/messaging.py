"""Telegram, Discord and Slack, and replacing a token.

The scripts also search /home, /etc and /var for a token, and call the real services. The checks
do neither by default, so those assertions are not claimed.
"""

from collections.abc import Iterator, Mapping

from ....engine import Replaces
from ..onboarding.assertions import created
from ..onboarding.flows import rotation
from ..suites.messaging import SUITES
from .common import claims

_CHECKS = {check.id: check for suite in SUITES for check in suite.checks}


def _channel(script: str, channel: str, replaced: Mapping[str, str]) -> Iterator[Replaces]:
    by_check = {_CHECKS[f"messaging.{channel}.{name}"]: ids for name, ids in replaced.items()}
    return claims(script, f"*-openclaw-{channel}", by_check)


CLAIMS = [
    *claims("messaging-providers", "*-openclaw-telegram", {created.sandbox_created: "m0b.*"}),
    *_channel(
        "messaging-providers",
        "telegram",
        {
            "bridge.own-sandbox": "m1.provider.*",
            "config.placeholder": "m7.*",
            "token.stays-outside": "m3.real.* m5a.* m5b.*",
        },
    ),
    *_channel(
        "messaging-providers",
        "discord",
        {
            "bridge.own-sandbox": "m2.provider.*",
            "config.placeholder": "m9.*",
            "gateway.ready": "m13d.*",
            "token.stays-outside": "m4.real.* m5e.* m5f.*",
        },
    ),
    *_channel(
        "messaging-providers",
        "slack",
        {
            "config.placeholder": "m.s5f.*",
            "token.arrives": "m.s15.*.ok.true.* m.s15.slack.api.* m.s15.openshell.* m.s15a.* "
            "m.s16.*.ok.true.* m.s16.openshell.* m.s16a.*",
            "unknown-placeholder.stopped": "m.s15c.*.failed.closed.*",
            "token.stays-outside": "m.s5a.* m.s5b.* m.s5d.* m.s5d2.*",
        },
    ),
    *(
        claim
        for channel in ("telegram", "discord", "slack")
        for claim in _channel(
            "token-rotation", channel, {"bridge.own-sandbox": f"provider.sandbox.name.{channel}.*"}
        )
    ),
    # The script goes on to replace Discord's and Slack's tokens, and the flow does not.
    *claims(
        "token-rotation",
        "*-token-rotation",
        {rotation.recorded: "telegram.credential.hash.* phase.2.onboard.*"},
    ),
]
