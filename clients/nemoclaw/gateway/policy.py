"""A sandbox's whole policy on the gateway, to read and to replace."""

import json
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, cast

from ...targets import Target, mutates
from ..fields import Fields
from ..instance import Instance

Json = dict[str, Any]

_RULES = "network_policies"
_LOAD_SECONDS = 120


@dataclass(frozen=True)
class Opening:
    """One endpoint of a network rule, in OpenShell's own form, and the programs that may use it."""

    endpoint: Json
    programs: list[str]

    def admits(self, program: str) -> bool:
        return any(fnmatchcase(program, pattern) for pattern in self.programs)


@dataclass(frozen=True)
class Policy:
    document: Json

    def openings(self, host: str) -> list[Opening]:
        """Those for HTTPS to this host, by its name or by a wildcard."""
        rules = Fields(self.document, "the policy")
        return [
            Opening(_object(row), [b.need("path", str) for b in _binaries(rule)])
            for rule in (rules.members(_RULES) if rules.has(_RULES) else {}).values()
            for row in rule.rows("endpoints")
            if fnmatchcase(host, row.maybe("host", str) or "*") and 443 in _ports(row)
        ]

    def with_rules(self, openings: dict[str, Opening]) -> "Policy":
        added = {
            name: {
                "name": name,
                "endpoints": [opening.endpoint],
                "binaries": [{"path": path} for path in opening.programs],
            }
            for name, opening in openings.items()
        }
        return Policy(self.document | {_RULES: self.document.get(_RULES, {}) | added})


class LivePolicyClient:
    def __init__(self, target: Target, instance: Instance) -> None:
        self.target = target
        self._where = [instance.sandbox, "-g", instance.gateway]

    def get(self) -> Policy:
        """Without the rules that providers add, which cannot be set."""
        argv = ["openshell", "policy", "get", *self._where, "--base", "-o", "json"]
        result = self.target.run(argv, timeout=60, log_output=False).succeeded()
        return Policy(_object(Fields(result.json(), "`openshell policy get`"), "policy"))

    @mutates
    def set(self, policy: Policy, folder: str) -> None:
        """Returns once the sandbox has loaded it. `folder` is for the file that carries it."""
        file = f"{folder}/policy.json"
        self.target.write_file(file, json.dumps(policy.document).encode())
        options = ["--policy", file, "--wait", "--timeout", str(_LOAD_SECONDS)]
        argv = ["openshell", "policy", "set", *self._where, *options]
        self.target.run(argv, timeout=_LOAD_SECONDS + 30).succeeded()


def _object(fields: Fields, path: str = "") -> Json:
    return fields.need(path, cast(type[Json], dict))


def _binaries(rule: Fields) -> list[Fields]:
    return rule.rows("binaries") if rule.has("binaries") else []


def _ports(endpoint: Fields) -> list[int | None]:
    if endpoint.has("ports"):
        return [row.need("", int) for row in endpoint.rows("ports")]
    return [endpoint.maybe("port", int)]
