"""The variables that the product gets from the user's shell: an allow-list, and its secrets."""

import os
from collections.abc import Iterable, Mapping, Sequence

from ..authoring.pack import Pack, Secret
from ..authoring.plan import Plan
from ..outcome import Outcome
from ..planning.catalog import Catalog
from ..redaction.redactor import Redactor, is_secret_variable
from ..redaction.secrets import SHORTEST_SECRET
from .run_settings import RunSettings

ALLOWED = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "XDG_RUNTIME_DIR"),
    *("LANG", "LC_ALL", "LC_CTYPE", "TZ"),
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"),
    *("NODE_EXTRA_CA_CERTS", "DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG"),
    *("DOCKER_TLS", "DOCKER_TLS_VERIFY", "DOCKER_CERT_PATH"),
)
"""The product gets these variables, and those that its pack or `pass_env` names."""
FIXED = {"DO_NOT_TRACK": "1", "TERM": "dumb"}


def is_ci(shell: Mapping[str, str]) -> bool:
    """A run is in CI if `CI` or `GITHUB_ACTIONS` has any value other than `0` or `false`."""
    values = (shell.get(name, "").casefold() for name in ("CI", "GITHUB_ACTIONS"))
    return any(value not in ("", "0", "false") for value in values)


def passed_variables(packs: Sequence[Pack], also: Iterable[str]) -> set[str]:
    """The names of the variables that can reach the product."""
    return {*ALLOWED, *also, *(name for pack in packs for name in pack.pass_env)}


def product_environment(
    target: Mapping[str, str], shell: Mapping[str, str], packs: Sequence[Pack], also: Iterable[str]
) -> dict[str, str]:
    """The target's own allow-listed variables, those passed from the shell, and the packs' own."""
    passed = [*also, *(name for pack in packs for name in pack.pass_env)]
    environment = {name: target[name] for name in (*ALLOWED, *passed) if name in target}
    environment |= {name: shell[name] for name in passed if name in shell} | FIXED
    for pack in packs:
        environment.update(pack.env)
    return environment


def variables_of(secret: Secret, named: Mapping[str, str]) -> list[str]:
    """The variables that may hold a secret, best first. The settings overrule the pack."""
    own = [secret.name, *secret.aliases]
    return [named[name] for name in own if name in named] or (own if secret.ambient else [])


def find_secret(
    secret: Secret, shell: Mapping[str, str], named: Mapping[str, str]
) -> str | Outcome:
    """The secret's value, or a BLOCKED outcome if it is missing or too short."""
    variables = variables_of(secret, named)
    for variable in variables:
        if value := shell.get(variable, "").strip():
            if len(value) >= SHORTEST_SECRET:
                return value
            return Outcome.blocked(
                "secret-too-short",
                f"{variable} is too short to be redacted without hiding other text too.",
                f"Give it a value of at least {SHORTEST_SECRET} characters.",
            )
    remedy = (
        f"Export {' or '.join(variables)}."
        if variables
        else f"Name a variable that holds a value meant for tests: --set secrets.{secret.name}=VAR."
    )
    return Outcome.blocked("missing-secret", f"The secret {secret.name} is not set.", remedy)


def secret_variables(catalog: Catalog, plan: Plan, run_settings: RunSettings) -> list[str]:
    """The variables of this shell that hold a secret of any scenario."""
    secrets = {catalog.secret(n) for s in plan.scenarios for n in (*s.secrets, *s.optional_secrets)}
    names = {name for s in secrets for name in variables_of(s, run_settings.secret_variables)}
    return sorted(name for name in names if os.environ.get(name))


def run_redactor(
    catalog: Catalog, plan: Plan, run_settings: RunSettings, concealed: Iterable[str] = ()
) -> Redactor:
    """The redactor with which each process of a run begins."""
    redactor = make_redactor(catalog, secret_variables(catalog, plan, run_settings), run_settings)
    for scenario in plan.scenarios:
        for endpoint in scenario.profile.private if scenario.profile else ():
            redactor.hide(endpoint, "[private-endpoint]")
    for value in concealed:
        redactor.secrets.add("", value)
    return redactor


def make_redactor(
    catalog: Catalog, variables: Sequence[str], run_settings: RunSettings | None = None
) -> Redactor:
    """A redactor for these variables, and for every variable and setting that is plainly secret."""
    redactor = Redactor(host for pack in catalog.packs.values() for host in pack.public_hosts)
    for name in variables:
        redactor.secrets.add(name, os.environ.get(name, "").strip())
    for key, value in run_settings.settings.items() if run_settings else ():
        if isinstance(value, str) and is_secret_variable(key, value):
            redactor.secrets.add(key, value)
    redactor.learn_secrets(os.environ)
    redactor.learn_identity(os.environ)
    return redactor
