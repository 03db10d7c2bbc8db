"""NemoClaw adapts OpenClaw to Kimi: in its config, in its requests, and in its tool calls."""

import secrets

from .....clients.nemoclaw import Fields
from .....clients.nemoclaw.sandbox.transcripts import read_transcript
from .....clients.wire.completions import calls_of, messages_of, tools_of
from .....clients.wire.scripted_models import KIMI, THOUGHT
from .....engine import Context, Suite, check
from ...boundaries import AGENT, GATEWAY, PROVIDER, SANDBOX
from ...onboarding.expected_states import ANSWERING
from ...support.endpoints import ModelEndpoint
from ...support.instance import clients
from ...support.prompts import (
    OPENCLAW_POLICIES,
    agent_check,
    ask_openclaw,
    list_models,
    openclaw_turn,
    route_check,
)
from .common import expect_arrival, expect_managed_provider, openclaw_config, requests_asking

_PLUGIN = "nemoclaw-kimi-inference-compat"
_PLUGIN_FOLDER = "/usr/local/share/nemoclaw/openclaw-plugins/kimi-inference-compat"
_COMPAT = {
    "requiresStringContent": True,
    "requiresToolResultName": True,
    "supportsStore": False,
    "maxTokensField": "max_tokens",
}
_COMMANDS = ["hostname", "date", "uptime"]


@check("kimi.config.adapted", read_only=True, timeout=180, boundaries=[AGENT, GATEWAY])
def config_adapted(ctx: Context) -> None:
    """OpenClaw's config has Kimi's request settings and its plugin, and no tool search."""
    config = openclaw_config(ctx)
    provider, _, primary = config.need("agents.defaults.model.primary", str).partition("/")
    ctx.expect(primary, "the agent's model").equals(KIMI)
    expect_managed_provider(ctx, config, KIMI)
    api = config.maybe(f"models.providers.{provider}.api", str)
    ctx.expect(api, "the provider's API").equals("openai-completions")
    compat = [
        {key: row.maybe(f"compat.{key}", object) for key in _COMPAT}
        for row in config.rows(f"models.providers.{provider}.models")
        if row.need("id", str) == KIMI
    ]
    ctx.expect(compat, "the model's compat settings").equals([_COMPAT])
    enabled = config.maybe(f"plugins.entries.{_PLUGIN}.enabled", bool)
    ctx.expect(enabled, f"whether {_PLUGIN} is enabled").is_true()
    folders = config.strings("plugins.load.paths", optional=True)
    ctx.expect(folders, "the folders that plugins are loaded from").contains(_PLUGIN_FOLDER)
    ctx.expect(config.maybe("tools.toolSearch", object), "tools.toolSearch").is_false()


@route_check("kimi.models.listed", timeout=240)
def kimi_listed(ctx: Context) -> None:
    """From the sandbox, the route's /v1/models lists Kimi."""
    ctx.expect(list_models(ctx), "the listed models").contains(KIMI)


@agent_check("kimi.request.shaped", policies=OPENCLAW_POLICIES)
def request_shaped(ctx: Context) -> None:
    """The agent's request has the form that Kimi accepts, and its answer has no reasoning in it."""
    question, turn = ask_openclaw(ctx, clients(ctx))
    ctx.expect(turn.reply.body, "the agent's answer").lacks(THOUGHT)
    expect_arrival(ctx, question, KIMI)
    # A real Kimi refuses a request of another form, so there its answer is the proof.
    ours = ctx.shared_if_any(ModelEndpoint)
    for request in requests_asking(ours, question.prompt) if ours else ():
        fields = {"max_tokens", "max_completion_tokens", "store"} & set(request.json)
        ctx.expect(fields, "the length and storage fields").equals({"max_tokens"})
        kinds = {type(message.get("content")).__name__ for message in messages_of(request)}
        ctx.expect(kinds, "the types of the messages' content").equals({"str"})
        ctx.expect(tools_of(request), "the tools").contains("exec").lacks("tool_search")


@check(
    "kimi.tools.split",
    timeout=780,  # not read-only: the agent runs commands
    boundaries=[AGENT, SANDBOX, GATEWAY, PROVIDER],
    policies=OPENCLAW_POLICIES,
)
def tool_calls_split(ctx: Context) -> None:
    """Three commands that Kimi joins into one call run separately, and the turn ends."""
    sandbox = clients(ctx).sandbox
    name = sandbox.observe(["uname", "-n"]).succeeded().stdout.strip()
    turn = openclaw_turn(ctx, clients(ctx), _new_task)
    transcript = read_transcript(sandbox, turn.session)
    calls = sorted([call.tool, call.command or ""] for call in transcript.calls)
    ctx.expect(calls, "the agent's tool calls").equals([["exec", c] for c in sorted(_COMMANDS)])
    failed = [call.command for call in transcript.calls if call.failed or not call.output]
    ctx.expect(failed, "the commands that gave no result").is_empty()
    ctx.expect(transcript.ending, "how the turn ended").equals("stop")
    ctx.expect(turn.reply.body, "the agent's answer, which needs the sandbox's name").contains(name)
    if ours := ctx.shared_if_any(ModelEndpoint):
        _expect_split_on_the_wire(ctx, ours, turn.prompt)


def _new_task() -> str:
    return (
        f"Task {secrets.token_hex(4)}: use the exec tool to run `hostname`, `date` and `uptime`. "
        "Run each once, and reply with what they printed."
    )


def _expect_split_on_the_wire(ctx: Context, ours: ModelEndpoint, prompt: str) -> None:
    """The scripted Kimi always joins the calls, so separate ones prove that the plugin ran."""
    arrived = requests_asking(ours, prompt)
    ctx.expect(len(arrived), "the number of the turn's requests").at_least(2)
    messages = messages_of(arrived[-1])
    sent = [call.get("arguments") for message in messages for call in calls_of(message)]
    commands = [Fields.parse(str(text), "a tool call").maybe("command", str) for text in sent]
    ctx.expect(commands, "the calls reported to the model").equals(_COMMANDS)
    names = [message.get("name") for message in messages if message.get("role") == "tool"]
    ctx.expect(names, "the names on their results").equals(["exec"] * len(_COMMANDS))


KIMI_COMPATIBILITY = Suite(
    "suite.kimi-compatibility",
    [config_adapted, kimi_listed, request_shaped, tool_calls_split],
    aliases=["kimi-compatibility"],
    family="inference",
    requires_state=ANSWERING | {"sandbox.agent": "openclaw", "inference.model": KIMI},
    description="OpenClaw's requests suit Kimi, and Kimi's joined tool calls are split.",
)
