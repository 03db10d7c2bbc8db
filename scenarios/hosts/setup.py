"""Before any case: a real host at a known version, and a profile with the plugin and the corpus."""

from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass

from ...clients.hosts import HOSTS, Host, Install, Plugin, Probe, Unusable, find_plugin
from ...clients.hosts.plugin import commit_of
from ...engine import Context, action, requirement
from . import faults
from .corpus import Corpus, corpus_of
from .model import Model, choose_endpoint
from .settings import named_python, options_of, plugin_root

PROBE = "probe plugin"


@dataclass(frozen=True)
class HostFixture:
    host: Host
    model: Model
    corpus: Corpus


@contextmanager
def _blocking(ctx: Context) -> Generator[None]:
    try:
        yield
    except Unusable as problem:
        ctx.block(str(problem), problem.remedy, code=problem.code)


def _install(ctx: Context) -> Install:
    name = ctx.axes["host"]

    def find() -> Install:
        return HOSTS[name].find(ctx.target, ctx.setting(f"hosts.{name}.command"), named_python(ctx))

    with _blocking(ctx):
        install = ctx.once(f"hosts.{name}", find)
    ctx.record_build(host_version=install.version, **install.facts)
    return install


def _operators_plugin(ctx: Context) -> Plugin | None:
    """None if the probe is to stand in. One that is named and unusable is never replaced."""
    if not (root := plugin_root(ctx)):
        ctx.qualify(PROBE)
        ctx.record_build(plugin="probe")
        return None
    ctx.record_build(plugin="user")
    if played := sorted(faults.IN_PLUGIN.intersection(ctx.faults)):
        remedy = "Leave the plugin out: --set hosts.plugin=."
        ctx.block(f"Only the probe plugin can play {played[0]}.", remedy, code="fault-not-played")
    with _blocking(ctx):
        plugin = find_plugin(ctx.target, root, HOSTS[ctx.axes["host"]].layout)
    ctx.record_build(plugin_version=plugin.version, plugin_digest=plugin.digest)
    ctx.record_build(**commit_of(ctx.target, plugin.folder))
    return plugin


@requirement("requires.host", timeout=300, boundaries=["host"])
def host_is_installed(ctx: Context) -> None:
    """The host is installed, and has what this mode needs."""
    if ctx.is_rehearsal:
        return  # the engine blocks it, and no real host is to be started there
    install = _install(ctx)
    ctx.record_build(os=ctx.target.run(["uname", "-srm"]).succeeded().stdout.strip())
    if ctx.axes["mode"] == "auto" and (gap := install.no_auto):
        ctx.block(str(gap), gap.remedy, code=gap.code)
    if options_of(ctx).prefetch_budget and not install.python:
        reason = f"The prefetch cap is raised in Hermes's Python, and {install.command} names none."
        ctx.block(reason, "Name it: --set hosts.hermes.python=PATH.", code="no-interpreter")


@requirement("requires.plugin", timeout=120, boundaries=["plugin"])
def plugin_is_built(ctx: Context) -> None:
    """The plugin that the settings name is there and built, and the corpus can prove something."""
    _operators_plugin(ctx)
    corpus_of(ctx)


@requirement("requires.model", boundaries=["model"])
def model_is_named(ctx: Context) -> None:
    """The endpoint is named in full, or not at all."""
    choose_endpoint(ctx)


@action(
    "hosts.profile.create",
    timeout=420,
    boundaries=["host", "plugin", "model"],
    changes="a private folder in the home, which holds the host's profile and its workspace",
    removes="that folder",
)
def create_profile(ctx: Context) -> None:
    """Make a profile of the host's with the plugin and the corpus, and start the proxy."""
    kind, root = HOSTS[ctx.axes["host"]], ctx.scratch()
    corpus, options = corpus_of(ctx), options_of(ctx)
    host = kind(ctx.target, _install(ctx), root, options)
    host.make_profile(_operators_plugin(ctx) or _probe(ctx, host, corpus))
    ctx.target.write_file(f"{host.skills_folder}/{corpus.file}", corpus.skill.encode())
    ctx.record_build(
        **host.facts,
        host_command=host.command_line,
        corpus="standard" if corpus.is_standard else "custom",
        **({} if corpus.is_standard else {"corpus_digest": corpus.digest}),
        exit_policy="off",
        remote_sources="disabled",
    )
    ctx.export(E2E_HOST=kind.name, E2E_MODE=ctx.axes["mode"], E2E_PROFILE=root)
    ctx.share(HostFixture(host, Model(ctx, corpus, host), corpus))


def _probe(ctx: Context, host: Host, corpus: Corpus) -> Plugin:
    plugin = host.make_probe(Probe(corpus.tool, corpus.heading, corpus.no_match, ctx.faults))
    ctx.record_build(plugin_digest=plugin.digest)
    ctx.remark(
        "Our probe plugin was loaded, so this tests the host and says nothing about your plugin. "
        "To test yours: --set hosts.plugin=FOLDER."
    )
    return plugin
