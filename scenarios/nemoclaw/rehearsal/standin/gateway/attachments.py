"""An inference provider that is attached to a sandbox, and the rule that its profile adds."""

import re

from ..containers import Container
from ..core import Json, fault
from .gateway import Gateway
from .policy import CURL, NODE, PYTHON

_ENDPOINT = r"(https?)://([^/:]+)(?::(\d+))?(.*)"


def attachment_of(gateway: Gateway, container: Container) -> Json:
    """The attached provider's `name`, `variable`, `url` and `kind`. Empty if there is none."""
    attachment: Json = container.record.get("inference") or {}
    return attachment if attachment.get("name") in gateway.state["providers"] else {}


def handle(variable: str) -> str:
    """The placeholder that the supervisor issues for a variable."""
    return f"openshell:resolve:env:v1_{variable}"


def profile_rules(attachment: Json) -> Json:
    """The rule that OpenShell composes from the profile, and NemoClaw's copy of it."""
    if not attachment:
        return {}
    scheme, host, port, path = re.findall(_ENDPOINT, attachment["url"])[0]
    allowed = [("GET", f"{path}/models"), ("POST", f"{path}/chat/completions")]
    endpoint: Json = {
        "host": host,
        "port": int(port or (443 if scheme == "https" else 80)),
        "protocol": "rest",
        "enforcement": "enforce",
        "rules": [{"allow": {"method": method, "path": path}} for method, path in allowed],
    }
    programs = ["/**"] if fault("provider-open-to-every-program") else [NODE, PYTHON, CURL]
    names = [f"_provider_{attachment['name'].replace('-', '_')}"]
    if attachment["kind"] != "Local":
        names.append(f"native_{attachment['kind'].lower()}_inference")
    binaries = [{"path": program} for program in programs]
    return {name: {"name": name, "endpoints": [endpoint], "binaries": binaries} for name in names}
