"""A few lines of text, as high as they need."""

from collections.abc import Iterable

from ...views.text import Block
from .pager import Pager


class Note(Pager, can_focus=False):
    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        super().__init__(blocks)
        # Set here, since the console's stylesheet stretches every pager, over any DEFAULT_CSS.
        self.styles.height, self.styles.scrollbar_gutter = "auto", "auto"

    def say(self, blocks: Iterable[Block]) -> None:
        self.show(blocks)
        self.refresh(layout=True)
