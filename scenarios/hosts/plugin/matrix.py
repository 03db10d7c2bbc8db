"""The automated scenarios: one for each host, mode and case."""

from ....clients.hosts import PLUGIN_HOSTS, PluginHost
from ....engine import Onboarding, Scenario, ScenarioPlan
from ..drivers import base_of
from ..model import model_is_named, model_tier
from . import setup
from .cases import CASES, MODE_VARIABLE, MODES, SUITES

_PROFILES = {
    mode: Onboarding(
        mode,
        description=f"A private profile for the mode {value}.",
        axes={"mode": mode},
        requirements=[setup.plugin_is_built, model_is_named],
        actions=[setup.create_profile],
        on_reuse=[setup.create_profile],
    )
    for mode, value in MODES.items()
}


def _scenario(host: type[PluginHost], mode: str, case: str) -> Scenario:
    extra = [MODE_VARIABLE] if case == "p4" and host.mode_variable else []
    return (
        Scenario(f"{host.name}__{mode}__{case}", f"{host.title}, {mode}: {CASES[case]}")
        .base(base_of(host))
        .onboarding(_PROFILES[mode])
        .suites(SUITES[mode, case], *extra)
        .axes(case=case)
        .tier(model_tier)
        .cell("Plugin", f"{host.title}, {mode}", case.upper())
    )


SCENARIOS = [_scenario(host, *key) for host in PLUGIN_HOSTS.values() for key in SUITES]
_IDS = {scenario.id for scenario in SCENARIOS}


def check_suites(plan: ScenarioPlan) -> str | None:
    """Refuse a --suite that swaps the case, because a scenario's ID must say what passed."""
    own = SUITES.get((plan.axes.get("mode", ""), plan.axes.get("case", "")))
    cases = [suite for suite in plan.suites if suite in SUITES.values() or suite is MODE_VARIABLE]
    if cases and plan.onboarding not in _PROFILES.values():
        return f"{cases[0].id} needs an agent host. Select a scenario of the hosts pack."
    if plan.id in _IDS and (own not in cases or set(cases) - {own, MODE_VARIABLE}):
        return "A host scenario is one case in one mode. Select another scenario, and drop --suite."
