"""The model provider, as the sandbox reaches it through the gateway's route."""

from collections.abc import Callable

from ..fields import Fields
from ..replies import Reply, chat_request
from ..sandbox.client import SandboxClient

ROUTE_URL = "https://inference.local/v1"


class ProviderClient:
    """Sends requests without a real key, which the gateway must add."""

    def __init__(
        self, sandbox: SandboxClient, direct: Callable[[], tuple[str, str] | None]
    ) -> None:
        """`direct` gives the URL and placeholder key if the release has no shared route."""
        self._sandbox = sandbox
        self._direct = direct

    def models(self) -> Reply:
        url, bearer = self._direct() or (ROUTE_URL, "")
        return self._sandbox.http(f"{url}/models", bearer=bearer)

    def chat(self, model: str, prompt: str) -> Reply:
        (url, bearer), body = self._direct() or (ROUTE_URL, ""), chat_request(model, prompt)
        return self._sandbox.http(f"{url}/chat/completions", json=body, bearer=bearer, timeout=120)

    @staticmethod
    def model_ids(reply: Reply) -> list[str]:
        rows = Fields.parse(reply.body, "the list of models").rows("data")
        return [row.need("id", str) for row in rows]
