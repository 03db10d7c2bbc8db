"""The probe plugin for Hermes. It runs there, and is never imported here."""

# pyright: basic, reportMissingImports=false

import json
from pathlib import Path
from typing import Any

from agent.memory_provider import MemoryProvider
from seatrial_probe import ID, TOOL, Search


class Provider(MemoryProvider):
    name = ID

    def __init__(self) -> None:
        # Read now, since Hermes asks for the tools before it calls `initialize`.
        settings = Path(__file__).parents[2] / f"{ID}.json"
        self._search = Search(json.loads(settings.read_text()))

    def is_available(self) -> bool:
        return True

    def initialize(self, session_id: str, **given: Any) -> None:
        pass

    def prefetch(self, query: str, *, session_id: str = "") -> str:
        return self._search.find(query) if self._search.injects else ""

    def get_tool_schemas(self) -> list[dict[str, Any]]:
        return [TOOL] if self._search.offers_tool else []

    def handle_tool_call(self, tool_name: str, args: dict[str, Any], **given: Any) -> str:
        return self._search.answer(args["query"])


def register(ctx: Any) -> None:
    ctx.register_memory_provider(Provider())
