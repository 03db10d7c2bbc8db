"""Claims about onboarding again, resuming and repairing."""

from ...onboarding import state_probes
from ...onboarding.assertions import created
from ...onboarding.flows import reonboarding, resume
from ...onboarding.flows.common import interrupted_at_policies
from ...onboarding.run import completed
from ...suites import smoke
from .common import BASELINE, COMPATIBLE, claims, either

_RESUMED, _REPAIRED = either("resume-after-interrupt"), either("repair-existing-config")
# A dead route, for which `status` fails too, stops a scenario before its suites.
_MANAGEABLE = (state_probes.inference_availability.step, smoke.reports_healthy)

CLAIMS = [
    # The script's first onboarding names a loopback endpoint, and its third starts with another
    # gateway selected. No flow does either. Reuse of the gateway is not claimed, since the check
    # cannot see it for a container or a service.
    *claims(
        "double-onboard",
        f"{COMPATIBLE}-recreate",
        {
            (completed, reonboarding.recreated): (
                "second.onboard.completed.* second.onboard.exited.* *.after.recreate "
                "port.8080.conflict.detected.regression no.port.8080.conflict.on.second.onboard "
                "port.18789.conflict.detected.on.second.onboard "
                "no.port.18789.conflict.on.second.onboard"
            ),
        },
    ),
    *claims(
        "double-onboard",
        COMPATIBLE,
        {
            (completed, created.gateway_created): "gateway.is.*.after.first.onboard",
            (completed, created.sandbox_created): (
                "sandbox.sandbox.a.*.in.openshell "
                "registry.contains.sandbox.a registry.does.not.contain.sandbox.a"
            ),
        },
    ),
    *claims(
        "double-onboard", _REPAIRED, {resume.delete_and_resume: "openshell.*.after.direct.deletion"}
    ),
    # Like the scripts, the repair flow stops a fresh onboarding with a policy that has no presets.
    *claims(
        "onboard-resume",
        _REPAIRED,
        {
            interrupted_at_policies: (
                "first.onboard.exited.* onboard.session.file.created *.after.interrupted.run "
                "session.file.recorded.openclaw.completion.and.policy.failure "
                "session.file.did.not.record.the.expected.interrupted.state first.run.*policy.* "
                "sandbox.sandbox.name.created.before.interruption sandbox.creation.not.confirmed.*"
            )
        },
    ),
    *claims(
        "onboard-resume",
        f"{BASELINE}-resume-after-interrupt",
        {
            (resume.continues, created.session_complete, created.provider_configured): (
                "session.file.*.after.resume"
            )
        },
    ),
    *claims(
        "onboard-resume",
        _RESUMED,
        {
            resume.continues: "resume.completed.* resume.exited.* resume.*.sandbox.creation*",
            resume.skips_finished_steps: (
                "resume.skipped.preflight resume.did.not.skip.preflight resume.skipped.gateway "
                "resume.did.not.skip.gateway resume.skipped.sandbox resume.did.not.skip.sandbox "
                "resume.did.not.rerun.preflight resume.did.not.rerun.gateway.startup"
            ),
            created.sandbox_created: "registry.*.resumed.*",
            _MANAGEABLE: "sandbox.sandbox.name.*.after.resume",
        },
    ),
    *claims(
        "onboard-repair",
        _REPAIRED,
        {
            interrupted_at_policies: "first.onboard.exited.* onboard.session.file.created "
            "*.after.interrupted.run first.run.*policy.*",
            resume.delete_and_resume: ("sandbox.sandbox.name.still.exists.after.forced.deletion"),
            resume.recreates: "resume.completed.* resume.exited.repair.*",
            resume.repair_explained: (
                "repair.resume.skipped.preflight repair.resume.did.not.skip.preflight "
                "repair.resume.skipped.gateway repair.resume.did.not.skip.gateway "
                "repair.resume.detected.missing.sandbox "
                "repair.resume.did.not.report.missing.sandbox.recreation "
                "repair.resume.recreated.sandbox repair.resume.did.not.rerun.sandbox.creation"
            ),
            _MANAGEABLE: "repaired.sandbox.*",
        },
    ),
    *claims(
        "onboard-repair",
        _RESUMED,
        {
            resume.other_provider_refused: (
                "resume.rejected.conflicting.provider.model "
                "resume.exited.provider.conflict.exit.for.conflicting.provider.model.expected.1 "
                "conflicting.provider.message.is.explicit "
                "conflicting.provider.message.missing.or.incorrect "
                "conflicting.model.message.is.explicit "
                "conflicting.model.message.missing.or.incorrect"
            ),
        },
    ),
]
