"""Reads and replaces a sandbox's whole policy on the gateway."""

import json
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from ...targets import mutates
from ..fields import Fields
from ..instance import InstanceClient

Json = dict[str, Any]

_RULES = "network_policies"
_LOAD_SECONDS = 120


@dataclass(frozen=True)
class AllowedEndpoint:
    """One endpoint of a network rule, in OpenShell's own form, and the programs that may use it."""

    endpoint: Json
    programs: list[str]

    def allows(self, program: str) -> bool:
        """Whether the program at this path may use the endpoint."""
        return any(fnmatchcase(program, pattern) for pattern in self.programs)


@dataclass(frozen=True)
class Policy:
    """A policy document, as `openshell policy` reads and writes it."""

    document: Json

    def endpoints(self, host: str) -> list[AllowedEndpoint]:
        """The endpoints that allow HTTPS to this host, by name or by wildcard."""
        rules = Fields(self.document, "the policy").members(_RULES, optional=True)
        return [
            AllowedEndpoint(row.mapping(), _programs(rule))
            for rule in rules.values()
            for row in rule.rows("endpoints")
            if fnmatchcase(host, row.maybe("host", str) or "*") and 443 in ports_of(row)
        ]

    def with_rules(self, endpoints: dict[str, AllowedEndpoint]) -> "Policy":
        """A copy with one more rule for each named endpoint."""
        added = {
            name: {
                "name": name,
                "endpoints": [allowed.endpoint],
                "binaries": [{"path": path} for path in allowed.programs],
            }
            for name, allowed in endpoints.items()
        }
        return Policy(self.document | {_RULES: self.document.get(_RULES, {}) | added})


class LivePolicyClient(InstanceClient):
    """Changes the policy through `openshell`, without NemoClaw's knowledge."""

    def get(self) -> Policy:
        """The policy without the rules that providers add, which cannot be set."""
        command = ["policy", "get", self._instance.sandbox, "--base", "-o", "json"]
        result = self._openshell(*command, timeout=60, log_output=False).succeeded()
        return Policy(Fields(result.json(), "`openshell policy get`").mapping("policy"))

    @mutates
    def set(self, policy: Policy, folder: str) -> None:
        """Replace the policy through a file in `folder`, and wait until it is loaded."""
        file = f"{folder}/policy.json"
        self.target.write_file(file, json.dumps(policy.document).encode())
        options = ["--policy", file, "--wait", "--timeout", str(_LOAD_SECONDS)]
        command = ["policy", "set", self._instance.sandbox, *options]
        self._openshell(*command, timeout=_LOAD_SECONDS + 30).succeeded()


def _programs(rule: Fields) -> list[str]:
    return [row.need("path", str) for row in rule.rows("binaries", optional=True)]


def ports_of(endpoint: Fields) -> list[int | None]:
    """The ports of a rule's endpoint, which names one or several."""
    if endpoint.has("ports"):
        return [row.need("", int) for row in endpoint.rows("ports")]
    return [endpoint.maybe("port", int)]
