"""The model provider, as the sandbox reaches it through the gateway."""

from collections.abc import Callable

from ..fields import Fields
from ..replies import CURL, Reply, chat_request
from ..sandbox.client import SandboxClient
from .inference import InferencePath

# The placeholder is read in the sandbox, so a real key in its place never becomes an argument here.
_WITH_PLACEHOLDER = 'key=$(printenv "$0"); exec "$@" -H "Authorization: Bearer $key"'


class ProviderClient:
    """Sends requests without a real key, which the gateway must add."""

    def __init__(self, sandbox: SandboxClient, inference: Callable[[], InferencePath]) -> None:
        self._sandbox = sandbox
        self._inference = inference

    def models(self) -> Reply:
        """Request the provider's list of models."""
        return self.request("models")

    def chat(self, model: str, prompt: str, *, own_key: str = "") -> Reply:
        """Send a chat request with one message."""
        body = chat_request(model, prompt)
        return self.request("chat/completions", json=body, own_key=own_key, timeout=120)

    def request(self, path: str, *, json: str = "", own_key: str = "", timeout: int = 30) -> Reply:
        """Call a path of the provider's API. `own_key` is sent if no placeholder must be."""
        inference = self._inference()
        url = f"{inference.url()}/{path}"
        if (variable := inference.key_variable()) is None:
            return self._sandbox.http(url, json=json, bearer=own_key, timeout=timeout)
        sending = ["-H", "Content-Type: application/json", "--data-binary", "@-"] if json else []
        curl = [*CURL, "--max-time", str(timeout), *sending, url]
        argv = ["sh", "-c", _WITH_PLACEHOLDER, variable, *curl]
        return Reply.from_curl(self._sandbox.observe(argv, stdin=json, timeout=timeout + 5))

    @staticmethod
    def model_ids(reply: Reply) -> list[str]:
        """The IDs in a reply to `models`."""
        rows = Fields.parse(reply.body, "the list of models").rows("data")
        return [row.need("id", str) for row in rows]
