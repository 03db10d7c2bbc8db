"""The steps before any of P1 to P6: find the plugin, and install it in a new profile."""

from ....clients.hosts import PLUGIN_HOSTS, Plugin, PluginHost, ProbePlugin, find_plugin
from ....clients.hosts.plugin import PYTHON_ENGINE, Archive, read_commit
from ....clients.hosts.python_packages import NotInstallable, install_packages
from ....engine import Context, action, requirement
from .. import drivers
from ..drivers import block_if_unusable
from . import faults
from .corpus import SETTINGS, Corpus, read_corpus
from .fixture import PluginFixture
from .settings import plugin_root, read_options

IDENTIFYING_FACTS = (
    *("host_version", "model", "corpus", "corpus_digest", "gate", "rewrite"),
    *("plugin", "plugin_version", "plugin_commit", "plugin_dirty", "plugin_digest"),
    *("hermes_prefetch_budget", "hermes_rewrite", "raven_variant", "openclaw_tool_search"),
)
"""The build facts that say what was tested. Results that differ in one cannot be combined."""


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
    plugin = find_plugin(ctx.target, root, PLUGIN_HOSTS[ctx.axes["host"]].layout)
    ctx.record_build(plugin_version=plugin.version, plugin_digest=plugin.digest)
    ctx.record_build(**read_commit(ctx.target, plugin.folder))
    return plugin


def _read_corpus(ctx: Context) -> Corpus:
    return read_corpus({setting.key: ctx.setting(setting.key) for setting in SETTINGS})


@requirement("requires.plugin", timeout=300, boundaries=["plugin"])
def plugin_is_built(ctx: Context) -> None:
    """The plugin exists and is built, and the corpus is valid."""
    with block_if_unusable(ctx):
        options = read_options(ctx, _find_user_plugin(ctx))
        _read_corpus(ctx)
        if options.prefetch_budget and not (install := drivers.find_install(ctx)).python:
            reason = f"Raising the prefetch cap needs the Python that runs {install.command}."
            ctx.block(reason, "Name it: --set hosts.hermes.python=PATH.", code="no-interpreter")


@action(
    "hosts.profile.create",
    timeout=900,
    boundaries=["host", "plugin", "model"],
    changes="a private folder in the home, which holds the host's profile and its workspace",
    removes="that folder",
)
def create_profile(ctx: Context) -> None:
    """Create a profile with the plugin and the corpus, and start the proxy."""
    host = drivers.create_profile(ctx)
    assert isinstance(host, PluginHost)
    with block_if_unusable(ctx):
        corpus, own = _read_corpus(ctx), _find_user_plugin(ctx)
        host.options = options = read_options(ctx, own)
        ctx.record_build(**host.facts, **corpus.build_facts)
        plugin, packages = (own, _pip_install(ctx, host, own)) if own else _probe(ctx, host, corpus)
    host.install_plugin(plugin, packages)
    ctx.target.write_file(f"{host.path(host.corpus_path)}/{corpus.file}", corpus.skill.encode())
    ctx.record_build(gate="on" if options.gate else "off", remote_sources="disabled")
    ctx.record_build(**{"rewrite": "on"} if options.rewrite else {})
    ctx.share(PluginFixture(ctx, corpus, host))


def _pip_install(ctx: Context, host: PluginHost, plugin: Plugin) -> Archive | None:
    sources = {PYTHON_ENGINE: plugin.engine} if plugin.engine else {}
    sources |= {host.layout.folder: plugin.archive} if host.layout.is_package else {}
    if not sources:
        return None
    python, folder = host.install.python or "python3", f"{host.root}/pip"
    try:
        return ctx.once(
            f"hosts.{host.name}.packages",
            lambda: install_packages(ctx.target, python, sources, folder),
        )
    except NotInstallable as error:
        message = f"pip cannot install {' and '.join(sources)}, as the plugin's users must."
        ctx.fail(message, expected="a package that installs", observed=str(error))


def _probe(ctx: Context, host: PluginHost, corpus: Corpus) -> tuple[Plugin, Archive | None]:
    probe = ProbePlugin(corpus.tool, corpus.heading, corpus.no_match, ctx.faults)
    plugin, packages = host.make_probe(probe)
    ctx.record_build(plugin_digest=plugin.digest)
    ctx.remark(
        "Our probe plugin was loaded, so this tests the host and says nothing about your plugin. "
        "To test yours: --set hosts.plugin=FOLDER."
    )
    return plugin, packages
