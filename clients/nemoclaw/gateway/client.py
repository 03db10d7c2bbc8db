"""The OpenShell gateway, through the `openshell` command."""

import re
from dataclasses import dataclass
from typing import cast

from ...targets import CommandResult, Target, mutates
from ..fields import Fields
from ..instance import Instance


@dataclass(frozen=True)
class GatewayStatus:
    status: str
    """`connected`, or what `openshell` said instead."""
    name: str | None = None
    port: int | None = None


@dataclass(frozen=True)
class Route:
    provider: str
    model: str


def openshell_version(target: Target) -> str:
    result = target.run(["openshell", "--version"], timeout=30).succeeded()
    if not (found := re.search(r"^openshell (\d+\.\d+\.\d+\S*)", result.output, re.MULTILINE)):
        raise result.unreadable("a line such as `openshell 0.0.106`")
    return found[1]


class GatewayClient:
    def __init__(self, target: Target, instance: Instance) -> None:
        self.target = target
        self._instance = instance

    def cli_version(self) -> str:
        return openshell_version(self.target)

    def registered(self) -> list[str]:
        """The gateways that this home has registered, whether or not they run."""
        result = self.target.run(["openshell", "gateway", "list", "-o", "json"], timeout=30)
        rows = Fields(result.succeeded().json(), "`openshell gateway list`").rows()
        return [row.need("name", str) for row in rows if row.maybe("source", str) != "system"]

    def status(self) -> GatewayStatus:
        """The command exits 0 for some gateways that are down, so its answer is what counts."""
        result = self._run("status", "-o", "json")
        if result.exit_code != 0:
            return GatewayStatus(f"unreachable ({result.summary()})")
        status = Fields(result.json(), "`openshell status`")
        server = status.maybe("server", str) or ""
        port = re.match(r"\w+://[^/]*:(\d{1,5})(?:/|$)", server)
        return GatewayStatus(
            status.need("status", str), status.maybe("gateway", str), int(port[1]) if port else None
        )

    def sandboxes(self) -> dict[str, str]:
        """The phase of each sandbox, by name."""
        rows = self._json("sandbox", "list").rows()
        return {row.need("name", str): row.need("phase", str) for row in rows}

    def sandbox_id(self) -> str:
        return self._json("sandbox", "get", self._instance.sandbox).need("id", str)

    def policy(self, *, log_output: bool = False) -> Fields:
        """The whole of the sandbox's live policy."""
        sandbox = self._json("sandbox", "get", self._instance.sandbox, log_output=log_output)
        return Fields(sandbox.need("policy", object), "the live policy")

    def rules_in_full(self) -> dict[str, object]:
        """Its network rules, with their methods and programs."""
        return self.policy().need("network_policies", cast(type[dict[str, object]], dict))

    def network_rules(self) -> dict[str, list[str]]:
        """Each rule's hosts. A rule for address ranges has none."""
        policy = self.policy(log_output=True)
        rules = policy.members("network_policies") if policy.has("network_policies") else {}
        return {
            name: [host for row in rule.rows("endpoints") if (host := row.maybe("host", str))]
            for name, rule in rules.items()
        }

    def providers(self) -> dict[str, list[str]]:
        """The names of the credentials that each provider holds."""
        rows = self._json("provider", "list").rows()
        return {row.need("name", str): row.words("credential_keys") for row in rows}

    def route(self) -> Route | None:
        result = self._run("inference", "get").succeeded()
        block = result.output.partition("System inference:")[0]
        fields = dict(re.findall(r"^ +(Provider|Model): +(\S.*?) *$", block, re.MULTILINE))
        if len(fields) == 2:
            return Route(fields["Provider"], fields["Model"])
        if "Not configured" in block:
            return None
        raise result.unreadable("a provider and a model, or `Not configured`")

    def sandbox_log(self, lines: int) -> CommandResult:
        return self._run("logs", self._instance.sandbox, "-n", str(lines))

    @mutates
    def delete_sandbox(self) -> CommandResult:
        return self._run("sandbox", "delete", self._instance.sandbox, timeout=120)

    def _json(self, *arguments: str, log_output: bool = True) -> Fields:
        result = self._run(*arguments, "-o", "json", log_output=log_output).succeeded()
        return Fields(result.json(), f"`openshell {' '.join(arguments[:2])}`")

    def _run(self, *arguments: str, timeout: float = 30, log_output: bool = True) -> CommandResult:
        argv = ["openshell", *arguments, "-g", self._instance.gateway]
        return self.target.run(argv, timeout=timeout, log_output=log_output)
