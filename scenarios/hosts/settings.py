"""The pack's settings, apart from those of the corpus."""

import re
from collections.abc import Iterator

from ...clients.hosts import HOSTS, HostOptions
from ...engine import Context, InputError, Setting


def _host_settings() -> Iterator[Setting]:
    for name, host in HOSTS.items():
        key, title = f"hosts.{name}", host.title
        yield Setting(f"{key}.command", f"{title}'s program.", kind="program", default=host.program)
        yield Setting(f"{key}.plugin", f"The plugin for {title} alone.", kind="path")
        if host.layout.is_python:
            yield Setting(f"{key}.python", f"The Python that runs {title}.", kind="program")


SETTINGS = (
    Setting("hosts.plugin", "A SkillCorpus checkout, or a plugin's folder.", kind="path"),
    Setting("hosts.plugin_id", "The plugin's ID in the hosts.", default="skillsearch"),
    Setting(
        "hosts.plugin_keys",
        "OURS=YOURS renames a setting of the plugin, and OURS= leaves it out.",
        kind="list",
        default=(),
    ),
    Setting("hosts.model_description", "What reports call the endpoint.", default="an endpoint"),
    Setting("hosts.no_thinking", "Turns a model's reasoning off.", kind="flag", default=False),
    Setting("hosts.timeout", "Seconds for one turn.", kind="number", default=600),
    Setting("hosts.hermes.prefetch_budget", "Seconds to wait for prefetch.", kind="number"),
    Setting(
        "hosts.hermes.no_rewrite",
        "Keeps the rewriter's model call out of Hermes's prefetch.",
        kind="flag",
        default=True,
    ),
    *_host_settings(),
    Setting("hosts.release.tester", "Who ran the automated cases, for the release report."),
    Setting("hosts.release.unit", "JUnit files of the plugin's unit tests.", kind="list"),
    Setting("hosts.release.spawned", "JUnit files of its spawned-process tests.", kind="list"),
)


def plugin_root(ctx: Context) -> str:
    """Return the user's plugin folder, or "" if none is set."""
    return ctx.setting(f"hosts.{ctx.axes['host']}.plugin") or ctx.setting("hosts.plugin") or ""


def read_options(ctx: Context) -> HostOptions:
    """Read the driver's options. Raises `InputError` if a setting is malformed."""
    if not re.fullmatch(r"\w[\w-]{0,63}", plugin_id := ctx.setting("hosts.plugin_id"), re.ASCII):
        raise InputError("hosts.plugin_id can hold only letters, digits, '_' and '-'.")
    renamed: dict[str, str] = {}
    for pair in ctx.setting("hosts.plugin_keys"):
        if not (found := re.fullmatch(r"(\w+)\s*=\s*(\w*)", pair.strip(), re.ASCII)):
            raise InputError(f"hosts.plugin_keys: {pair!r} is not OURS=YOURS.")
        renamed[found[1]] = found[2]
    is_hermes = ctx.axes["host"] == "hermes"
    return HostOptions(
        plugin_id=plugin_id,
        renamed_keys=renamed if plugin_root(ctx) else {},  # the probe knows only ours
        prefetch_budget=ctx.setting("hosts.hermes.prefetch_budget") if is_hermes else None,
        rewrite=is_hermes and not ctx.setting("hosts.hermes.no_rewrite"),
    )
