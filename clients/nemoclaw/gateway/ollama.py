"""Ollama, through the proxy that NemoClaw puts in front of it."""

import json
from urllib.parse import urlsplit

from ...targets import HttpResponse, ProbeError, mutates
from ..fields import Fields
from ..instance import InstanceClient
from ..replies import chat_request

PORT_VARIABLE = "NEMOCLAW_OLLAMA_PROXY_PORT"
PROVIDER = "ollama-local"


class OllamaClient(InstanceClient):
    """Sends requests to the proxy, and reads its files on the host."""

    @property
    def token_file(self) -> str:
        """The file in which NemoClaw keeps the proxy's token."""
        return f"{self._instance.state_root}/ollama-proxy-token"

    @property
    def proxy_port(self) -> int:
        """The proxy's port, from the run's environment."""
        return int(self.target.environment[PORT_VARIABLE])

    def backend_port(self) -> int:
        """Ollama's own port, to which the proxy forwards."""
        url = self._read(f"{self._instance.state_root}/ollama-backend")
        if (port := urlsplit(url).port) is None:
            raise ProbeError("the proxy's backend has no port", expected="a URL", observed=url)
        return port

    def token(self) -> str:
        """The proxy's token. The caller must conceal it."""
        return self._read(self.token_file)

    def token_permissions(self) -> str:
        """The token file's mode from `ls`, since `stat` differs between systems."""
        return self.target.run(["ls", "-ld", self.token_file]).succeeded().stdout[:10]

    def request(
        self, method: str, path: str, token: str | None, body: str = "", timeout: float = 30
    ) -> HttpResponse:
        """Send a request to the proxy, with a token unless it is None."""
        headers = {"Content-Type": "application/json"} if body else {}
        headers |= {"Authorization": f"Bearer {token}".strip()} if token is not None else {}
        url = f"http://127.0.0.1:{self.proxy_port}{path}"
        return self.target.http(
            url, method=method, headers=headers, body=body.encode(), timeout=timeout
        )

    def chat(self, token: str, model: str, prompt: str) -> HttpResponse:
        """Send a chat request through the proxy."""
        return self.request("POST", "/v1/chat/completions", token, chat_request(model, prompt), 240)

    def generate(self, token: str, model: str, prompt: str) -> str:
        """The model's answer through Ollama's own API."""
        body = json.dumps({"model": model, "prompt": prompt, "stream": False})
        answer = self.request("POST", "/api/generate", token, body, 240)
        return Fields.parse(answer.text, "Ollama's /api/generate").need("response", str)

    def pulled(self, token: str) -> list[str]:
        """The names of the models that Ollama has downloaded."""
        return [row.need("name", str) for row in self._models("/api/tags", token)]

    def bytes_on_gpu(self, token: str) -> dict[str, int]:
        """The GPU memory that each loaded model uses."""
        rows = self._models("/api/ps", token)
        return {row.need("name", str): row.maybe("size_vram", int) or 0 for row in rows}

    def proxy_pid(self) -> int:
        """The process ID in the proxy's pid file."""
        path = f"{self._instance.state_root}/ollama-auth-proxy.pid"
        return Fields.parse(self._read(path), path).need("", int)

    @mutates
    def end_process(self, pid: int) -> None:
        """Send SIGTERM to the proxy's process."""
        self.target.script("end the Ollama proxy", 'kill "$1"', str(pid))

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
