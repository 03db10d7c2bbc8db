"""Drives the console through Textual's pilot, and reads what is on its screen."""

import time
from contextlib import asynccontextmanager

from seatrial.console.app import Console
from seatrial.console.request import Request


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app
        self.press, self.click = pilot.press, pilot.click

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def words(self):
        """The screen without its frames, scrollbars and line breaks."""
        return " ".join(
            self.screen.translate(dict.fromkeys(map(ord, "│╭╮╰╯─▁▂▃▄▅▆▇"), " ")).split()
        )

    async def until(self, condition):
        give_up = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < give_up, f"it never happened:\n{self.screen}"
            await self.pilot.pause(0.05)

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.words for text in texts))

    async def click_on(self, text, **how):
        await self.sees(text)
        y, row = next((y, row) for y, row in enumerate(self.screen.split("\n")) if text in row)
        await self.click(offset=(row.index(text) + 1, y), **how)

    async def finished(self):
        await self.until(lambda: self.app.watched and not self.app.watched.busy)
        await self.sees("Checks:")
        return self.app.watched.result


@asynccontextmanager
async def drive(size=(80, 24), watched=None, **request):
    app = Console(Request(**request), watched)
    try:
        async with app.run_test(size=size, notifications=True) as pilot:
            await pilot.pause()
            yield Driver(pilot)
    finally:
        for each in app.started:
            each.job.cancel()
            each.job.wait()
