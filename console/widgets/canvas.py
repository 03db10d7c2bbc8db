"""What all our widgets draw with."""

from collections.abc import Sequence

from rich.segment import Segment
from rich.style import Style
from textual.scroll_view import ScrollView
from textual.strip import Strip

from ..theme import ROLES
from ..views.text import Span


class Canvas(ScrollView):
    @property
    def room(self) -> int:
        return max(1, self.scrollable_content_region.width)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        # Textual leaves a hidden scrollbar where it was, and later shows it there.
        self.vertical_scrollbar.position = new_value

    def role(self, name: str) -> Style:
        return ROLES[self.app.theme].get(name) or Style()  # pyright: ignore[reportUnknownMemberType]

    def segments(self, row: Sequence[Span], backdrop: str = "") -> list[Segment]:
        base = self.rich_style + self.role(backdrop)
        return [Segment(text, base + self.role(role)) for text, role in row]

    def strip(self, row: Sequence[Span], backdrop: str = "") -> Strip:
        filler = self.rich_style + self.role(backdrop)
        return Strip(self.segments(row, backdrop)).adjust_cell_length(self.room, filler)
