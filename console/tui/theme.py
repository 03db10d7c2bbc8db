"""The two themes, and the style that each gives to a role of text."""

from rich.style import Style
from textual.theme import Theme

from ...engine.enums import Verdict

DARK = Theme(
    "dark",
    primary="#6cb6e6",
    accent="#6cb6e6",
    success="#7ccf91",
    warning="#e3bb6a",
    error="#f58c85",
    foreground="#d7dee6",
    background="#12171e",
    surface="#1a212b",
    panel="#252f3c",
    dark=True,
    variables={"muted": "#8f9cab", "edge": "#364455", "cursor": "#28496b"},
)
LIGHT = Theme(
    "light",
    primary="#16659b",
    accent="#16659b",
    success="#1b7135",
    warning="#855c00",
    error="#b62a25",
    foreground="#1e2833",
    background="#fbfcfd",
    surface="#f0f3f7",
    panel="#dfe6ee",
    dark=False,
    variables={"muted": "#586573", "edge": "#b7c3d0", "cursor": "#cbe3f7"},
)
THEMES = {theme.name: theme for theme in (DARK, LIGHT)}


def _roles(theme: Theme) -> dict[str, Style]:
    colours = {
        Verdict.PASS: theme.success,
        Verdict.FAIL: theme.error,
        Verdict.BLOCKED: theme.warning,
        Verdict.NOT_EXECUTED: theme.variables["muted"],
    }
    return {
        **{verdict: Style(color=colour) for verdict, colour in colours.items()},
        **{
            f"{verdict} chip": Style(color=theme.background, bgcolor=colour, bold=True)
            for verdict, colour in colours.items()
        },
        "alert": Style(color=theme.error, bold=True),
        "faint": Style(color=theme.variables["edge"]),
        "title": Style(color=theme.primary, bold=True),
        "strong": Style(bold=True),
        "accent": Style(color=theme.primary),
        "muted": Style(color=theme.variables["muted"]),
        "cursor": Style(bgcolor=theme.variables["cursor"]),
        "tab": Style(color=theme.background, bgcolor=theme.primary, bold=True),
        "idle cursor": Style(bgcolor=theme.panel),
        "found": Style(color=theme.background, bgcolor=theme.warning),
    }


ROLES = {name: _roles(theme) for name, theme in THEMES.items()}
