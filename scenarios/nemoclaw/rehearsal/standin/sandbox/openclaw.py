"""`openclaw`, and one turn of its agent."""

import json
import time

from ..containers import Container
from ..core import (
    KIMI_PLUGIN,
    Exit,
    Flags,
    Json,
    NotSimulated,
    fault,
    fault_once,
    new_id,
    now,
    read,
    read_json,
    say,
    say_json,
    version_of,
    warn,
    world,
    write,
)
from ..gateway import Gateway, policy
from ..gateway.attachments import attachment_of
from .network import authorization, send_request
from .transcripts import save_transcript


def main(container: Container, args: list[str]) -> None:
    if args == ["--version"]:
        version = container.record.get("agentVersion", version_of("openclaw"))
        return say(f"OpenClaw {version} (2d2ddc4)")
    known = "--agent= --json --local --session-id= -m,--message="
    flags = Flags(args, known, "error: unknown option '{}'", words=1)
    if flags.words != ["agent"] or "--json" not in flags or "-m" not in flags:
        raise NotSimulated("`openclaw` except `agent --json -m TEXT`")
    if flags.get("--agent", "main") != "main":
        raise Exit(f'Error: Unknown agent id "{flags.get("--agent")}".')
    if not container.agent.alive:
        raise Exit("Gateway agent failed: gateway closed (1006)")
    if fault("scope-upgrade-pending") and not container.record.get("approved"):
        raise Exit("gateway connect failed: scope upgrade pending approval")

    if fault("agent-never-answers"):
        raise Exit("Error: the agent's run ended without a reply")
    refusal = "not asked" if "--local" in flags else _gateway_refusal(container)
    if not refusal and fault_once("agent-answers-slowly"):
        time.sleep(11)  # a rehearsal allows 10 s
    turn, session = Turn(container), flags.get("--session-id") or new_id()
    payloads = [{"text": turn.run(flags.get("-m"), session), "mediaUrl": None}]
    meta = {"sessionId": session, "provider": turn.provider, "model": turn.model}
    if refusal:
        warn(f"EMBEDDED FALLBACK: Gateway agent failed; running embedded agent: {refusal}")
        fallback = {"agentMeta": meta, "transport": "embedded", "fallbackFrom": "gateway"}
        return say_json({"payloads": payloads, "meta": fallback})
    result = {"payloads": payloads, "meta": {"agentMeta": meta}}
    say_json({"runId": new_id(), "status": "ok", "result": result})


def _gateway_refusal(container: Container) -> str:
    """Why the gateway refuses a turn. It refuses a new sandbox's first, until pairing is done."""
    if fault("agent-command-misses-gateway"):
        return "gateway closed (1006 abnormal closure)"
    paired = f"{container.folder}/paired"
    was_paired = read(paired) or container.record.get("approved")
    write(paired, "yes")
    if was_paired and not fault("agent-falls-back-to-embedded"):
        return ""
    return "gateway closed (1008): pairing required"


class Turn:
    """One turn: a request, any tool calls and a second request, saved as a transcript."""

    def __init__(self, container: Container) -> None:
        self.container = container
        self.config = read_json(f"{container.fs}/sandbox/.openclaw/openclaw.json")
        primary = self.config["agents"]["defaults"]["model"]["primary"]
        self.provider, _, self.model = container.record.get("staleModel", primary).partition("/")
        if self.provider not in self.config["models"]["providers"]:
            raise Exit(f'Error: No API key found for provider "{self.provider}".')
        self.route = self.config["models"]["providers"][self.provider]
        self.compat: Json = self.route["models"][0].get("compat", {})
        self.messages: list[Json] = []
        self.transcript: list[Json] = []

    def run(self, prompt: str, session: str) -> str:
        self.messages.append({"role": "user", "content": prompt})
        self.transcript.append({"role": "user", "content": prompt})
        reply = self._ask_model()
        if reply.get("tool_calls"):
            self._run_tools(reply["tool_calls"])
            reply = {} if fault("kimi-turn-unfinished") else self._ask_model()
        text: str = reply.get("content") or ""
        if reply:
            self._record([{"type": "text", "text": text}], "stop")
        lines = [json.dumps({"type": "message", "message": each}) for each in self.transcript]
        save_transcript(self.container, session, lines)
        if fault("ollama-token-in-agent-log"):
            gateway = Gateway.of(self.container)
            holder = attachment_of(gateway, self.container).get("name", "ollama-local")
            write(f"{self.container.fs}/tmp/agent.log", gateway.credential(holder))
        shows_reasoning = fault("kimi-reasoning-shown") or fault("reasoning-reaches-reply")
        shown = reply.get("reasoning_content", "") if shows_reasoning else ""
        return f"{shown} {text}".strip()

    def _ask_model(self) -> Json:
        searches = self.config.get("tools", {}).get("toolSearch", True)
        tools = [{"type": "function", "function": {"name": "tool_search" if searches else "exec"}}]
        compat = {} if fault("kimi-compat-ignored") else self.compat
        body = {"model": self.model, "messages": self.messages, "tools": tools}
        body |= {compat.get("maxTokensField", "max_completion_tokens"): 4096}
        url = f"{self.route['baseUrl']}/chat/completions"
        bearer = authorization(self.container, self.route["apiKey"])
        status, reply = send_request(self.container, policy.NODE, url, json.dumps(body), bearer)
        if status != 200 and fault("model-error-becomes-reply"):
            return {"content": str(reply["error"])}
        if status != 200:
            raise Exit(f"Error: HTTP {status}: {reply['error']}")
        return reply["choices"][0]["message"]

    def _run_tools(self, asked: list[Json]) -> None:
        joined = [json.loads(call["function"]["arguments"])["command"] for call in asked]
        commands = [part.strip() for command in joined for part in command.split(";")]
        plugin = self.config.get("plugins", {}).get("entries", {}).get(KIMI_PLUGIN, {})
        if fault("kimi-merged-tool-call") or not plugin.get("enabled"):
            commands = joined
        if fault("kimi-merged-call-kept-too"):
            commands = joined + commands
        calls = {f"call_{number}": {"command": command} for number, command in enumerate(commands)}
        blocks = [{"id": id, "name": "exec", "arguments": each} for id, each in calls.items()]
        self._record([{"type": "toolCall"} | block for block in blocks], "toolUse")
        sent = [
            {"id": id, "function": {"name": "exec", "arguments": json.dumps(each)}}
            for id, each in calls.items()
        ]
        self.messages.append({"role": "assistant", "content": "", "tool_calls": sent})
        named = self.compat.get("requiresToolResultName") and not fault("kimi-results-unnamed")
        for id, each in calls.items():
            output = self._simulate(each["command"])
            result = {"role": "tool", "tool_call_id": id, "content": output}
            self.messages.append(result | ({"name": "exec"} if named else {}))
            content = [{"type": "text", "text": output}]
            self.transcript.append({"role": "toolResult", "toolCallId": id, "content": content})

    def _simulate(self, command: str) -> str:
        """Make up a command's output. A model's words must never reach this machine's shell."""
        known = {"hostname": world.platform()["uname"]["n"], "date": now()}
        known["uptime"] = "up 1 min"
        return "\n".join(known.get(part.strip(), "not found") for part in command.split(";"))

    def _record(self, content: list[Json], stop_reason: str) -> None:
        message = {"role": "assistant", "provider": self.provider, "model": self.model}
        self.transcript.append(message | {"content": content, "stopReason": stop_reason})
