"""What all our widgets draw with."""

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
    """It never scrolls sideways, so it leaves Left and Right to its page."""

    room = 1
    """The width to draw in, as of the last `measure`."""
    _theme, _base = "dark", Style()

    def measure(self) -> None:
        """Once a repaint: Textual works these out from the whole tree, too slowly for each line."""
        self.room = max(1, self.scrollable_content_region.width)
        self._theme, self._base = self.app.theme, self.rich_style  # pyright: ignore[reportUnknownMemberType]

    def render_lines(self, crop: Region) -> list[Strip]:
        self.measure()
        return super().render_lines(crop)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        # Textual leaves a hidden scrollbar where it was, and later shows it there.
        self.vertical_scrollbar.position = new_value

    def segments(self, row: Sequence[Span], backdrop: str = "") -> list[Segment]:
        """As few as may be, since Textual handles each of them several times."""
        return [
            Segment("".join([text for text, _ in run]), self._style(backdrop, role))
            for role, run in groupby(row, itemgetter(1))
        ]

    def strip(self, row: Sequence[Span], backdrop: str = "") -> Strip:
        return self.filled(self.segments(row, backdrop), backdrop)

    def filled(self, segments: list[Segment], backdrop: str = "") -> Strip:
        return Strip(segments).adjust_cell_length(self.room, self._style(backdrop, ""))

    def _style(self, backdrop: str, role: str) -> Style:
        return _combined(self._theme, self._base, backdrop, role)


@cache
def _combined(theme: str, base: Style, backdrop: str, role: str) -> Style:
    return base + ROLES[theme].get(backdrop) + ROLES[theme].get(role)
