"""The MCP scenarios: three for each host, and two for the server by itself."""

from ....clients.hosts import Host
from ....engine import Base, Onboarding, Scenario, Step, Suite, Tier
from ..drivers import base_of
from ..model import model_tier
from . import calls, server, tools
from .settings import SERVER_KEYS
from .turns import run_case, server_started

TABLE = "MCP server"
SDK = "sdk"
"""Stands in place of a host's name in the scenarios that have no host."""

_CASES: dict[str, tuple[str, list[Step]]] = {
    "tools": (
        "Every tool reaches the model, under its own name and with its parameters.",
        [tools.tools_offered, tools.tool_names, tools.tool_parameters, tools.tool_descriptions],
    ),
    "call": (
        "A call arrives with its arguments, and its result reaches the model whole.",
        [calls.call_arrived, calls.call_answered, calls.result_is_whole],
    ),
    "error": ("A tool's error reaches the model.", [calls.error_is_visible]),
}
_SDK_CASES = {
    "tools": ("The server starts, and lists valid tools.", server.sdk_tools_listed),
    "call": ("The named tool returns what is expected.", server.sdk_call_answered),
}
SUITES = {
    case: Suite(
        f"suite.hosts.mcp.{case}", [*checks, calls.secrets_kept], description=about, family="hosts"
    )
    for case, (about, checks) in _CASES.items()
}
_WITH_HOST = Onboarding(
    "mcp",
    description="A private profile with the MCP server.",
    axes={"mode": "mcp"},
    requirements=[server.server_is_named],
    actions=[run_case, server_started],
    on_reuse=[run_case],
)
_ALONE = Onboarding(
    "mcp-sdk",
    description="The MCP server as a process of its own.",
    axes={"mode": "mcp"},
    requirements=[server.server_is_named],
    actions=[server.sdk_started],
)
_NO_HOST = Base(SDK, description="The official MCP SDK", axes={"host": SDK}, runner=["agent-host"])


def scenarios_of(host: type[Host]) -> list[Scenario]:
    """Make a host's MCP scenarios. Only `call` uses a real model."""
    return [
        Scenario(f"{host.name}__mcp__{case}", f"{host.title}: {suite.description}")
        .base(base_of(host))
        .onboarding(_WITH_HOST)
        .suites(suite)
        .axes(case=case)
        .tier(model_tier if case == "call" else Tier.WIRING)
        .cell(TABLE, host.title, case)
        .only_with(*SERVER_KEYS)
        for case, suite in SUITES.items()
        if host.has_mcp
    ]


SDK_SCENARIOS = [
    Scenario(f"{SDK}__mcp__{case}", f"The MCP SDK, with no host: {about}")
    .base(_NO_HOST)
    .onboarding(_ALONE)
    .suites(Suite(f"suite.hosts.mcp.sdk-{case}", [step], description=about, family="hosts"))
    .axes(case=case)
    .tier(Tier.WIRING)
    .cell(TABLE, "MCP SDK, no host", case)
    .only_with(*SERVER_KEYS)
    for case, (about, step) in _SDK_CASES.items()
]
