"""Generates docs/reference from the code. `make docs` renews the pages.

The generators hold only headings and layout. To change a page's words, change the help text,
docstring or description that they come from.
"""

from . import api, catalog, commands, formats, reason_codes, settings

NOTICE = "*This page is generated from the code by `make docs`. Do not edit it.*"
PAGES = {
    "commands": commands.commands,
    "settings": settings.settings,
    "keys": settings.keys,
    "results": formats.results,
    "reason-codes": reason_codes.reason_codes,
    "reports": formats.reports,
    "manifests": formats.manifests,
    "parity-maps": formats.parity_maps,
    "targets": formats.targets,
    "scenarios": catalog.scenarios,
    "suites": catalog.suites,
    "hosts": catalog.hosts,
    "faults": catalog.faults,
    "retries": commands.retries,
    "api": api.api_reference,
}
"""Each function yields the blocks of its page, beginning with the title."""


def render(name):
    title, *blocks = filter(None, PAGES[name]())
    return "\n\n".join([title, NOTICE, *blocks]) + "\n"
