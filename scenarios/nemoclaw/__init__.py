"""The `nemoclaw` pack: does NVIDIA NemoClaw install, onboard and work?"""

from ...engine import Pack, Setting
from . import rehearsal
from .environment.installs import remove_installed_programs
from .legacy import LEGACY
from .matrix import SCENARIOS, compose
from .onboarding.profiles import SECRETS
from .rules import destroy_comes_last, manifest_fits_scenario, pair_is_supported
from .suites import SUITES
from .suites.inference.switch_steps import restore_route
from .support.instance import clients, remove_instance
from .support.no_retries import NO_RETRIES

__all__ = ["clients", "pack"]

pack = Pack(
    "nemoclaw",
    SCENARIOS,
    parts=SUITES,
    compose=compose,
    rules=[manifest_fits_scenario, pair_is_supported, destroy_comes_last],
    no_retries=NO_RETRIES,
    legacy=LEGACY,
    cleanups=[remove_instance, remove_installed_programs, restore_route],
    secrets=SECRETS,
    settings=[
        Setting("nemoclaw.checkout", "The NemoClaw checkout to install from.", kind="path"),
        Setting(
            "nemoclaw.command",
            "The program that --install existing tests.",
            kind="program",
            default="nemoclaw",
        ),
        Setting(
            "nemoclaw.timeout",
            "Seconds for the installer, or for onboarding.",
            kind="number",
            default=2700,
        ),
        Setting("nemoclaw.release", "The release to install, in place of the newest."),
        Setting("nemoclaw.upgrade_from", "The release to upgrade, in place of the last but one."),
        Setting("nemoclaw.launchable_ref", "The branch or tag for a launchable.", default="main"),
        Setting(
            "nemoclaw.skip_provider_outage",
            "In CI, an outage of the provider blocks onboarding, with no retry.",
            kind="flag",
            default=False,
        ),
    ],
    pass_env=["NEMOCLAW_RECREATE_SANDBOX"],
    cleanups_need_pass_env=False,
    env={"NEMOCLAW_DISABLE_TELEMETRY": "1", "OPENSHELL_TELEMETRY_ENABLED": "false"},
    public_hosts=["inference.local", "host.openshell.internal", "10.200.0.1"],
    build_facts=dict.fromkeys(
        ("install", "commit", "dirty", "nemoclaw", "openshell", "openclaw", "hermes"), "install"
    ),
    rehearsal=rehearsal.stand_in,
    faults=rehearsal.all_faults(SCENARIOS, SUITES),
)
