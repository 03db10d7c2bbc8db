"""A collapsible tree of any size."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import ClassVar, TypeVar

from textual.binding import Binding, BindingType

from ...views.text import Spans
from ...views.tree import Node
from .rows import Rows

T = TypeVar("T")


class Tree(Rows[Node[T]]):
    """Left folds a branch or goes to its parent, and Right unfolds it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,h", "collapse", show=False),
        Binding("right,l", "expand", show=False),
    ]

    def __init__(self, draw: Callable[[T, int], Spans], *, id: str, indent: int = 2) -> None:
        super().__init__(self._row, id=id)
        self._draw_value, self._indent = draw, indent
        self.nodes: Sequence[Node[T]] = ()
        self.folded: dict[Hashable, bool] = {}
        """The branches that are no longer as they started."""

    @property
    def value(self) -> T | None:
        """What the row under the cursor stands for."""
        return self.current.value if self.current else None

    @property
    def key(self) -> Hashable:
        """The key of the row under the cursor."""
        return self.current.key if self.current else None

    def show_nodes(self, nodes: Sequence[Node[T]], go_to: Hashable = None) -> None:
        """Replace the rows. The cursor goes to the key `go_to`, or else stays on its row."""
        key, self.nodes = self.key if go_to is None else go_to, nodes
        if go_to is not None:
            self.folded.update((branch.key, False) for branch in self._ancestors(go_to))
        items = list(self._unfolded())
        place = next((n for n, node in enumerate(items) if node.key == key), None)
        self.show(items, place if go_to is not None or place != self.cursor else None)

    def toggle(self) -> bool:
        """Fold or unfold the row under the cursor. Return False if it is no branch."""
        if not ((node := self.current) and node.is_branch):
            return False
        self.folded[node.key] = not self._is_folded(node)
        self.show_nodes(self.nodes)
        self.action_move(0)
        return True

    def action_collapse(self) -> None:
        if (node := self.current) and node.is_branch and not self._is_folded(node):
            self.toggle()
        elif parent := next(self._ancestors(self.key), None):
            self.action_move(self.items.index(parent) - self.cursor)

    def action_expand(self) -> None:
        if (node := self.current) and self._is_folded(node):
            self.toggle()

    def _is_folded(self, node: Node[T]) -> bool:
        return node.is_branch and self.folded.get(node.key, node.starts_folded)

    def _unfolded(self) -> Iterator[Node[T]]:
        folded_at = None
        for node in self.nodes:
            if folded_at is None or node.depth <= folded_at:
                folded_at = node.depth if node.is_branch and self._is_folded(node) else None
                yield node

    def _ancestors(self, key: Hashable) -> Iterator[Node[T]]:
        """Innermost first."""
        place = next((n for n, node in enumerate(self.nodes) if node.key == key), 0)
        depth = self.nodes[place].depth if self.nodes else 0
        for node in reversed(self.nodes[:place]):
            if node.depth < depth:
                depth = node.depth
                yield node

    def _row(self, node: Node[T], width: int) -> Spans:
        sign = "▸ " if self._is_folded(node) else "▾ " if node.is_branch else ""
        margin = " " * self._indent * node.depth + sign
        return [(margin, "muted"), *self._draw_value(node.value, width - len(margin))]
