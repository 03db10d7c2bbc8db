"""`openclaw`"""

import json

from ..containers import Container
from ..flags import Flags
from ..state import AGENT_VERSIONS
from ..turn import Turn
from ..world import Exit, NotPlayed, new_id, say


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
    if container.world.fault("scope-upgrade-pending") and not container.record.get("approved"):
        raise Exit("gateway connect failed: scope upgrade pending approval")

    turn, session = Turn(container), flags.get("--session-id") or new_id()
    payloads = [{"text": turn.run(flags.get("-m"), session), "mediaUrl": None}]
    meta = {"sessionId": session, "provider": turn.provider, "model": turn.model}
    result = {"payloads": payloads, "meta": {"agentMeta": meta}}
    say(json.dumps({"runId": new_id(), "status": "ok", "result": result}, indent=2))
