"""The `nemoclaw` pack: does NVIDIA NemoClaw install, onboard and work?"""

from pathlib import Path

from ...engine import Pack, Setting
from . import rehearsal
from .environment.installs.uninstall import remove_installed_programs
from .legacy import LEGACY
from .matrix import SCENARIOS, compose
from .onboarding.profiles import SECRETS
from .rehearsal import releases
from .rules import destroy_comes_last, manifest_fits_scenario, pair_is_supported
from .suites import SUITES, latency
from .suites.inference.set_route import SCRIPT_SWITCH, SWITCH, restore_route
from .suites.mcp.bridge import remove_leftover_server
from .suites.tunnels import end_tunnel
from .support import public_tunnels
from .support.instance import clients, remove_instance
from .support.retries import INFERENCE_PROBE, NO_RETRIES, TIMED_ONBOARDING

__all__ = ["SCRIPT_SWITCH", "clients", "pack"]

pack = Pack(
    "nemoclaw",
    SCENARIOS,
    parts=SUITES,
    compose=compose,
    rules=[manifest_fits_scenario, pair_is_supported, destroy_comes_last],
    no_retries=NO_RETRIES,
    offered_retries=[SCRIPT_SWITCH.policy],
    legacy=LEGACY,
    known_failures=Path(__file__).with_name("known_failures.toml"),
    cleanups=[
        remove_instance,
        remove_installed_programs,
        restore_route,
        remove_leftover_server,
        end_tunnel,
    ],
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
            "Seconds for the installer or for onboarding, up to 3600.",
            kind="number",
            default=2700,
        ),
        Setting("nemoclaw.release", "The release to install instead of the newest."),
        Setting("nemoclaw.upgrade_from", "The release to upgrade from, if not the second newest."),
        Setting("nemoclaw.launchable_ref", "The branch or tag for a launchable.", default="main"),
        Setting(
            releases.SETTING,
            f"The release that a new rehearsal plays. By default {releases.DEFAULT}, unless a "
            "suite or a fault needs the other.",
            choices=(releases.CURRENT, releases.OLDER),
        ),
        Setting(
            "nemoclaw.inference_attempts",
            "How often a request to the model is tried while its provider is unavailable.",
            kind="attempts",
            default=INFERENCE_PROBE.attempts,
        ),
        Setting(
            "nemoclaw.switch_attempts",
            "How often a switch of model is tried while its provider is unavailable.",
            kind="attempts",
            default=SWITCH.attempts,
        ),
        Setting(
            "nemoclaw.latency_install_attempts",
            "How often the latency scenario tries to install while its provider is unavailable.",
            kind="attempts",
            default=TIMED_ONBOARDING.attempts,
        ),
        Setting(
            "nemoclaw.skip_provider_outage",
            "In CI, report a provider outage as BLOCKED instead of retrying.",
            kind="flag",
            default=False,
        ),
        Setting(
            public_tunnels.SETTING,
            "Allow checks to publish the dashboard and a recording MCP server on the internet, "
            "through Cloudflare quick tunnels.",
            kind="flag",
            default=False,
        ),
        Setting(
            latency.SETTING,
            "The most seconds that the agent's timed turn may take.",
            kind="number",
            default=300,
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
