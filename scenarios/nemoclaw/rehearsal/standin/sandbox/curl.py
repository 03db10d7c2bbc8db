"""`curl` inside a sandbox."""

import json
import sys

from ..containers import Container
from ..core import Exit, Flags, read
from ..gateway import policy
from .network import send_request, send_without_proxy

_FLAGS = "-sS,-s,-S --max-time,-m= -w= -o= -H= --data-binary,-d= --noproxy="


def main(container: Container, args: list[str]) -> None:
    flags = Flags(args, _FLAGS, "curl: option {}: is unknown", words=1)
    if not flags.words:
        raise Exit("curl: (2) no URL specified", 2)
    headers = [line for header in flags.all("-H") for line in _expand(header).splitlines()]
    body = _expand(flags.get("--data-binary"))
    status = 0
    try:
        if flags.get("--noproxy") == "*":
            status, reply = send_without_proxy(container, flags.words[0])
        else:
            status, reply = send_request(container, policy.CURL, flags.words[0], body, *headers)
        if "-o" in flags:
            with open(flags.get("-o"), "w", encoding="utf-8") as file:
                json.dump(reply, file)
        else:
            json.dump(reply, sys.stdout)
    except Exit as failure:
        raise Exit(f"curl: ({failure.status}) {failure}", failure.status) from None
    finally:
        trailer = flags.get("-w").replace("\\n", "\n").replace("%{http_code}", f"{status:03}")
        print(trailer, end="", flush=True)


def _expand(value: str) -> str:
    if value == "@-":
        return sys.stdin.read()
    return read(value[1:]) if value.startswith("@") else value
