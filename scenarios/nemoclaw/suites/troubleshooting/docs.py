"""Compares the documentation in the source tree with the CLI."""

from dataclasses import dataclass

from .....clients.nemoclaw.host import programs
from .....clients.nemoclaw.host.docs import DocsClient
from .....engine import Context, Suite, check
from ...boundaries import CLI, HOST
from ...support.instance import clients
from . import doc_parsing

# The reference has these, but the help cannot list itself, and hides what only scripts call.
_UNLISTED = ("help", "internal")
# Only the wizard offers these, so the installer's help leaves them out.
_WIZARD_ONLY = {"install-vllm", "install-ollama", "install-windows-ollama", "start-windows-ollama"}


@dataclass(frozen=True)
class _DocumentedCli:
    tree: str
    commands: dict[str, set[str]]
    """The commands in the help, with their flags."""


@check("docs.reference.covers-cli", timeout=420, boundaries=[CLI, HOST])
def reference_covers_cli(ctx: Context) -> None:
    """The reference has every command of the CLI, even a sandbox action that the help hides."""
    client, listed = _open(ctx)
    reference = client.reference()
    missing = listed.keys() - doc_parsing.sections(reference).keys()
    shown = [f"{command} " for command in doc_parsing.commands_shown(reference)]
    actions = client.sandbox_actions()
    # The list comes from a command that is meant to fail, so show that it is the real list.
    ctx.expect(actions, "the CLI's sandbox actions").contains("status")
    for action in actions:
        # `policy-add` is the older spelling of `policy add`.
        spellings = (f"<name> {action} ", f"<name> {action.replace('-', ' ')} ")
        if not any(command.startswith(spellings) for command in shown):
            missing.add(f"<name> {action}")
    ctx.expect(missing, "the commands that the reference leaves out").is_empty()


@check("docs.reference.commands-exist", timeout=1500, boundaries=[CLI, HOST])
def commands_exist(ctx: Context) -> None:
    """The CLI has every command that the reference describes or recommends."""
    client, listed = _open(ctx)
    shown = doc_parsing.commands_shown(client.reference())
    ctx.expect(shown, "the commands in the reference").contains("onboard")
    unlisted = [
        command
        for command in sorted(shown)
        if command.split()[0] not in _UNLISTED
        and not any(f"{command} ".startswith(f"{known} ") for known in listed)  # with an argument
        and not any(other.startswith(f"{command} ") for other in (*shown, *listed))  # a group
    ]
    absent = [command for command in unlisted if not client.has_command(command)]
    ctx.expect(absent, "the commands that only the reference has").is_empty()


@check("docs.reference.covers-flags", read_only=True, timeout=240, boundaries=[CLI, HOST])
def reference_covers_flags(ctx: Context) -> None:
    """Every flag that the help names is in its command's section of the reference."""
    client, listed = _open(ctx)
    sections = doc_parsing.sections(client.reference())
    flags = [(command, flag) for command in listed.keys() & sections for flag in listed[command]]
    ctx.expect(len(flags), "the number of flags to look for").at_least(1)
    missing = {f"{c} {flag}" for c, flag in flags if flag not in doc_parsing.flags_in(sections[c])}
    ctx.expect(missing, "the flags that the reference leaves out").is_empty()


@check("docs.installer.providers", read_only=True, timeout=300, boundaries=[CLI, HOST])
def installer_lists_providers(ctx: Context) -> None:
    """The installer's help and the reference offer the same providers."""
    client, _ = _open(ctx)
    documented = doc_parsing.providers_in_reference(client.reference()) - _WIZARD_ONLY
    ctx.expect(documented, "the providers in the reference").is_not_empty()
    offered = doc_parsing.providers_in_help(client.installer_help()) - _WIZARD_ONLY
    ctx.expect(offered, "the providers in the installer's help").equals(documented)


@check("docs.links.resolve", read_only=True, timeout=360, boundaries=[HOST])
def links_resolve(ctx: Context) -> None:
    """Every local link in the Markdown leads to a file, or to a page of the site."""
    docs = _open(ctx)[0].read_docs()
    links = set(doc_parsing.local_links(docs))
    addresses = doc_parsing.site_addresses(docs.navigation)
    ctx.expect(len(links), "the number of local links").at_least(1)
    broken = {
        f"{page}: {link}"
        for page, link in links
        if not doc_parsing.resolves(page, link, docs, addresses)
    }
    ctx.expect(broken, "the broken links").is_empty()


def _open(ctx: Context) -> tuple[DocsClient, dict[str, set[str]]]:
    stack = clients(ctx)
    if (source := ctx.shared_if_any(_DocumentedCli)) is None:
        source = _DocumentedCli(_tree(ctx), doc_parsing.commands_in_help(stack.cli.help()))
        ctx.expect(list(source.commands), "the commands in the help").contains("onboard")
        ctx.share(source, cite=True)
    return DocsClient(ctx.target, stack.instance, source.tree), source.commands


def _tree(ctx: Context) -> str:
    """Prefer the tree that `nemoclaw` runs, since a checkout may be of another release."""
    program = ctx.target.which("nemoclaw")
    trees = (
        program and programs.source_tree(ctx.target, program),
        ctx.setting("nemoclaw.checkout"),
    )
    for tree in filter(None, trees):
        has_docs = ctx.target.run(["test", "-d", f"{tree}/docs"]).exit_code == 0
        if has_docs and programs.is_source_tree(ctx.target, tree):
            return tree
    ctx.block(
        "There is no NemoClaw source tree with its documentation.",
        "Clone the release under test, and add --set nemoclaw.checkout=DIR.",
        code="no-checkout",
    )


DOCS_VALIDATION = Suite(
    "suite.docs-validation",
    [
        *(reference_covers_cli, commands_exist, reference_covers_flags),
        *(installer_lists_providers, links_resolve),
    ],
    aliases=["docs-validation"],
    family="diagnostics",
    requires_state={"cli.installed": True, "sandbox.expected": "present"},
    description="The command reference agrees with the CLI, and the documentation's links resolve.",
)
