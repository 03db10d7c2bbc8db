"""Claims about onboarding again, resuming and repairing."""

from ...onboarding import state_probes
from ...onboarding.assertions import created
from ...onboarding.flows import reonboarding, resume
from ...onboarding.flows.common import interrupted_at_policies, second_sandbox_ready
from ...onboarding.run import completed
from ...suites import smoke
from .common import COMPATIBLE, claims, either

_RESUMED, _REPAIRED = either("resume-after-interrupt"), either("repair-existing-config")
# A failed step stops its scenario, so each tuple has the earlier ones that the same defect fails.
_INTERRUPTED = (second_sandbox_ready, interrupted_at_policies)
_REFUSED = (interrupted_at_policies, resume.conflict_refused)
_CONTINUED = (interrupted_at_policies, resume.continues)
_MANAGEABLE = (
    *(created.sandbox_created, created.provider_configured, created.credentials_in_gateway),
    *(state_probes.gateway_health.step, state_probes.inference_availability.step),
    smoke.reports_healthy,
)

CLAIMS = [
    # The script onboards with a loopback endpoint and skips the presets, and its third onboarding
    # starts with another gateway selected. No flow does these, so the sandboxes that they make are
    # not claimed. Nor is reuse of the gateway, which a container or a service does not show.
    *claims(
        "double-onboard",
        f"{COMPATIBLE}-recreate",
        {
            (completed, reonboarding.recreated): (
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
        },
    ),
    *claims(
        "double-onboard", _REPAIRED, {resume.delete_and_resume: "openshell.*.after.direct.deletion"}
    ),
    # Like the scripts, the repair flow stops a fresh onboarding with a policy that has no presets.
    # They then resume with NEMOCLAW_POLICY_MODE=skip and the flows do not, so what a resume does
    # before that step is claimed, but not that it completes.
    *claims(
        "onboard-resume",
        _REPAIRED,
        {
            _INTERRUPTED: (
                "first.onboard.exited.* onboard.session.file.created *.after.interrupted.run "
                "session.file.recorded.openclaw.completion.and.policy.failure "
                "session.file.did.not.record.the.expected.interrupted.state first.run.*policy.* "
                "sandbox.sandbox.name.created.before.interruption sandbox.creation.not.confirmed.*"
            )
        },
    ),
    *claims(
        "onboard-resume",
        _RESUMED,
        {
            (*_CONTINUED, resume.skips_finished_steps): (
                "resume.did.not.rerun.sandbox.creation "
                "resume.skipped.preflight resume.did.not.skip.preflight resume.skipped.gateway "
                "resume.did.not.skip.gateway resume.skipped.sandbox resume.did.not.skip.sandbox "
                "resume.did.not.rerun.preflight resume.did.not.rerun.gateway.startup"
            ),
            (resume.continues, created.sandbox_created): "registry.*.resumed.*",
            (resume.continues, *_MANAGEABLE): "sandbox.sandbox.name.*.after.resume",
        },
    ),
    *claims(
        "onboard-repair",
        _REPAIRED,
        {
            _INTERRUPTED: "first.onboard.exited.* onboard.session.file.created "
            "*.after.interrupted.run first.run.*policy.*",
            resume.delete_and_resume: ("sandbox.sandbox.name.still.exists.after.forced.deletion"),
            resume.repair_explained: (
                "repair.resume.skipped.preflight repair.resume.did.not.skip.preflight "
                "repair.resume.skipped.gateway repair.resume.did.not.skip.gateway "
                "repair.resume.detected.missing.sandbox "
                "repair.resume.did.not.report.missing.sandbox.recreation "
                "repair.resume.recreated.sandbox repair.resume.did.not.rerun.sandbox.creation"
            ),
            (resume.recreates, resume.second_survives, *_MANAGEABLE): "repaired.sandbox.*",
        },
    ),
    *claims(
        "onboard-repair",
        _RESUMED,
        {
            _REFUSED: (
                "resume.rejected.conflicting.sandbox.name resume.exited.sandbox.conflict.* "
                "conflicting.sandbox.message.*"
            ),
            (*_REFUSED, resume.other_provider_refused): (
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
