"""The pack's settings, beside those of the corpus."""

import re

from ...clients.hosts import HOSTS, Options
from ...engine import Context, Setting

_OWN_PYTHON = [name for name, host in HOSTS.items() if host.is_python]
_KEY_PAIR = re.compile(r"(\w+)\s*=\s*(\w*)", re.ASCII)

SETTINGS = (
    Setting("hosts.plugin", "A SkillCorpus checkout, or a plugin's folder.", kind="path"),
    Setting("hosts.plugin_id", "The name under which hosts know it.", default="skillsearch"),
    Setting(
        "hosts.plugin_keys",
        "OURS=YOURS for each setting that the plugin calls otherwise. OURS= leaves it out.",
        kind="list",
        default=(),
    ),
    Setting("hosts.model_description", "What reports call the endpoint.", default="an endpoint"),
    Setting("hosts.no_thinking", "Turns a model's reasoning off.", kind="flag", default=False),
    Setting("hosts.timeout", "Seconds for one turn.", kind="number", default=600),
    Setting("hosts.hermes.prefetch_budget", "Seconds in place of Hermes's 8.", kind="number"),
    Setting(
        "hosts.hermes.no_rewrite",
        "Keeps the rewriter's model call out of Hermes's prefetch.",
        kind="flag",
        default=True,
    ),
    *(
        Setting(
            f"hosts.{name}.command",
            f"{host.title}'s program.",
            kind="program",
            default=host.program,
        )
        for name, host in HOSTS.items()
    ),
    *(
        Setting(f"hosts.{name}.plugin", f"The plugin for {host.title} alone.", kind="path")
        for name, host in HOSTS.items()
    ),
    *(
        Setting(
            f"hosts.{name}.python", f"The Python that runs {HOSTS[name].title}.", kind="program"
        )
        for name in _OWN_PYTHON
    ),
)


def plugin_root(ctx: Context) -> str:
    """Empty if the operator has named no plugin."""
    return ctx.setting(f"hosts.{ctx.axes['host']}.plugin") or ctx.setting("hosts.plugin") or ""


def named_python(ctx: Context) -> str:
    host = ctx.axes["host"]
    return (ctx.setting(f"hosts.{host}.python") or "") if host in _OWN_PYTHON else ""


def options_of(ctx: Context) -> Options:
    remedy = "Correct the setting, or leave it out."
    if not re.fullmatch(r"\w[\w-]{0,63}", plugin_id := ctx.setting("hosts.plugin_id"), re.ASCII):
        reason = "hosts.plugin_id can hold only letters, digits, '_' and '-'."
        ctx.block(reason, remedy, code="bad-setting")
    renamed: dict[str, str] = {}
    for pair in ctx.setting("hosts.plugin_keys"):
        if not (found := _KEY_PAIR.fullmatch(pair.strip())):
            ctx.block(f"hosts.plugin_keys: {pair!r} is not OURS=YOURS.", remedy, code="bad-setting")
        renamed[found[1]] = found[2]
    is_hermes = ctx.axes["host"] == "hermes"
    return Options(
        plugin_id=plugin_id,
        renamed_keys=renamed if plugin_root(ctx) else {},  # the probe knows only ours
        prefetch_budget=ctx.setting("hosts.hermes.prefetch_budget") if is_hermes else None,
        rewrite=is_hermes and not ctx.setting("hosts.hermes.no_rewrite"),
    )
