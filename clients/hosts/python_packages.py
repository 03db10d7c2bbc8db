"""Installs a plugin's Python packages with pip, as its users do, without changing the host."""

import os
import re
from collections.abc import Mapping

from ..targets import Command, Target
from ..targets.models import sh_argv
from .install import Unusable, user_packages
from .plugin import Archive

# The new environment sees the host's packages, so pip adds only what the host lacks.
_MAKE_ENVIRONMENT = """
set -e
"$1" -m venv --without-pip "$2"
own=$("$2/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
"$1" -c 'import sys; print(*(p for p in sys.path if "-packages" in p), sep="\\n")' >"$own/host.pth"
"$2/bin/python" -c 'import pip' 2>/dev/null || {
  "$1" -m venv "$2/pip"
  ls -d "$2"/pip/lib/*/site-packages >>"$own/host.pth"
}
printf %s "$own"
"""
_NO_INDEX = re.compile(
    r"NewConnectionError|ConnectTimeout|ReadTimeout|ProxyError|SSLError|Connection refused"
    r"|name resolution|Network is unreachable|Failed to establish|--no-index"
)


class NotInstallable(Exception):
    """pip refused the plugin's package. The argument is what it said."""


def install_packages(
    target: Target, python: str, sources: Mapping[str, Archive], folder: str
) -> Archive:
    """Install these source folders in `folder`, and return all that pip added."""
    env = {**target.environment, **user_packages(target)}
    env |= {name: value for name, value in os.environ.items() if name.startswith("PIP_")}

    def run(title: str, *argv: str) -> tuple[int, str, str]:
        result = target.execute(Command(argv, env, timeout=600, title=title))
        return result.exit_code, result.stdout, result.output

    venv = f"{folder}/environment"
    code, site, said = run("make a Python environment", *sh_argv(_MAKE_ENVIRONMENT, python, venv))
    if code != 0:
        reason = f"`{python}` cannot make an environment with pip ({said.strip()[-300:]})."
        raise Unusable("no-pip", reason, "Install pip, or the package python3-venv.")
    for name, archive in sources.items():
        archive.copy_to(target, f"{folder}/{name}")
    pip = [f"{venv}/bin/python", "-m", "pip", "install", "--no-compile", "--no-input"]
    pip += ["--disable-pip-version-check", "--retries=1", *(f"{folder}/{n}" for n in sources)]
    code, _, said = run(f"pip install {' '.join(sources)}", *pip)
    if code != 0 and _NO_INDEX.search(said):
        reason = "pip could not reach a package index for what the plugin needs."
        raise Unusable("no-package-index", reason, "Go online, or set PIP_INDEX_URL.")
    if code != 0:
        raise NotInstallable("\n".join(said.strip().splitlines()[-12:]))
    target.run(["rm", f"{site}/host.pth"]).succeeded()
    return Archive.read(target, site)
