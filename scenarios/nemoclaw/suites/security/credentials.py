"""Where credentials may and may not be found once the instance runs."""

import posixpath
import re

from .....clients.nemoclaw import CONFIG_FILES
from .....engine import Context, Suite, check
from ...boundaries import CLI, GATEWAY, SANDBOX, STATE
from ...onboarding.assertions.created import expect_provider_listed
from ...onboarding.assertions.leaks import expect_no_secret_in_sandbox, expect_no_secret_on_host
from ...support.instance import choices_of, clients
from ...support.ssh import sandbox_preferring_ssh

_TOKEN_SHAPES = (
    "(^|[^[:alnum:]_])(nvapi-[A-Za-z0-9_-]{20}|gh[pousr]_[A-Za-z0-9]{36}"
    "|github_pat_[A-Za-z0-9_]{30}|npm_[A-Za-z0-9]{36})"
)
# For NVIDIA's provider, nemoclaw-start itself writes a profile, with a `keyRef` and no `key`.
_INLINE_KEY = re.compile(r'"(?:key|apiKey|token|access|refresh)"\s*:\s*"(?!"|openshell:resolve:)')
_SHIPS_SAMPLES = ("/policies/", "/plugin-runtime-deps/", "/node_modules/", "/dist/")


@check("credentials.host.no-plaintext", read_only=True, timeout=300, boundaries=[STATE])
def none_on_host(ctx: Context) -> None:
    """No file in NemoClaw's home holds a secret, except the gateway's own store."""
    expect_no_secret_on_host(ctx)


@check("credentials.sandbox.no-profile-keys", read_only=True, timeout=210, boundaries=[SANDBOX])
def no_profile_keys(ctx: Context) -> None:
    """No auth-profiles.json in the sandbox holds a key. One may name a variable that does."""
    sandbox, config = clients(ctx).sandbox, CONFIG_FILES[choices_of(ctx).agent]
    found = sandbox.files_named("auth-profiles.json", posixpath.basename(config))
    ctx.expect(found, "the files found, which must include the agent's config").contains(config)
    profiles = [path for path in found if path.endswith("/auth-profiles.json")]
    holding = [path for path in profiles if _INLINE_KEY.search(sandbox.read_text(path))]
    ctx.expect(holding, "the auth profiles with a key of their own").is_empty()


@check("credentials.sandbox.no-tokens", read_only=True, timeout=420, boundaries=[SANDBOX])
def no_token_shapes(ctx: Context) -> None:
    """The agent's state holds nothing shaped like an API token, whoever it belongs to."""
    sandbox, config = clients(ctx).sandbox, CONFIG_FILES[choices_of(ctx).agent]
    folders = [posixpath.dirname(config), "/sandbox/.nemoclaw"]
    reached = config in sandbox.files_matching(r"inference\.local|base_?[uU]rl", folders)
    ctx.expect(reached, "whether a search reaches the agent's config").is_true()
    found = sandbox.files_matching(_TOKEN_SHAPES, folders)
    own = [path for path in found if not any(folder in path for folder in _SHIPS_SAMPLES)]
    ctx.expect(own, "the files with token-shaped text").is_empty()


@check("credentials.list.names-only", timeout=150, boundaries=[CLI])
def list_shows_no_value(ctx: Context) -> None:
    """`nemoclaw credentials list` names the provider, and shows no secret, even an exported one."""
    known = [each for each in choices_of(ctx).credentials if each.name in ctx.secrets]
    keys = {name: ctx.secrets[each.name] for each in known for name in each.pass_as}
    listing = clients(ctx).cli.credentials(keys)
    expect_provider_listed(ctx, listing.providers)
    ctx.expect(ctx.secrets_in(listing.output), "the secrets in the listing").is_empty()


@check("credentials.sandbox.no-secret", read_only=True, timeout=680, boundaries=[SANDBOX])
def none_in_sandbox(ctx: Context) -> None:
    """After everything done since onboarding, no sandbox file or SSH session holds a secret."""
    expect_no_secret_in_sandbox(ctx)
    dump = sandbox_preferring_ssh(ctx).environments()
    ctx.expect("\nPATH=" in f"\n{dump}", "whether the dump shows an environment").is_true()
    ctx.expect(ctx.secrets_in(dump), "the secrets in a session's environment").is_empty()


@check("credentials.output.no-secret", read_only=True, boundaries=[CLI, GATEWAY])
def none_printed(ctx: Context) -> None:
    """No command that this scenario has run so far printed a secret."""
    ctx.expect(ctx.secrets_printed(), "the commands that printed a secret").is_empty()


CREDENTIALS = Suite(
    "suite.security.credentials",
    [
        *(none_on_host, no_profile_keys, no_token_shapes),
        *(list_shows_no_value, none_in_sandbox, none_printed),
    ],
    aliases=["credentials", "security-credentials"],
    requires_state={"credentials.expected": "present", "sandbox.status": "running"},
    description="Keys stay in the gateway.",
)
