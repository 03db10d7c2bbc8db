"""The `hosts` pack: what does a real agent host give its model of a server, skill or plugin?"""

from ...clients.hosts import HOSTS, PLACEHOLDER_KEY, Host, McpServer, Route, Setup
from ...engine import Pack, PlanError, Scenario, ScenarioPlan
from . import model
from .drivers import DRIVERS, host_settings
from .mcp import cases as mcp_cases
from .mcp import faults as mcp_faults
from .mcp import settings as mcp_settings
from .plugin import corpus, matrix
from .plugin import settings as plugin_settings
from .plugin.faults import FAULTS
from .plugin.setup import IDENTIFYING_FACTS
from .release_report import page
from .skill import cases as skill_cases
from .skill import faults as skill_faults
from .skill import turns as skill_turns
from .workbuddy import cases as workbuddy

__all__ = ["PLACEHOLDER_KEY", "Host", "McpServer", "Route", "Setup", "host_pack", "pack"]

_BUILD_FACTS = dict.fromkeys((*IDENTIFYING_FACTS, "mcp_server", "skills_digest"), "host")


def host_pack(name: str, *hosts: type[Host]) -> Pack:
    """Make a pack that runs the MCP and skill cases on hosts of your own."""
    for host in hosts:
        needed = ("name", "title", "program", "install_command")
        lacking = [*(key for key in needed if not hasattr(host, key)), *host.__abstractmethods__]
        if lacking:
            raise PlanError(f"The host driver {host.__name__} needs {', '.join(sorted(lacking))}.")
        if host.name in (*HOSTS, mcp_cases.SDK):
            raise PlanError(f"A host called {host.name} exists already. Give yours another name.")
        DRIVERS[host.name] = host
    return Pack(
        name,
        _extension_scenarios(*hosts),
        rows=["host", "mode"],
        columns=["case"],
        settings=[setting for host in hosts for setting in host_settings(host)],
        build_facts=_BUILD_FACTS,
        rehearsed=False,
        side_by_side=True,
    )


def _extension_scenarios(*hosts: type[Host]) -> list[Scenario]:
    return [
        each
        for cases in (mcp_cases, skill_cases)
        for host in hosts
        for each in cases.scenarios_of(host)
    ]


def _check_suites(plan: ScenarioPlan) -> str | None:
    """Each of these suites judges the turn of its own case, so --suite cannot swap them."""
    for mode, suites in (("mcp", mcp_cases.SUITES), ("skill", skill_cases.SUITES)):
        for case, suite in suites.items():
            is_own = (plan.axes.get("mode"), plan.axes.get("case")) == (mode, case)
            if suite in plan.suites and not is_own:
                return f"{suite.id} belongs to HOST__{mode}__{case}. Select that, and drop --suite."


pack = Pack(
    "hosts",
    [
        *matrix.SCENARIOS,
        *mcp_cases.SDK_SCENARIOS,
        *_extension_scenarios(*HOSTS.values()),
        *workbuddy.SCENARIOS,
    ],
    rows=["host", "mode"],
    columns=["case"],
    rules=[matrix.check_suites, _check_suites],
    settings=[
        *(*mcp_settings.SETTINGS, *skill_turns.SETTINGS, *plugin_settings.SETTINGS),
        *(*corpus.SETTINGS, *model.SETTINGS, *page.SETTINGS),
        *(setting for host in HOSTS.values() for setting in host_settings(host)),
    ],
    build_facts=_BUILD_FACTS,
    rehearsed=False,
    side_by_side=True,
    faults=[*FAULTS, *mcp_faults.FAULTS, *skill_faults.FAULTS],
    release_report=page.release_report,
)
