"""Ollama, through the proxy that NemoClaw puts in front of it."""

import json
from dataclasses import dataclass
from urllib.parse import urlsplit

from ...targets import HttpResponse, ProbeError, Target, mutates
from ..fields import Fields
from ..host.registry import StateClient
from ..instance import HOST_ALIAS, Instance
from .provider import chat_request

PORT_VARIABLE = "NEMOCLAW_OLLAMA_PROXY_PORT"
PROVIDER = "ollama-local"

_NO_ROUTE = (7, 28)  # curl's exit codes


@dataclass(frozen=True)
class SandboxGpu:
    enabled: bool
    proof: str | None
    """How onboarding's CUDA test in the sandbox ended."""


class OllamaClient:
    def __init__(self, target: Target, instance: Instance) -> None:
        self.target = target
        self._instance = instance
        self.token_file = f"{instance.state_root}/ollama-proxy-token"

    @property
    def proxy_port(self) -> int:
        return int(self.target.environment[PORT_VARIABLE])

    def own_port(self) -> int:
        """Ollama's, to which the proxy forwards."""
        url = self._read(f"{self._instance.state_root}/ollama-backend")
        if (port := urlsplit(url).port) is None:
            raise ProbeError("the proxy's backend has no port", expected="a URL", observed=url)
        return port

    def token(self) -> str:
        return self._read(self.token_file)

    def token_permissions(self) -> str:
        """As `ls` shows them, since `stat` differs between systems."""
        return self.target.run(["ls", "-ld", self.token_file]).succeeded().stdout[:10]

    def request(
        self, method: str, path: str, token: str | None, body: str = "", timeout: float = 30
    ) -> HttpResponse:
        headers = {"Content-Type": "application/json"} if body else {}
        headers |= {"Authorization": f"Bearer {token}".strip()} if token is not None else {}
        url = f"http://127.0.0.1:{self.proxy_port}{path}"
        return self.target.http(
            url, method=method, headers=headers, body=body.encode(), timeout=timeout
        )

    def chat(self, token: str, model: str, prompt: str) -> HttpResponse:
        return self.request("POST", "/v1/chat/completions", token, chat_request(model, prompt), 240)

    def pulled(self, token: str) -> list[str]:
        return [row.need("name", str) for row in self._models("/api/tags", token)]

    def bytes_on_gpu(self, token: str) -> dict[str, int]:
        """For each model that is loaded now."""
        rows = self._models("/api/ps", token)
        return {row.need("name", str): row.maybe("size_vram", int) or 0 for row in rows}

    def sandbox_gpu(self) -> SandboxGpu:
        """From the registry, which is all that `status` shows of it."""
        record = StateClient(self.target, self._instance).record()
        return SandboxGpu(
            bool(record.maybe("sandboxGpuEnabled", bool)),
            record.maybe("sandboxGpuProof.status", str),
        )

    def reached_from(self, container: str, port: int) -> bool:
        """Whether that port of the host answers the container, outside the sandbox's policy."""
        curl = ["curl", "-sS", "--max-time", "5", "-o", "/dev/null", "--noproxy", "*"]
        argv = ["docker", "exec", "-u", "0", container, *curl, f"http://{HOST_ALIAS}:{port}/"]
        result = self.target.run(argv)
        return result.exit_code not in _NO_ROUTE and bool(result.succeeded())

    def proxy_process(self) -> int:
        return Fields.parse(self._read(self._pid_file), self._pid_file).need("", int)

    @mutates
    def end_process(self, pid: int) -> None:
        self.target.script("end the Ollama proxy", 'kill "$1"', str(pid))

    @property
    def _pid_file(self) -> str:
        return f"{self._instance.state_root}/ollama-auth-proxy.pid"

    def _models(self, path: str, token: str) -> list[Fields]:
        answer = self.request("GET", path, token)
        if answer.status != 200:
            found = f"HTTP {answer.status} {json.dumps(answer.text)}"
            raise ProbeError(f"the proxy refused {path}", expected="HTTP 200", observed=found)
        return Fields.parse(answer.text, f"Ollama's {path}").rows("models")

    def _read(self, path: str) -> str:
        if not (text := (self.target.read_text(path) or "").strip()):
            raise ProbeError(f"{path} is missing or empty", expected="text", observed="nothing")
        return text
