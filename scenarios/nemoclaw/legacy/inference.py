"""Switching the model, and the proxy in front of Ollama."""

from ..suites.inference import proxy, switch
from .common import claims

CLAIMS = [
    # The script holds more of the agent's config than its model, so that is not claimed.
    *claims(
        "openclaw-inference-switch",
        "*-openclaw*",
        {
            switch.switch_recorded: "nemoclaw.inference.set.* openshell.route.* "
            "openshell.inference.get.* registry.*switch*",
            switch.hash_verifies: "openclaw.config.hash.*",
            switch.agent_has_new_model: "openclaw.gateway.process.* openclaw.agent.*switch*",
        },
    ),
    # The script makes the token and restarts the proxy by itself, which is its own set-up.
    *claims(
        "ollama-auth-proxy-e2e",
        "*",
        {
            proxy.strangers_refused: "unauthenticated.post.api.generate.401 "
            "expected.401.for.unauthenticated.post.got.* *wrong.token.* *correct.token.* "
            "*unauthenticated.get.api.tags.* inference.without.token.* "
            "expected.401.for.unauthenticated.inference.*",
            proxy.token_accepted: "inference.through.proxy.got.chat.* "
            "inference.through.proxy.invalid.response.* inference.through.proxy.empty.response",
            proxy.backend_hidden: "container.can*.reach.*",
        },
    ),
]
