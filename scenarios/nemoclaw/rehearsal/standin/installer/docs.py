"""The documentation in a source tree."""

from ..core import fault, read, write
from ..nemoclaw.usage import HELP, HIDDEN_HELP, offered

PROVIDERS = ["build", "custom", "ollama"]
NAVIGATION = """\
navigation:
  - tab: user-guide
    layout:
      - section: Reference
        slug: reference
        contents:
          - path: reference/commands.mdx
            slug: command-line
"""


def write_docs(tree: str) -> None:
    """Write the README and the manual, and give `install.sh` its help."""
    folder = "manual" if fault("docs-link-broken") else "reference"
    write(f"{tree}/README.md", f"# NemoClaw\n\nSee [the commands](docs/{folder}/commands.mdx).\n")
    write(f"{tree}/docs/index.yml", NAVIGATION)
    write(f"{tree}/docs/index.mdx", "See [the commands](/user-guide/reference/command-line).\n")
    write(f"{tree}/docs/reference/commands.mdx", _reference())

    shown = PROVIDERS[:-1] if fault("installer-help-omits-provider") else PROVIDERS
    usage = f'[ "$1" != --help ] || exec echo "    NEMOCLAW_PROVIDER  {" | ".join(shown)}"'
    first, _, rest = read(f"{tree}/install.sh").partition("\n")
    write(f"{tree}/install.sh", f"{first}\n{usage}\n{rest}", 0o755)


def _reference() -> str:
    commands = HELP | HIDDEN_HELP
    if fault("docs-and-cli-disagree"):
        commands = HELP | {"<name> status": "To change it, run `nemoclaw <name> config set`"}
    if fault("docs-omit-command"):
        del commands["<name> doctor"]
    if fault("docs-omit-flag"):
        commands["debug"] = commands["debug"].replace("[--quick]", "")
    sections = "".join(
        f"### `$$nemoclaw {name}`\n\n{about}.\n\n" for name, about in offered(commands).items()
    )
    keys = ", ".join(f"`{name}`" for name in PROVIDERS)
    return f"# Commands\n\n{sections}## Variables\n\n| `NEMOCLAW_PROVIDER` | {keys} | Which one |\n"
