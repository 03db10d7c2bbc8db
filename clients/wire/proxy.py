"""A proxy between an agent and its model, which records what each of them says."""

from collections.abc import Callable
from dataclasses import replace

from .completions import error_response
from .conversation import ModelCall
from .protocols import PROTOCOLS
from .recorder import Recorder, Request, Response
from .tool_filter import Allowance, ToolFilter


class ModelProxy:
    """Serves every protocol from `model`, and records each request in `calls`.

    With an `allowance`, the agent receives only the tool calls that it allows.
    """

    def __init__(
        self, model: Callable[[Request], Response], allowance: Allowance | None = None
    ) -> None:
        self.calls: list[ModelCall] = []
        self.recorder = Recorder(self._relay)
        self._model = model
        self._filter = allowance and ToolFilter(self._ask, allowance)

    def base_url(self, port: int) -> str:
        """Return the URL to give the agent, for a listener on `port`."""
        return f"http://127.0.0.1:{port}/{self.recorder.token}/v1"

    def _relay(self, request: Request) -> Response:
        if not any(protocol.serves(request) for protocol in PROTOCOLS):
            return error_response(404, "unknown_url", "Only requests to a model are served.")
        return self._filter(request) if self._filter else self._ask(request)[1]

    def _ask(self, request: Request) -> tuple[ModelCall, Response]:
        call = ModelCall(replace(request, headers={}))
        self.calls.append(call)
        response = self._model(request)
        call.status = response.status
        return call, replace(response, chunks=call.record(response.chunks))
