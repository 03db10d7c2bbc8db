"""Claims about onboarding again, resuming and repairing."""

from ...onboarding.assertions import created, failure
from ...onboarding.flows import reonboarding, resume
from ...onboarding.flows.common import interrupted_at_policies
from ...onboarding.run import completed
from ...suites import smoke
from .common import COMPATIBLE, claims, either

_RESUMED, _REPAIRED = either("resume-after-interrupt"), either("repair-existing-config")

CLAIMS = [
    # The script's third onboarding starts with another gateway selected, which no flow does. Reuse
    # of the gateway is not claimed, since the check cannot see it for a container or a service.
    *claims(
        "double-onboard",
        f"{COMPATIBLE}-recreate",
        {
            completed: "first.onboard.completed.* first.onboard.exited.*",
            reonboarding.recreated: (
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
            created.gateway_created: "gateway.is.*.after.first.onboard",
            created.sandbox_created: "sandbox.sandbox.a.*.in.openshell "
            "registry.contains.sandbox.a registry.does.not.contain.sandbox.a",
        },
    ),
    # The scripts interrupt onboarding with a custom policy that has no presets. The flows stop it
    # at the same step, and only the repair flow does so to a fresh onboarding.
    *(
        claim
        for script in ("onboard-resume", "onboard-repair")
        for claim in claims(
            script,
            either("policy-custom-missing-presets"),
            {failure.right_reason: "first.run.*policy.*"},
        )
    ),
    *claims(
        "onboard-resume",
        _REPAIRED,
        {
            interrupted_at_policies: (
                "first.onboard.exited.* onboard.session.file.created *.after.interrupted.run "
                "session.file.recorded.openclaw.completion.and.policy.failure "
                "session.file.did.not.record.the.expected.interrupted.state"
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
                "resume.did.not.skip.gateway resume.skipped.sandbox resume.did.not.skip.sandbox"
            ),
            created.sandbox_created: "registry.*.resumed.*",
            smoke.reports_healthy: "sandbox.sandbox.name.*.after.resume",
        },
    ),
    *claims(
        "onboard-repair",
        _REPAIRED,
        {
            interrupted_at_policies: "first.onboard.exited.* onboard.session.file.created "
            "*.after.interrupted.run",
            resume.delete_and_resume: ("sandbox.sandbox.name.still.exists.after.forced.deletion"),
            resume.recreates: "resume.completed.* resume.exited.repair.*",
            resume.repair_explained: (
                "repair.resume.skipped.preflight repair.resume.did.not.skip.preflight "
                "repair.resume.skipped.gateway repair.resume.did.not.skip.gateway "
                "repair.resume.detected.missing.sandbox "
                "repair.resume.did.not.report.missing.sandbox.recreation "
                "repair.resume.recreated.sandbox repair.resume.did.not.rerun.sandbox.creation"
            ),
            smoke.reports_healthy: "repaired.sandbox.*",
        },
    ),
    *claims(
        "onboard-repair",
        _RESUMED,
        {
            resume.conflict_refused: (
                "resume.rejected.conflicting.sandbox.name "
                "resume.exited.sandbox.conflict.exit.for.conflicting.sandbox.expected.1 "
                "conflicting.sandbox.message.is.explicit "
                "conflicting.sandbox.message.missing.or.incorrect"
            ),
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
