"""The base of the widgets that draw styled lines."""

from collections.abc import Sequence
from functools import cache
from itertools import groupby
from operator import itemgetter

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.scroll_view import ScrollView
from textual.strip import Strip

from ...views.text import Span
from ..theme import ROLES


class Canvas(ScrollView, inherit_bindings=False):
    """Draws spans in the theme's styles. It never scrolls sideways, so pages get Left and Right."""

    room = 1
    """The width to draw in, as of the last `measure`."""
    _theme, _base = "dark", Style()

    def measure(self) -> None:
        """Read the width and style once per repaint, since Textual computes them slowly."""
        self.room = max(1, self.scrollable_content_region.width)
        self._theme, self._base = self.app.theme, self.rich_style  # pyright: ignore[reportUnknownMemberType]

    def render_lines(self, crop: Region) -> list[Strip]:
        self.measure()
        return super().render_lines(crop)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        # Textual leaves a hidden scrollbar where it was, and later shows it there.
        self.vertical_scrollbar.position = new_value

    def segments(self, row: Sequence[Span], background: str = "") -> list[Segment]:
        """Style a row in as few segments as possible, since Textual handles each often."""
        return [
            Segment("".join([text for text, _ in run]), self._style(background, role))
            for role, run in groupby(row, itemgetter(1))
        ]

    def strip(self, row: Sequence[Span], background: str = "") -> Strip:
        """Style a row, and pad it to the full width."""
        return self.filled(self.segments(row, background), background)

    def filled(self, segments: list[Segment], background: str = "") -> Strip:
        """Pad segments to the full width."""
        return Strip(segments).adjust_cell_length(self.room, self._style(background, ""))

    def _style(self, background: str, role: str) -> Style:
        return _combined(self._theme, self._base, background, role)


@cache
def _combined(theme: str, base: Style, background: str, role: str) -> Style:
    return base + ROLES[theme].get(background) + ROLES[theme].get(role)
