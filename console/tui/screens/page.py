"""What the main screens have in common."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar, cast

from textual.app import ComposeResult
from textual.screen import Screen

from ...views import labels
from ...views.tabs import target_asides, top_bar
from ...views.text import Line, Span
from ..widgets.key_bar import KeyBar
from ..widgets.top_bar import TopBar

if TYPE_CHECKING:
    from ..app import Console


class Page(Screen[None]):
    HEADING: ClassVar[str]

    def __init__(self) -> None:
        super().__init__()
        self._top_bar = TopBar()

    @property
    def console(self) -> "Console":
        return cast("Console", self.app)  # pyright: ignore[reportUnknownMemberType]

    def compose(self) -> ComposeResult:
        yield self._top_bar
        yield from self.compose_body()
        yield KeyBar(compact=True)

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def about(self) -> Iterator[Line]:
        """The start of its help."""
        raise NotImplementedError

    def asides(self) -> list[Span]:
        """Ways to put what the top bar says on its right, the fullest first."""
        request = self.console.request
        return target_asides(labels.listed(request.targets), request.pool[0].rehearsal)

    def update(self) -> None:
        """The history, the target or a run has changed."""

    def tick(self) -> None:
        """A moment has passed."""
        self._top_bar.show(*top_bar(self.console.tabs, self.asides(), self.console.size.width))

    def on_screen_resume(self) -> None:
        self.update()
        self.tick()

    def on_top_bar_picked(self, event: TopBar.Picked) -> None:
        self.console.show(event.mode or "matrix")
