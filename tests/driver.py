"""Drives the console through Textual's pilot, and reads what is on its screen."""

import asyncio
import time
from contextlib import asynccontextmanager, nullcontext
from unittest.mock import patch

from textual.events import Key, Paste
from textual.keys import _character_to_key, key_to_character

from seatrial.console.tui.app import Console
from seatrial.console.tui.screens import matrix
from seatrial.engine.frontend.request import Request

TIMEOUT = 45
WIDE = (200, 50)
REHEARSAL = {"targets": ["rehearsal"]}


class Driver:
    """Types into the console, and waits for text to appear on its screen."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app
        self.click = pilot.click

    async def press(self, *keys):
        """Send the keys all at once, as a fast typist's keys reach a busy machine."""
        for key in keys:
            name = _character_to_key(key) if len(key) == 1 else key
            await self.app.on_event(Key(name, key if len(key) == 1 else key_to_character(key)))
        await self._wait_for_keys()

    async def paste(self, text):
        await self.app.on_event(Paste(text))
        await self._wait_for_keys()

    async def _wait_for_keys(self):
        taken = asyncio.create_task(self.app.key_queue.waiting.join())
        await self.until(lambda: taken.done() or self.app.return_code is not None, every=0.005)
        taken.cancel()

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def words(self):
        """The screen without its frames, scrollbars and line breaks."""
        return " ".join(
            self.screen.translate(dict.fromkeys(map(ord, "│╭╮╰╯─━▁▂▃▄▅▆▇"), " ")).split()
        )

    async def until(self, condition, every=0.05):
        give_up = time.monotonic() + TIMEOUT
        while not condition():
            assert self.app.crash is None
            assert time.monotonic() < give_up, f"it never happened:\n{self.screen}"
            await asyncio.sleep(every)

    async def sees(self, *texts):
        await self.until(lambda: all(map(self.words.__contains__, texts)))

    async def click_on(self, text, **how):
        await self.sees(text)
        y, row = next((y, row) for y, row in enumerate(self.screen.split("\n")) if text in row)
        await self.click(offset=(row.index(text) + 1, y), **how)

    async def start(self, name):
        await self.press("slash", *name, "enter", "r")
        await self.sees("Run 1 scenario")
        await self.press("enter")

    async def finished(self):
        await self.until(lambda: self.app.monitor and not self.app.monitor.busy)
        await self.sees("Checks:")
        return self.app.monitor.result


@asynccontextmanager
async def drive(size=(80, 24), monitor=None, *, diagnoses=False, **request):
    """Without `diagnoses`, the matrix waits an hour before it starts `doctor`, which is costly."""
    app = Console(Request(**request), monitor)
    try:
        with nullcontext() if diagnoses else patch.object(matrix, "_DEBOUNCE_SECONDS", 3600):
            async with app.run_test(size=size, notifications=True) as pilot:
                await pilot.pause()
                yield Driver(pilot)
    finally:
        for each in app.started:
            each.job.cancel()
            each.job.wait()
