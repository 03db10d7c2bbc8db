"""The `nemoclaw` pack: does NVIDIA NemoClaw install, onboard and work?"""

from ...engine import Pack, Setting
from . import rehearsal
from .installs import remove_installed_programs
from .instance import clients, remove_instance
from .matrix import SCENARIOS
from .profiles import SECRETS
from .rules import manifest_fits_scenario

__all__ = ["clients", "pack"]

pack = Pack(
    "nemoclaw",
    SCENARIOS,
    rules=[manifest_fits_scenario],
    cleanups=[remove_instance, remove_installed_programs],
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
    ],
    pass_env=["NEMOCLAW_RECREATE_SANDBOX"],
    env={"NEMOCLAW_DISABLE_TELEMETRY": "1", "OPENSHELL_TELEMETRY_ENABLED": "false"},
    public_hosts=["inference.local", "host.openshell.internal", "10.200.0.1"],
    rehearsal=rehearsal.stand_in,
    faults=rehearsal.FAULTS,
)
