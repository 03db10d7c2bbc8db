"""A proxy between an agent and its model, which records what each of them says."""

from collections.abc import Callable, Collection
from dataclasses import replace

from .completions import CHAT, error_response
from .conversation import ModelCall
from .recorder import Recorder, Request, Response
from .tool_filter import ToolFilter


class ModelProxy:
    """Serves chat completions from `model`, and records each request in `calls`.

    With `allowed_tools`, the agent never receives a call to any other tool.
    """

    def __init__(
        self, model: Callable[[Request], Response], allowed_tools: Collection[str] | None = None
    ) -> None:
        self.calls: list[ModelCall] = []
        self.recorder = Recorder(self._relay)
        self._model = model
        self._filter = None if allowed_tools is None else ToolFilter(self._ask, allowed_tools)

    def base_url(self, port: int) -> str:
        """Return the URL to give the agent, for a listener on `port`."""
        return f"http://127.0.0.1:{port}/{self.recorder.token}/v1"

    def _relay(self, request: Request) -> Response:
        if request.route != ("POST", CHAT):
            return error_response(404, "unknown_url", "Only chat completions are served.")
        return self._filter(request) if self._filter else self._ask(request)[1]

    def _ask(self, request: Request) -> tuple[ModelCall, Response]:
        call = ModelCall(replace(request, headers={}))
        self.calls.append(call)
        response = self._model(request)
        call.status = response.status
        return call, replace(response, chunks=call.record(response.chunks))
