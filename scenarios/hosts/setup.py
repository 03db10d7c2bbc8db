"""The steps before any case: check the host, the plugin and the model, and create a profile."""

from collections.abc import Generator
from contextlib import contextmanager

from ...clients.hosts import HOSTS, Host, Install, Plugin, ProbePlugin, Unusable, find_plugin
from ...clients.hosts.plugin import read_commit
from ...engine import Context, InputError, action, requirement
from . import faults
from .corpus import SETTINGS, Corpus, read_corpus
from .fixture import HostFixture, choose_endpoint
from .settings import plugin_root, read_options

IDENTIFYING_FACTS = (
    *("host_version", "model", "corpus", "corpus_digest"),
    *("plugin", "plugin_version", "plugin_commit", "plugin_dirty", "plugin_digest"),
    *("hermes_prefetch_budget", "hermes_rewrite", "raven_variant", "openclaw_tool_search"),
)
"""The build facts that say what was tested. Results that differ in one cannot be combined."""


@contextmanager
def _block_if_unusable(ctx: Context) -> Generator[None]:
    try:
        yield
    except Unusable as problem:
        ctx.block(problem.reason, problem.remedy, code=problem.code)
    except InputError as problem:
        ctx.block(str(problem), "Correct the setting, or leave it out.", code="bad-setting")


def _find_install(ctx: Context) -> Install:
    host = HOSTS[ctx.axes["host"]]
    key = f"hosts.{host.name}"
    python = (ctx.setting(f"{key}.python") or "") if host.layout.is_python else ""
    install = ctx.once(key, lambda: host.find(ctx.target, ctx.setting(f"{key}.command"), python))
    ctx.record_build(host_version=install.version, **install.facts)
    return install


def _find_user_plugin(ctx: Context) -> Plugin | None:
    """None means that the probe plugin is used. It never replaces an unusable plugin."""
    if not (root := plugin_root(ctx)):
        ctx.qualify("probe plugin")
        ctx.record_build(plugin="probe")
        return None
    ctx.record_build(plugin="user")
    if played := sorted(faults.IN_PLUGIN.intersection(ctx.faults)):
        remedy = "Leave the plugin out: --set hosts.plugin=."
        ctx.block(f"The fault {played[0]} needs the probe plugin.", remedy, code="fault-not-played")
    plugin = find_plugin(ctx.target, root, HOSTS[ctx.axes["host"]].layout)
    ctx.record_build(plugin_version=plugin.version, plugin_digest=plugin.digest)
    ctx.record_build(**read_commit(ctx.target, plugin.folder))
    return plugin


def _read_corpus(ctx: Context) -> Corpus:
    return read_corpus({setting.key: ctx.setting(setting.key) for setting in SETTINGS})


@requirement("requires.host", timeout=300, boundaries=["host"])
def host_is_installed(ctx: Context) -> None:
    """The host is installed, and has what this mode needs."""
    if ctx.is_rehearsal:
        return  # the engine blocks a rehearsal, and it must not start a real host
    with _block_if_unusable(ctx):
        install = _find_install(ctx)
        ctx.record_build(os=ctx.target.run(["uname", "-srm"]).succeeded().stdout.strip())
        if ctx.axes["mode"] == "auto" and (blocker := install.auto_blocker):
            ctx.block(blocker.reason, blocker.remedy, code=blocker.code)
        if read_options(ctx).prefetch_budget and not install.python:
            reason = f"Raising the prefetch cap needs the Python that runs {install.command}."
            ctx.block(reason, "Name it: --set hosts.hermes.python=PATH.", code="no-interpreter")


@requirement("requires.plugin", timeout=120, boundaries=["plugin"])
def plugin_is_built(ctx: Context) -> None:
    """The plugin exists and is built, and the corpus is valid."""
    with _block_if_unusable(ctx):
        _find_user_plugin(ctx)
        _read_corpus(ctx)


@requirement("requires.model", boundaries=["model"])
def model_is_named(ctx: Context) -> None:
    """The model's endpoint is either fully set or not set."""
    choose_endpoint(ctx)


@action(
    "hosts.profile.create",
    timeout=420,
    boundaries=["host", "plugin", "model"],
    changes="a private folder in the home, which holds the host's profile and its workspace",
    removes="that folder",
)
def create_profile(ctx: Context) -> None:
    """Create a profile with the plugin and the corpus, and start the proxy."""
    driver, root = HOSTS[ctx.axes["host"]], ctx.scratch()
    with _block_if_unusable(ctx):
        corpus = _read_corpus(ctx)
        host = driver(ctx.target, _find_install(ctx), root, read_options(ctx))
        host.make_profile(_find_user_plugin(ctx) or _make_probe(ctx, host, corpus))
    ctx.target.write_file(f"{host.skills_folder}/{corpus.file}", corpus.skill.encode())
    ctx.record_build(**host.facts, **corpus.build_facts)
    ctx.record_build(exit_policy="off", remote_sources="disabled")
    ctx.export(E2E_HOST=host.name, E2E_MODE=ctx.axes["mode"], E2E_PROFILE=root)
    ctx.share(HostFixture(ctx, corpus, host))


def _make_probe(ctx: Context, host: Host, corpus: Corpus) -> Plugin:
    plugin = host.make_probe(ProbePlugin(corpus.tool, corpus.heading, corpus.no_match, ctx.faults))
    ctx.record_build(plugin_digest=plugin.digest)
    ctx.remark(
        "Our probe plugin was loaded, so this tests the host and says nothing about your plugin. "
        "To test yours: --set hosts.plugin=FOLDER."
    )
    return plugin
