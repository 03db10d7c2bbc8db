"""The OpenShell gateway, through the `openshell` command."""

import re
from dataclasses import dataclass

from ...targets import CommandResult, Target, mutates
from ..fields import Fields
from ..instance import InstanceClient, Route
from .policy import ports_of


@dataclass(frozen=True)
class GatewayStatus:
    """The result of `openshell status`."""

    status: str
    """`connected`, or the state that `openshell` reported."""
    name: str | None = None
    port: int | None = None


def openshell_version(target: Target) -> str:
    """The version of the `openshell` on PATH."""
    result = target.run(["openshell", "--version"], timeout=30).succeeded()
    if not (found := re.search(r"^openshell (\d+\.\d+\.\d+\S*)", result.output, re.MULTILINE)):
        raise result.unreadable("a line such as `openshell 0.0.106`")
    return found[1]


class GatewayClient(InstanceClient):
    """Queries the gateway and its sandboxes."""

    def cli_version(self) -> str:
        """The version of the `openshell` command."""
        return openshell_version(self.target)

    def running_version(self) -> str:
        """The version that the running gateway reports."""
        status = self._openshell("status", "-o", "json").succeeded().json()
        return Fields(status, "`openshell status`").need("version", str)

    def registered(self) -> list[str]:
        """The gateways that this home has registered, whether or not they run."""
        result = self.target.run(["openshell", "gateway", "list", "-o", "json"], timeout=30)
        rows = Fields(result.succeeded().json(), "`openshell gateway list`").rows()
        return [row.need("name", str) for row in rows if row.maybe("source", str) != "system"]

    def status(self) -> GatewayStatus:
        """Read the state from the output, since the command can exit 0 for a dead gateway."""
        result = self._openshell("status", "-o", "json")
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

    def phase(self) -> str | None:
        """This sandbox's phase, or None if the gateway does not have it."""
        return self.sandboxes().get(self._instance.sandbox)

    def table_row(self) -> str:
        """This sandbox's row of a plain `openshell sandbox list`, which asks the active gateway."""
        table = self.target.run(["openshell", "sandbox", "list"], timeout=30).succeeded()
        rows = table.output.splitlines()
        return next((row for row in rows if self._instance.sandbox in row.split()), "")

    def sandbox_id(self) -> str:
        """The gateway's ID of this sandbox, which changes when it is recreated."""
        return self._json("sandbox", "get", self._instance.sandbox).need("id", str)

    def find_sandbox(self) -> Fields | None:
        """The gateway's whole record of this sandbox, or None if it has none."""
        command = ["sandbox", "get", self._instance.sandbox, "-o", "json"]
        result = self._openshell(*command, log_output=False)
        if result.exit_code and "sandbox not found" in result.output:
            return None
        return Fields(result.succeeded().json(), "`openshell sandbox get`")

    def policy(self, *, log_output: bool = False) -> Fields:
        """The sandbox's complete live policy."""
        sandbox = self._json("sandbox", "get", self._instance.sandbox, log_output=log_output)
        return Fields(sandbox.need("policy", object), "the live policy")

    def policy_text(self) -> str:
        """The live policy as `openshell policy get --full` prints it for a person."""
        command = ["policy", "get", "--full", self._instance.sandbox]
        return self._openshell(*command, log_output=False).succeeded().stdout

    def rules_in_full(self) -> dict[str, object]:
        """The policy's network rules, with their methods and programs."""
        return self.policy().mapping("network_policies")

    def network_rules(self) -> dict[str, list[str]]:
        """Each rule's hosts. A rule for address ranges has none."""
        rules = self.policy(log_output=True).members("network_policies", optional=True)
        return {
            name: [host for row in rule.rows("endpoints") if (host := row.maybe("host", str))]
            for name, rule in rules.items()
        }

    def providers(self) -> dict[str, list[str]]:
        """The names of the credentials that each provider holds."""
        rows = self._json("provider", "list").rows()
        return {row.need("name", str): row.strings("credential_keys") for row in rows}

    def attached_providers(self) -> list[str]:
        """The providers whose credentials can replace this sandbox's placeholders."""
        command = ["sandbox", "provider", "list", self._instance.sandbox]
        result = self._openshell(*command, timeout=60).succeeded()
        if "No providers attached" in result.output:
            return []
        if not (table := re.search(r"(?m)^NAME +TYPE.*\n((?:\S.*\n?)+)", result.output)):
            raise result.unreadable("a table of providers, or a notice that there are none")
        return [row.split()[0] for row in table[1].splitlines()]

    def programs_allowed(self, host: str, port: int) -> list[str]:
        """The programs, or patterns, that a rule naming this host lets connect to this port."""
        return [
            binary.need("path", str)
            for rule in self.policy().members("network_policies", optional=True).values()
            if any(
                row.maybe("host", str) == host and port in ports_of(row)
                for row in rule.rows("endpoints")
            )
            for binary in rule.rows("binaries", optional=True)
        ]

    def route(self) -> Route | None:
        """The shared inference route, or None if none is configured or OpenShell has none."""
        result = self._openshell("inference", "get")
        if result.exit_code != 0 and "unrecognized subcommand 'inference'" in result.output:
            return None
        block = result.succeeded().output.partition("System inference:")[0]
        fields = dict(re.findall(r"^ +(Provider|Model): +(\S.*?) *$", block, re.MULTILINE))
        if len(fields) == 2:
            return Route(fields["Provider"], fields["Model"])
        if "Not configured" in block:
            return None
        raise result.unreadable("a provider and a model, or `Not configured`")

    def sandbox_log(self, lines: int) -> CommandResult:
        """The last lines of OpenShell's log for this sandbox."""
        return self._openshell("logs", self._instance.sandbox, "-n", str(lines))

    @mutates
    def delete_sandbox(self) -> CommandResult:
        """Delete the sandbox through OpenShell, without NemoClaw's knowledge."""
        return self._openshell("sandbox", "delete", self._instance.sandbox, timeout=120)

    @mutates
    def set_route(self, route: Route) -> CommandResult:
        """Change the shared route through OpenShell, without NemoClaw's knowledge."""
        choice = ("--provider", route.provider, "--model", route.model)
        return self._openshell("inference", "set", *choice, "--no-verify")

    @mutates
    def replace_key(self, provider: str, variable: str, key: str) -> CommandResult:
        """Give a provider another key through OpenShell, without NemoClaw's knowledge."""
        argv = ["openshell", "provider", "update", provider, "--credential", variable]
        return self.target.run([*argv, "-g", self._instance.gateway], env={variable: key})

    @mutates
    def delete_provider(self, name: str) -> CommandResult:
        """Delete a provider through OpenShell, without NemoClaw's knowledge."""
        return self._openshell("provider", "delete", name)

    def _json(self, *arguments: str, log_output: bool = True) -> Fields:
        result = self._openshell(*arguments, "-o", "json", log_output=log_output).succeeded()
        return Fields(result.json(), f"`openshell {' '.join(arguments[:2])}`")
