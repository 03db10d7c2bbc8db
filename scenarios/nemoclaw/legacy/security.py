"""Shields, and credentials in the sandbox."""

from ..environment import install_checks
from ..suites import smoke
from ..suites.security import credentials, shields
from .common import BASELINE, claims

CLAIMS = [
    # No check holds the mode of the config's folder, how soon the timer acts, or the state of a
    # new sandbox.
    *claims(
        "shields-config",
        "*-openclaw*",
        {
            shields.up_locks: "config.file.*.after.shields.up.* "
            "config.file.ownership.* config.file.should.be.immutable.* "
            "config.file.*.shields.up workspace.*.shields.up* "
            "shields.status.reports.up shields.status.should.show.up.*",
            shields.down_unlocks: "config.file.mode.is.660.restored.* "
            "config.file.*.perms.down config.file.*.after.shields.down workspace.*.shields.down* "
            "shields.status.reports.down shields.status.should.show.down.* "
            "shields.status.*.reason* shields.status.shows.timeout.*",
            shields.up_restores_policy: "shields.up.restored.* failed.to.restore.shields.up.*",
            shields.audit_is_complete: "audit.has.1.* expected.1.* audit.trail.* "
            "*audit.entries.are.* audit.file.not.found.*",
            shields.timer_relocks: "config.*locked.after.auto.restore.*",
        },
    ),
    # C6 wants no auth-profiles.json at all, while the check allows one that holds no key. C1 to
    # C5 and C8 to C13 try code that is written out in the script, and not the product.
    *claims(
        "credential-sanitization",
        BASELINE,
        {
            credentials.no_token_shapes: "c7.*",
            smoke.reports_healthy: "sandbox.sandbox.name.*running*",
            install_checks.cli_installed: "nemoclaw.*found*",
            install_checks.openshell_installed: "openshell.*found*",
        },
    ),
]
