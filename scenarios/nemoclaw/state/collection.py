"""Takes a capture. A part that cannot be read is unknown, never empty."""

import json
import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import cached_property
from typing import cast

from ....clients.nemoclaw import Clients, Fields, Instance
from ....clients.nemoclaw.capture import CaptureClient
from ....clients.nemoclaw.gateway.inference import is_inference_provider
from ....clients.nemoclaw.host.registry import is_pending
from ....clients.targets import DockerEngine
from ....engine import Context, Json, ProbeError, TargetError, TransportError
from ..onboarding.assertions.policy import RENAMED_BREW, is_live
from .capture import PARTS, Capture, Facts
from .normalisation import SecretFilter, fingerprint, settings_of

APPLIED, ENABLED, UNFINISHED = "applied", "enabled", "unfinished"
NETWORK = "network."
"""Starts the name of each network rule's fact."""

# The product rewrites these settings by itself.
_NOISE = re.compile(r"(meta|wizard)\.|gateway\.auth\.token$|.*\.X-NemoClaw-Upstream-Provider$")
_OWN_PROVIDER = re.compile(r"(.+)-(?:\w+-bridge|slack-app|\w+-search)")


def take_capture(
    ctx: Context, instance: Instance, *, only: Iterable[str] = PARTS, program: str = "nemoclaw"
) -> Capture:
    """Read the parts of an instance without changing it."""
    reader, hide = _Reader(ctx, instance, program), SecretFilter()
    now = datetime.now(UTC).isoformat(timespec="seconds")
    capture = Capture(instance.sandbox, now, ctx.target_name, {}, {})
    for part in only:
        try:
            facts = cast(Callable[[], Facts], getattr(reader, part))()
        except TransportError:
            raise
        except TargetError as error:
            capture.unread[part] = hide.redact(_explain(error))
        else:
            capture.parts[part] = {hide(k): hide(v) for k, v in sorted(facts.items())}
    return capture


def hosts_of(rule: str) -> list[str]:
    """The hosts in a network rule's fact."""
    return rule.split()[:-1]


def rules_of(policy: Facts) -> dict[str, list[str]]:
    """The hosts of each network rule among a policy's facts."""
    named = (name for name in policy if name.startswith(NETWORK))
    return {name.removeprefix(NETWORK): hosts_of(policy[name]) for name in named}


def live_presets(policy: Facts) -> set[str]:
    """The presets that have a rule on the gateway, under the names that a manifest uses."""
    from ....onboarding.presets import PRESETS

    rules = rules_of(policy)
    live = {name for name in PRESETS if is_live(name, rules)}
    return live | {"brew"} if is_live(RENAMED_BREW, rules) else live


def _explain(error: TargetError) -> str:
    observed = error.observed if isinstance(error, ProbeError) else ""
    words = re.sub(r"[\s│├╰─▶×]+", " ", observed).strip()  # noqa: RUF001
    return f"{error}: {words}" if words else str(error)


