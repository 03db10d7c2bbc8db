"""The automated scenarios: one for each host, mode and case."""

from ...clients.hosts import HOSTS
from ...engine import Base, Onboarding, Scenario, ScenarioPlan
from . import setup
from .cases import CASES, MODE_VARIABLE, MODES, SUITES

_BASES = {
    name: Base(
        name,
        description=host.title,
        axes={"host": name},
        runner=["agent-host", name],
        requirements=[setup.host_is_installed],
    )
    for name, host in HOSTS.items()
}
_PROFILES = {
    mode: Onboarding(
        mode,
        description=f"A private profile for the mode {value}.",
        axes={"mode": mode},
        requirements=[setup.plugin_is_built, setup.model_is_named],
        actions=[setup.create_profile],
        on_reuse=[setup.create_profile],
    )
    for mode, value in MODES.items()
}


def _scenario(host: str, mode: str, case: str) -> Scenario:
    extra = [MODE_VARIABLE] if case == "p4" and HOSTS[host].mode_variable else []
    return (
        Scenario(f"{host}__{mode}__{case}", f"{HOSTS[host].title}, {mode}: {CASES[case]}")
        .base(_BASES[host])
        .onboarding(_PROFILES[mode])
        .suites(SUITES[mode, case], *extra)
        .axes(case=case)
    )


SCENARIOS = [_scenario(host, mode, case) for host in HOSTS for mode, case in SUITES]
_IDS = {scenario.id for scenario in SCENARIOS}


def check_suites(plan: ScenarioPlan) -> str | None:
    """Refuse a --suite that swaps the case, because a scenario's ID must say what passed."""
    own = SUITES.get((plan.axes.get("mode", ""), plan.axes.get("case", "")))
    cases = [suite for suite in plan.suites if suite in SUITES.values() or suite is MODE_VARIABLE]
    if cases and plan.onboarding not in _PROFILES.values():
        return f"{cases[0].id} needs an agent host. Select a scenario of the hosts pack."
    if plan.id in _IDS and (own not in cases or set(cases) - {own, MODE_VARIABLE}):
        return "A host scenario is one case in one mode. Select another scenario, and drop --suite."
