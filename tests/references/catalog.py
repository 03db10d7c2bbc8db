"""The pages that list what the bundled packs define."""

from functools import cache

from seatrial.clients.hosts import HOSTS
from seatrial.engine import Base, Group, Onboarding, Suite, Walk
from seatrial.engine.iterables import group_by
from seatrial.engine.planning.catalog import Catalog
from seatrial.scenarios import hosts as hosts_pack
from seatrial.scenarios import nemoclaw

from .markdown import bullets, code, plain, table


@cache
def bundled():
    return Catalog([nemoclaw.pack, hosts_pack.pack])


def scenarios():
    entries = _entries(nemoclaw.pack)
    yield "# NemoClaw scenarios"
    yield "## Bases"
    yield table(
        ["Base", "Description", "Runner needs"],
        ([code(b.id), plain(b.description), code(*b.runner)] for b in _parts(nemoclaw.pack, Base)),
    )
    yield "## Onboarding profiles"
    profiles = _parts(nemoclaw.pack, Onboarding)
    yield table(["Profile", "Description"], ([code(p.id), plain(p.description)] for p in profiles))
    yield "## Keys for `--where`"
    axes = group_by((item for entry in entries for item in entry.axes.items()), lambda i: i[0])
    yield bullets(f"`{key}`: {code(*sorted({v for _, v in found}))}" for key, found in axes.items())
    yield "## Other names"
    bases = _parts(nemoclaw.pack, Base)
    names = {name: value for base in bases for name, value in base.value_aliases.items()}
    names |= {name: p.id for p in profiles for name in p.aliases if name != f"onboard-{p.id}"}
    yield table(["Name", "Stands for"], (map(code, pair) for pair in names.items()))
    yield "## Scenarios"
    for entry in entries:
        yield f"### `{entry.id}`"
        yield plain(entry.scenario.description)
        facts = {
            "Also called": entry.scenario.aliases,
            "Expected state": [entry.state.id],
            "Suites": [suite.id.removeprefix("suite.") for suite in entry.suites],
        }
        yield bullets(f"{label}: {code(*names)}" for label, names in facts.items() if names)


def suites():
    pack = nemoclaw.pack
    entries = _entries(pack)
    yield "# NemoClaw suites and checks"
    yield "## Suites"
    for suite in _parts(pack, Suite):
        yield from () if isinstance(suite, Walk) else _group(suite)
    yield "## Walks"
    walks = _parts(pack, Walk)
    yield table(["Walk", "Description"], ([code(w.id), plain(w.description)] for w in walks))
    yield "## Checks of the base and the onboarding"
    failures = (entry.state.failure for entry in entries if entry.state.failure)
    refusals = [group for failure in failures for group in failure.groups]
    for group in {group.id: group for group in (*_parts(pack, Group), *refusals)}.values():
        yield from _group(group)
    yield "## Checks between the steps of an onboarding"
    yield _steps(s for p in _parts(pack, Onboarding) for s in p.actions if s.kind == "check")
    yield "## Facts of an expected state"
    yield _steps(step for entry in entries for step in entry.state.checks)


def hosts():
    pack = hosts_pack.pack
    yield "# Agent hosts and their cases"
    yield "## Hosts"
    yield table(
        ["Host", "Name", "Install command"],
        ([host.title, code(host.name), code(host.install_command)] for host in HOSTS.values()),
    )
    yield "## Settings that seatrial adds"
    yield bullets(
        f"{host.title}, for {purpose}: {setting}."
        for host in HOSTS.values()
        for purpose, setting in (
            ("an MCP server", host.mcp_adjustments),
            ("a tool without `readOnlyHint`", host.mcp_approval),
            ("skills", host.skill_adjustments),
        )
        if setting
    )
    yield "## Plugin folders"
    layouts = {host.title: host.layout for host in HOSTS.values() if hasattr(host, "layout")}
    yield table(
        ["Host", "Folder in a SkillCorpus checkout", "Files that it must have"],
        (
            [title, code(each.folder), code(each.manifest.split()[0], *filter(None, [each.entry]))]
            for title, each in layouts.items()
        ),
    )
    yield "## Checks that come before a case"
    parts = (*_parts(pack, Base), *_parts(pack, Onboarding))
    steps = [
        *(s for p in parts for s in p.actions),
        *(s for g in _parts(pack, Group) for s in g.checks),
    ]
    yield _steps(step for step in steps if step.kind == "check")
    for heading, is_manual in (("Automated cases", False), ("Checklists", True)):
        yield f"## {heading}"
        for suite in _parts(pack, Suite):
            yield from _group(suite) if suite.manual == is_manual else ()


def faults():
    yield "# Faults"
    for pack in bundled().packs.values():
        yield f"## The `{pack.name}` pack"
        for place, found in group_by(pack.faults, lambda f: f.suite or f.layer).items():
            yield f"### Caught in `{place}`" if place else "### Caught anywhere"
            rows = ([code(fault.name), plain(fault.description)] for fault in found)
            yield table(["Fault", "What goes wrong"], rows)


def _entries(pack):
    return [entry for entry in bundled().entries if entry.pack is pack]


def _parts(pack, kind):
    return [p for p, owner in bundled()._owners.items() if owner is pack and isinstance(p, kind)]


def _group(group):
    yield f"### `{group.id}`"
    aliases = [name for name in group.aliases if f"suite.{name}" != group.id]
    yield plain(group.description) + f" It is also called {code(*aliases)}." * bool(aliases)
    yield _steps(group.checks)


def _steps(steps):
    return bullets(dict.fromkeys(f"`{step.id}`: {plain(step.description)}" for step in steps))
