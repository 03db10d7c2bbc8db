"""The base of the main screens."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar, cast

from textual.app import ComposeResult
from textual.screen import Screen

from ...views import labels
from ...views.tabs import KeyHint, target_label_variants, top_bar
from ...views.text import Line, Span
from ..widgets.bars import KeyBar, TopBar

if TYPE_CHECKING:
    from ..app import Console

BROAD = 130
"""The width from which panes stand side by side."""
_ALWAYS_SHOWN = ("back", "help", "leave")


class Page(Screen[None]):
    """A main screen: the top bar, a body and the footer.

    The console calls `update` when its data changes, and `tick` several times a second. The actions
    here work on any page that binds their keys.
    """

    HEADING: ClassVar[str]

    def __init__(self) -> None:
        super().__init__()
        self._top_bar, self._key_bar = TopBar(), KeyBar()

    @property
    def console(self) -> "Console":
        """The app."""
        return cast("Console", self.app)  # pyright: ignore[reportUnknownMemberType]

    @property
    def is_narrow(self) -> bool:
        """Whether the panes stand one above the other."""
        return self.console.size.width < BROAD

    def compose(self) -> ComposeResult:
        yield self._top_bar
        yield from self.compose_body()
        yield self._key_bar

    def compose_body(self) -> ComposeResult:
        """Yield the widgets between the top bar and the footer."""
        raise NotImplementedError

    def help_intro(self) -> Iterator[Line]:
        """The text above the keys in this page's help."""
        raise NotImplementedError

    def target_labels(self) -> list[Span]:
        """Labels for the right of the top bar, longest first."""
        request = self.console.request
        return target_label_variants(labels.pool_label(request.targets), request.pool[0].rehearsal)

    def key_labels(self) -> dict[str, str]:
        """What the footer says just now about some keys, by their names. Nothing hides one."""
        return {}

    def update(self) -> None:
        """Redraw, because the history, the target or a run has changed."""

    def tick(self) -> None:
        """Redraw whatever changes with time."""
        self._top_bar.show(
            *top_bar(self.console.tabs, self.target_labels(), self.console.size.width)
        )
        self.show_keys()

    def show_keys(self) -> None:
        """Redraw the footer, with the keys in the order of the page's `BINDINGS`."""
        own, hints = self.key_labels(), dict[str, KeyHint]()
        for _, binding, _, _ in self.active_bindings.values():
            name = binding.id or binding.action
            if label := own.get(name, binding.description if binding.show else ""):
                shown = self.console.get_key_display(binding)
                hints.setdefault(name, KeyHint(binding.key, shown, label))
        order = [getattr(binding, "id", "") for binding in self.BINDINGS]
        names = sorted(hints, key=lambda name: order.index(name) if name in order else len(order))
        self._key_bar.show(
            [hints[name] for name in names if name not in _ALWAYS_SHOWN],
            [hints[name] for name in _ALWAYS_SHOWN if name in hints],
        )

    def on_screen_resume(self) -> None:
        self.update()
        self.tick()

    def on_top_bar_picked(self, event: TopBar.Picked) -> None:
        self.console.action_show_page(event.mode or "matrix")

    def focus_pane(self) -> None:
        """Focus the list, or the details if they fill the screen."""
        self.query_one(".detail Pager" if self.has_class("zoomed") else ".master Rows").focus()

    def action_zoom(self) -> None:
        self.toggle_class("zoomed")
        self.focus_pane()

    def action_back(self) -> None:
        if self.has_class("zoomed"):
            self.action_zoom()
        else:
            self.console.go_back()

    def action_reload(self) -> None:
        self.console.reload_packs()

    def action_next_target(self) -> None:
        self.console.next_target()
