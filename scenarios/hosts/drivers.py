"""What every case needs of a host: its driver, its settings, its install and a profile."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import cache

from ...clients.hosts import HOSTS, Host, Install, PluginHost, Unusable
from ...engine import Base, Context, InputError, Setting, requirement

DRIVERS = dict(HOSTS)
"""The bundled drivers, and those that packs have added."""


@contextmanager
def block_if_unusable(ctx: Context) -> Generator[None]:
    """Turn a missing part or a bad setting into a BLOCKED step."""
    try:
        yield
    except Unusable as problem:
        ctx.block(problem.reason, problem.remedy, code=problem.code)
    except InputError as problem:
        ctx.block(str(problem), "Correct the setting, or leave it out.", code="bad-setting")


def host_settings(host: type[Host]) -> Iterator[Setting]:
    """Yield the settings that belong to one host."""
    key, title = f"hosts.{host.name}", host.title
    yield Setting(f"{key}.command", f"{title}'s program.", kind="program", default=host.program)
    yield Setting(f"{key}.model", f"The model's name that {title} is told.")
    if issubclass(host, PluginHost):
        yield Setting(f"{key}.plugin", f"The plugin for {title} alone.", kind="path")
    if _runs_on_python(host):
        yield Setting(f"{key}.python", f"The Python that runs {title}.", kind="program")


def _runs_on_python(host: type[Host]) -> bool:
    return issubclass(host, PluginHost) and host.layout.is_python


def find_install(ctx: Context) -> Install:
    """Identify the scenario's host, or raise `Unusable`."""
    host = DRIVERS[ctx.axes["host"]]
    key = f"hosts.{host.name}"
    python = (ctx.setting(f"{key}.python") or "") if _runs_on_python(host) else ""
    install = ctx.once(key, lambda: host.find(ctx.target, ctx.setting(f"{key}.command"), python))
    ctx.record_build(host_version=install.version, **install.facts)
    return install


def create_profile(ctx: Context) -> Host:
    """Make the scenario's driver, with an empty profile."""
    with block_if_unusable(ctx):
        host = DRIVERS[ctx.axes["host"]](ctx.target, find_install(ctx), ctx.scratch())
    host.make_profile()
    ctx.export(E2E_HOST=host.name, E2E_MODE=ctx.axes["mode"], E2E_PROFILE=host.root)
    return host


@requirement("requires.host", timeout=300, boundaries=["host"])
def host_is_installed(ctx: Context) -> None:
    """The host is installed, and has what this mode needs."""
    if ctx.is_rehearsal:
        return  # the engine blocks a rehearsal, and it must not start a real host
    with block_if_unusable(ctx):
        install = find_install(ctx)
    ctx.record_build(os=ctx.target.run(["uname", "-srm"]).succeeded().stdout.strip())
    if blocker := install.blockers.get(ctx.axes.get("mode", "")):
        ctx.block(blocker.reason, blocker.remedy, code=blocker.code)


@cache
def base_of(host: type[Host]) -> Base:
    """Return the base of a host's scenarios."""
    return Base(
        host.name,
        description=host.title,
        axes={"host": host.name},
        runner=["agent-host", host.name],
        requirements=[host_is_installed],
    )
