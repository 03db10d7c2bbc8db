"""The footer, which shows the keys that apply."""

from textual.widgets import Footer


class KeyBar(Footer):
    """Textual's footer rebuilds its keys at every event of a run, and never frees the old ones."""

    _shown: object = None

    async def recompose(self) -> None:
        if not self.is_attached:
            return
        active = self.screen.active_bindings.values()
        shown = [(each.binding, each.enabled) for each in active if each.binding.show]
        if shown != self._shown:
            self._shown = shown
            await super().recompose()
            # The old keys still watch this, and are dropped only when it changes.
            self.mutate_reactive(Footer.compact)