class _Reader:
    """Reads each part with the method of the same name."""

    def __init__(self, ctx: Context, instance: Instance, program: str) -> None:
        self._target, self._instance, self._program = ctx.target, instance, program
        self._stack = Clients(ctx.target, instance)
        self._store = CaptureClient(ctx.target, instance)

    @cached_property
    def _record(self) -> Fields:
        record = self._stack.state.record()
        if record.maybe("gatewayPort", int) not in (None, self._instance.gateway_port):
            raise ProbeError(
                "its record is in another gateway's registry; `nemoclaw list` moves it"
            )
        return record

    @property
    def _agent(self) -> str:
        return self._record.maybe("agent", str) or "openclaw"

    @cached_property
    def _attached_provider(self) -> str | None:
        return self._stack.state.entry().attached_provider

    def _recorded(self, **keys: str) -> Facts:
        found = {name: self._record.maybe(key, object) for name, key in keys.items()}
        return {
            name: value if isinstance(value, str) else json.dumps(value)
            for name, value in found.items()
            if value is not None
        }

    def programs(self) -> Facts:
        return {
            "nemoclaw": self._stack.cli.version(self._program),
            "openshell": self._stack.gateway.cli_version(),
        }

    def sandbox(self) -> Facts:
        record = self._record
        search = record.maybe("webSearchProvider", str) or "brave"  # older releases had no other
        exposed = record.maybe("dashboardRemoteBindPrepared", bool)
        mounts = record.rows("hostMounts", optional=True)
        return {
            "name": self._instance.sandbox,
            "agent": self._agent,
            "gateway_port": str(self._instance.gateway_port),
            "web_search": search if record.maybe("webSearchEnabled", bool) else "off",
            "dashboard_address": "0.0.0.0" if exposed else "127.0.0.1",
            "onboarding": UNFINISHED if is_pending(record) else "finished",
            **{f"mount.{row.need('target', str)}": row.need("source", str) for row in mounts},
            **self._recorded(
                agent_version="agentVersion",
                nemoclaw_version="nemoclawVersion",
                openshell_version="openshellVersion",
                dashboard_port="dashboardPort",
                gpu="sandboxGpuEnabled",
                dockerfile="fromDockerfile",
            ),
        }

    def image(self) -> Facts:
        found = DockerEngine(self._target).containers(self._instance.container_labels)
        in_use = [item for item in found if item.state == "running"] or found
        ids = " ".join(sorted({item.image_id for item in in_use}))
        return {"id": ids, **self._recorded(tag="imageTag")} if ids else {}

    def inference(self) -> Facts:
        return self._recorded(
            provider="provider", model="model", endpoint="endpointUrl", api="preferredInferenceApi"
        )

    def route(self) -> Facts:
        self._record  # noqa: B018  (raises if this is not the sandbox's gateway)
        return self._stack.inference().facts()

    def presets(self) -> Facts:
        record = self._record
        if not record.has("policies"):  # later releases leave the policy to the gateway
            return dict.fromkeys(live_presets(self.policy()), APPLIED)
        custom = record.rows("customPolicies", optional=True)
        return {
            **dict.fromkeys(record.strings("policies", optional=True), APPLIED),
            **{row.need("name", str): f"custom {_digest(row, 'content')}" for row in custom},
            **self._recorded(tier="policyTier"),
        }

    def policy(self) -> Facts:
        policy = self._stack.gateway.policy()
        facts: Facts = {}
        for name, rule in policy.members("network_policies", optional=True).items():
            rows = rule.rows("endpoints", optional=True)
            hosts = sorted({host for row in rows if (host := row.maybe("host", str))})
            facts[f"{NETWORK}{name}"] = " ".join([*hosts, _digest(rule)])
        for name, section in policy.members().items():
            if name not in ("network_policies", "version"):
                facts[name] = _digest(section)
        return facts

    def channels(self) -> Facts:
        record, plan = self._record, "messaging.plan"
        if record.has(plan):
            names = [row.need("channelId", str) for row in record.rows(f"{plan}.channels")]
            stopped = record.strings(f"{plan}.disabledChannels", optional=True)
        else:
            names = record.strings("messagingChannels", optional=True)
            stopped = record.strings("disabledChannels", optional=True)
        return {name: "stopped" if name in stopped else ENABLED for name in names}

    def credentials(self) -> Facts:
        hashes = self._stack.state.entry().token_hashes if self.channels() else {}
        facts: Facts = {}
        for provider, variables in self._stack.gateway.providers().items():
            if is_inference_provider(provider) and provider != self._attached_provider:
                continue  # another sandbox's
            owner = _OWN_PROVIDER.fullmatch(provider)
            if owner is None or owner[1] == self._instance.sandbox:
                for name in variables:
                    known = hashes.get(name)
                    facts[f"{provider}.{name}"] = f"held #{fingerprint(known)}" if known else "held"
        return facts

    def config(self) -> Facts:
        config = self._store.config(self._agent)
        facts = {k: v for k, v in settings_of(config.document).items() if not _NOISE.match(k)}
        return facts | {f"${name}": "set" for name in config.variables}

    def files(self) -> Facts:
        return self._store.files(self._agent)


def _digest(fields: Fields, path: str = "") -> str:
    return f"#{fingerprint(_canonical(fields.maybe(path, object)))}"


def _canonical(value: object) -> str:
    """In a policy, the order of keys and of lists means nothing."""
    if isinstance(value, dict):
        return json.dumps({k: _canonical(v) for k, v in cast(Json, value).items()}, sort_keys=True)
    if isinstance(value, list):
        return f"[{','.join(sorted(map(_canonical, cast(list[object], value))))}]"
    return json.dumps(value)
