"""The Docker SDK's client, going straight to the engine."""

from typing import Any

from docker import APIClient


class DirectClient(APIClient):
    def __init__(self, url: str, timeout: float) -> None:
        super().__init__(url, "auto", max(1, int(timeout)))

    def mount(self, prefix: Any, adapter: Any) -> None:
        # No proxy of the operator's may answer for the engine, and looking for one is slow.
        # It is set here since the constructor already asks the engine for its version.
        self.trust_env = False
        super().mount(prefix, adapter)
