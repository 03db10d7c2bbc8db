"""Claims about a local Ollama and its proxy.

A run plants the proxy's token, so nothing is claimed that depends on a token which a first
onboarding has generated: its file, its acceptance, or a chat from the sandbox. Nor does a run stop
Ollama first, so nothing is claimed about an Ollama that onboarding had to start. A run chooses the
proxy's port, so it cannot show that the proxy listens on the default one.
"""

from ...onboarding import state_probes
from ...onboarding.flows import reonboarding
from ...suites import platform, smoke
from ...suites.inference import ollama
from .common import OLLAMA
from .earlier import with_earlier

CLAIMS = [
    *with_earlier(
        "gpu-e2e",
        OLLAMA,
        {
            smoke.listed: (
                "nemoclaw.list.does.not.contain.sandbox.name nemoclaw.list.failed.list.output.0.200"
            ),
            smoke.reports_healthy: "nemoclaw.sandbox.name.status.failed",
            platform.status_reports_gpu: (
                "sandbox.gpu.is.enabled.by.default sandbox.gpu.is.not.enabled.in.status.output "
                "could.not.read.sandbox.gpu.status"
            ),
            ollama.route_answers: (
                "inference.provider.is.ollama.based "
                "inference.provider.is.not.ollama.got.inf.check.0.200 "
                "openshell.inference.get.failed.inf.check.0.200"
            ),
            ollama.gpu_used: "onboard.gpu.proof.*",
            state_probes.sandbox_status.step: "local.sandbox.inference.sandbox.probe.failure",
            ollama.bad_tokens_refused: (
                "auth.proxy.rejects.unauthenticated.post.401 "
                "auth.proxy.should.return.401.for.unauthenticated.post.got.proxy.status"
            ),
            ollama.backend_hidden: (
                "container.reachable.host.openshell.internal.proxy.port.http.container.reach.* "
                "container.cannot.reach.proxy.at.host.openshell.internal.proxy.port"
            ),
            ollama.survives_restart: (
                "proxy.still.alive.after.kill.http.dead.status "
                "proxy.recovered.from.persisted.token.after.kill.http.recovered.live.status "
                "proxy.did.not.restart.from.persisted.token "
                "recovered.proxy.accepts.persisted.token.status.recover.status "
                "recovered.proxy.rejected.persisted.token"
            ),
        },
    ),
    *with_earlier(
        "gpu-double-onboard",
        OLLAMA,
        {
            smoke.listed: (
                "nemoclaw.list.does.not.contain.sandbox.name nemoclaw.list.failed.list.output.0.200"
            ),
            smoke.reports_healthy: "nemoclaw.sandbox.name.status.failed",
            ollama.route_answers: "openshell.sandbox.ssh.config.failed",
        },
    ),
    *with_earlier(
        "gpu-double-onboard",
        f"{OLLAMA}-recreate",
        {
            reonboarding.recreated: (
                "re.onboard.completed.exit.0 re.onboard.failed.exit.reonboard.exit"
            ),
            ollama.token_private: (
                "proxy.token.file.exists.after.re.onboard "
                "proxy.token.file.missing.after.re.onboard token.file.permissions.preserved.600"
            ),
            ollama.bad_tokens_refused: (
                "proxy.rejects.unauthenticated.post.after.re.onboard.401 "
                "proxy.should.reject.unauthenticated.post.got.unauth.status "
                "proxy.rejects.wrong.token.after.re.onboard.401 "
                "proxy.should.reject.wrong.token.got.wrong.status"
            ),
            ollama.token_accepted: (
                "proxy.accepts.persisted.token.after.re.onboard.200.not.401 "
                "proxy.token.divergence.detected.2553.regression "
                "token.on.disk.does.not.match.running.proxy.status.token.auth.status"
            ),
            ollama.route_answers: (
                "openshell.sandbox.ssh.config.failed.after.re.onboard "
                "sandbox.inference.after.re.onboard.succeeded "
                "sandbox.inference.returned.401.token.divergence.2553.regression "
                "sandbox.inference.after.re.onboard.expected.pong.got.sandbox.content.0.200 "
                "sandbox.inference.after.re.onboard.no.response"
            ),
        },
    ),
    # The script starts NemoClaw's proxy by itself, where the scenario has NemoClaw start it.
    *with_earlier(
        "ollama-auth-proxy-e2e",
        OLLAMA,
        {
            ollama.bad_tokens_refused: (
                "unauthenticated.post.api.generate.401 expected.401.for.unauthenticated.post.got.* "
                "*wrong.token.* *correct.token.* *unauthenticated.get.api.tags.* "
                "inference.without.token.* expected.401.for.unauthenticated.inference.* "
                "auth.proxy.running.on.0.0.0.0.proxy.port.http.status "
                "auth.proxy.failed.to.start.no.http.response.status "
                "unauthenticated.post.api.tags.401 "
                "expected.401.for.unauthenticated.post.api.tags.got.status"
            ),
            ollama.token_accepted: (
                "inference.through.proxy.got.chat.* inference.through.proxy.invalid.response.* "
                "inference.through.proxy.empty.response "
                "proxy.strips.auth.header.ollama.responds.normally "
                "proxy.may.not.be.stripping.auth.header.correctly "
                "inference.through.proxy.got.api.generate.response "
                "inference.through.proxy.invalid.api.generate.response "
                "inference.through.proxy.empty.api.generate.response"
            ),
            ollama.backend_hidden: "container.can*.reach.*",
            # This script plants its token too.
            ollama.token_private: "token.file.*",
            ollama.survives_restart: (
                "proxy.confirmed.dead.after.kill proxy.still.responding.after.kill.status.status "
                "proxy.restarted.from.persisted.token.http.status "
                "proxy.failed.to.restart.no.http.response.status "
                "inference.works.after.proxy.restart.with.persisted.token "
                "inference.failed.after.proxy.restart "
                "persisted.token.matches.original.* token.changed.on.restart.*"
            ),
        },
    ),
]
