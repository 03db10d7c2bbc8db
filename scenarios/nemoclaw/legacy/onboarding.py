"""Onboarding twice, resuming it, and repairing it."""

from ..onboarding.assertions import created
from ..onboarding.flows import double, repair, resume
from ..onboarding.flows.common import interrupted_at_policies
from ..onboarding.run import completed
from ..suites import smoke
from .common import BASELINE, claims

_RESUMED, _REPAIRED = "*-resume-after-interrupt", "*-repair-existing-config"
_INTERRUPTED = {
    interrupted_at_policies: "first.onboard.exited.* first.run.*policy.* "
    "onboard.session.file.created *.after.interrupted.run"
}

CLAIMS = [
    # There the second onboarding recreates the first sandbox, and the third adds another. The
    # third also begins with another gateway selected, which no flow of ours does. That the
    # gateway is reused is not claimed: the check cannot tell where it is a container or a service.
    *claims(
        "double-onboard",
        "*-double-same-provider",
        {
            completed: "first.onboard.completed.* first.onboard.exited.*",
            double.recreated: "second.onboard.completed.* second.onboard.exited.* *.after.recreate",
            double.first_survives: "first.sandbox.*.after.creating.*",
            double.second_survives: "sandbox.sandbox.b.*created",
        },
    ),
    *claims(
        "double-onboard",
        BASELINE,
        {
            created.gateway_created: "gateway.is.*.after.first.onboard",
            created.sandbox_created: "sandbox.sandbox.a.*.in.openshell "
            "registry.contains.sandbox.a registry.does.not.contain.sandbox.a",
        },
    ),
    # Only in the repair flow is it a fresh onboarding that stops at the policies.
    *claims("onboard-resume", _REPAIRED, _INTERRUPTED),
    *claims(
        "onboard-resume",
        _RESUMED,
        {
            resume.continues: "resume.completed.* resume.exited.* resume.*.sandbox.creation*",
            created.sandbox_created: "registry.*.resumed.*",
            smoke.reports_healthy: "sandbox.sandbox.name.*.after.resume",
        },
    ),
    *claims(
        "onboard-repair",
        _REPAIRED,
        {
            **_INTERRUPTED,
            repair.recreates: "resume.completed.* resume.exited.repair.* "
            "repair.resume.recreated.* repair.resume.*.sandbox.creation",
            smoke.reports_healthy: "repaired.sandbox.*",
        },
    ),
    *claims(
        "onboard-repair", _RESUMED, {resume.conflict_refused: "resume.rejected.*.sandbox.name"}
    ),
]
