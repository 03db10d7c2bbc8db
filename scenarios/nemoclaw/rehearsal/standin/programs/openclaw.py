"""`openclaw`"""

import json

from .. import inference, policy
from ..containers import Container
from ..flags import Flags
from ..network import request
from ..state import AGENT_VERSIONS
from ..world import Exit, NotPlayed, load, new_id, say


def main(container: Container, args: list[str]) -> None:
    if args == ["--version"]:
        say(f"OpenClaw {AGENT_VERSIONS['openclaw']} (2d2ddc4)")
        return
    known = "--agent= --json --session-id= -m,--message="
    flags = Flags(args, known, "error: unknown option '{}'", words=1)
    if flags.words != ["agent"] or "--json" not in flags or "-m" not in flags:
        raise NotPlayed("`openclaw`, but for `agent --json -m TEXT`")
    if flags.get("--agent", "main") != "main":
        raise Exit(f'Error: Unknown agent id "{flags.get("--agent")}".')
    if not container.agent.alive:
        raise Exit("Gateway agent failed: gateway closed (1006)")

    config = load(f"{container.fs}/sandbox/.openclaw/openclaw.json")
    provider, _, model = config["agents"]["defaults"]["model"]["primary"].partition("/")
    if provider not in config["models"]["providers"]:
        raise Exit(f'Error: No API key found for provider "{provider}".')
    url = config["models"]["providers"][provider]["baseUrl"] + "/chat/completions"
    status, reply = request(container, policy.NODE, url, inference.question(flags.get("-m")))
    if status != 200:
        raise Exit(f"Error: HTTP {status}: {reply['error']}")
    payloads = [{"text": reply["choices"][0]["message"]["content"], "mediaUrl": None}]
    meta = {"sessionId": flags.get("--session-id"), "provider": provider, "model": model}
    result = {"payloads": payloads, "meta": {"agentMeta": meta}}
    say(json.dumps({"runId": new_id(), "status": "ok", "result": result}, indent=2))
