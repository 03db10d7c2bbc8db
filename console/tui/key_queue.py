"""Hands keys to the console one at a time.

Textual sends a key to whatever has the focus as it arrives. One that is typed ahead would go to a
dialog that the key before it is closing, and be lost.
"""

import asyncio
from collections.abc import Awaitable, Callable

from textual.app import App
from textual.dom import DOMNode
from textual.events import Event

_GONE_SECONDS = 0.02
"""How soon it is noticed that a widget was removed before it had answered."""


class TypedKeys:
    def __init__(self, app: App[None], deliver: Callable[[Event], Awaitable[None]]) -> None:
        self._app, self._deliver = app, deliver
        self.waiting: asyncio.Queue[Event] = asyncio.Queue()

    async def serve(self) -> None:
        await self._settle()
        while True:
            event = await self.waiting.get()
            self._app.call_later(self._deliver, event)
            await _caught_up(self._app)
            await self._round()  # the key itself; what its action sends comes after
            await self._settle()
            self.waiting.task_done()

    async def _settle(self) -> None:
        while await self._round():
            pass

    async def _round(self) -> bool:
        """Waits for each widget that a key passes. Returns whether the focus moved meanwhile."""
        first = self._first
        for node in first.ancestors_with_self:
            await _caught_up(node)
        return self._first is not first

    @property
    def _first(self) -> DOMNode:
        return self._app.focused or self._app.screen


async def _caught_up(node: DOMNode) -> None:
    """Until it has handled all that was sent to it so far."""
    done = asyncio.get_running_loop().create_future()
    if node.call_later(done.set_result, None):
        while node.is_attached and not done.done():
            await asyncio.wait([done], timeout=_GONE_SECONDS)
