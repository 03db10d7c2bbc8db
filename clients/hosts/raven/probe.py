"""The probe plugin for Raven. It runs there, and is never imported here."""

# pyright: basic, reportMissingImports=false

from typing import Any

from raven.agent.tools.base import Tool
from seatrial_probe import TOOL, Search


class SearchTool(Tool):
    name, description, parameters = TOOL["name"], TOOL["description"], TOOL["parameters"]

    def __init__(self, search: Search) -> None:
        self._search = search

    async def execute(self, **given: Any) -> str:
        return self._search.answer(given["query"])


class SkillsSegment:
    name, order, needs_prefix = "skills", 5, False

    def __init__(self, search: Search) -> None:
        self._search = search

    async def build(self, ctx: Any) -> Any:
        from raven.context_engine.base import Segment

        text = self._search.find(ctx.current_message)
        return Segment(text=text) if text else None


def make_tool(ctx: Any) -> SearchTool | None:
    search = Search(dict(ctx.config))
    return SearchTool(search) if search.offers_tool else None


def make_segment(ctx: Any) -> SkillsSegment | None:
    search = Search(dict(ctx.config))
    return SkillsSegment(search) if search.injects else None
