"""Hands keys to the console one at a time.

Textual sends a key to whatever has the focus as it arrives. A key that is typed ahead would go to a
dialog that the key before it is closing, and be lost.
"""

import asyncio
from collections.abc import Awaitable, Callable

from textual.app import App
from textual.dom import DOMNode
from textual.events import Event

_GONE_SECONDS = 0.02
"""How often to check whether a widget was removed before it handled its messages."""


class KeyQueue:
    """Delivers each event in `waiting` only after the one before has had its full effect."""

    def __init__(
        self,
        app: App[None],
        deliver: Callable[[Event], Awaitable[None]],
        after_each: Callable[[], None],
    ) -> None:
        self._app, self._deliver, self._after_each = app, deliver, after_each
        self.waiting: asyncio.Queue[Event] = asyncio.Queue()

    async def serve(self) -> None:
        """Deliver events until the task is cancelled."""
        await self._wait_until_idle()
        while True:
            event = await self.waiting.get()
            self._app.call_later(self._deliver, event)
            await _drain(self._app)
            await self._drain_focus_chain()  # the key itself; what its action sends comes after
            await self._wait_until_idle()
            self._after_each()
            self.waiting.task_done()

    async def _wait_until_idle(self) -> None:
        while await self._drain_focus_chain():
            pass

    async def _drain_focus_chain(self) -> bool:
        """Wait for each widget that a key passes through. Return whether the focus moved."""
        first = self._first
        for node in first.ancestors_with_self:
            await _drain(node)
        return self._first is not first

    @property
    def _first(self) -> DOMNode:
        return self._app.focused or self._app.screen


async def _drain(node: DOMNode) -> None:
    """Wait until a widget has handled every message sent to it so far."""
    done = asyncio.get_running_loop().create_future()
    if node.call_later(done.set_result, None):
        while node.is_attached and not done.done():
            await asyncio.wait([done], timeout=_GONE_SECONDS)
