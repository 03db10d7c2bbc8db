"""Fake credentials of many kinds, and `openshell` wrappers that expose them to NemoClaw."""

import secrets
import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from ....engine import Context

# Each variable's prefix, and the length of the random part that follows.
_SHAPES = {
    "NVIDIA_API_KEY": ("nvapi-", 64),
    "GITHUB_TOKEN": ("ghp_", 36),
    "OPENAI_API_KEY": ("sk-proj-", 48),
    "OPENROUTER_API_KEY": ("sk-or-v1-", 64),
    "ANTHROPIC_API_KEY": ("sk-ant-api03-", 48),
    "HF_TOKEN": ("hf_", 34),
    "TAVILY_API_KEY": ("tvly-", 32),
    "SLACK_BOT_TOKEN": ("xoxb-", 48),
    "SLACK_APP_TOKEN": ("xapp-", 48),
    "TELEGRAM_BOT_TOKEN": ("123456789:", 35),
    "DISCORD_BOT_TOKEN": (f"{'M' * 24}.{'G' * 6}.", 38),
    # These two have no shape, and are known only by the words before them.
    "BRAVE_API_KEY": ("BRAVE_API_KEY=", 32),
    "BEARER_TOKEN": ("Authorization: Bearer ", 32),
}
_PIECE = 12


@dataclass(frozen=True)
class FakeCredentials:
    """They grant no access, so they are not among the run's secrets."""

    values: Mapping[str, str]
    marker: str
    """A harmless word sent with them, which proves that the text reached its destination."""

    @classmethod
    def make(cls, ctx: Context) -> "FakeCredentials":
        """Make one of each kind, and conceal them in the run's output."""
        values: dict[str, str] = {}
        for kind, (start, length) in _SHAPES.items():
            ctx.conceal(random_part := secrets.token_hex(length)[:length])
            values[kind] = start + random_part
        return cls(values, f"marker{secrets.token_hex(4)}")

    @property
    def text(self) -> str:
        """A line for each credential, with the marker before it."""
        return "".join(f"{self.marker} saw {value}\n" for value in self.values.values())

    def expect_masked(self, ctx: Context, text: str, place: str) -> None:
        """Expect no secret of the run in the text, and no more of a fake than a mask keeps."""
        leaked = [
            kind
            for kind, value in self.values.items()
            if value[-_PIECE:] in text or value[-_SHAPES[kind][1] :][:_PIECE] in text
        ]
        leaked += ctx.secrets_in(text) if ctx.secrets else []
        ctx.expect(leaked, f"the credentials in {place}").is_empty()


def openshell_printing(ctx: Context, text: str) -> dict[str, str]:
    """Variables that make `openshell` also print `text` on stderr."""
    return _wrap(ctx, text, 'cat "$0.txt" >&2')


def openshell_refusing_policies(ctx: Context, text: str) -> dict[str, str]:
    """Variables that make `openshell policy set` fail with `text`."""
    return _wrap(ctx, text, 'case " $* " in *" policy set "*) cat "$0.txt" >&2; exit 1 ;; esac')


def _wrap(ctx: Context, text: str, first: str) -> dict[str, str]:
    if (real := ctx.target.which("openshell")) is None:
        ctx.fail("there is no `openshell` on PATH")
    folder = f"{ctx.scratch()}/wrapper-{secrets.token_hex(4)}"
    script = f'#!/bin/sh\n{first}\nexec {shlex.quote(real)} "$@"\n'
    ctx.target.write_file(f"{folder}/openshell.txt", text.encode())
    ctx.target.write_file(f"{folder}/openshell", script.encode(), mode=0o700)
    path = f"{folder}:{ctx.target.environment['PATH']}"
    return {"PATH": path, "NEMOCLAW_OPENSHELL_BIN": f"{folder}/openshell"}
