"""The files that `seatrial new` writes. NAME is replaced by the user's name for them."""

PACK = '''\
"""A seatrial pack. Put checks of your own product in place of these two."""

from seatrial.engine import Alteration, Context, Fault, Pack, Scenario, Suite, check


@check("NAME.clock.set", read_only=True, timeout=30)
def clock_is_set(ctx: Context) -> None:
    """The target's clock is in this century."""
    result = ctx.target.run(["date", "+%Y"], timeout=10)
    ctx.expect(result.exit_code, "the exit code").equals(0)
    ctx.expect(result.stdout, "the year").matches(r"^20\\d\\d$")


@check("NAME.file.kept", timeout=30)
def file_is_kept(ctx: Context) -> None:
    """A file that is written can be read again."""
    path = f"{ctx.scratch()}/note"  # cleanup removes that folder; `ctx.defer` removes other things
    ctx.target.write_file(path, ctx.token.encode())
    ctx.expect(ctx.target.run(["cat", path]).stdout, "its content").equals(ctx.token)


SMOKE = Suite("suite.NAME.smoke", [clock_is_set, file_is_kept])

pack = Pack(
    "NAME",
    [Scenario("NAME__smoke", "The target has a clock and a disk.").suites(SMOKE)],
    # `seatrial prove` runs each fault, to show that every check can fail.
    faults=[
        Fault(
            "NAME-clock-reset",
            "The clock says 1970.",
            "NAME__smoke",
            alters=[Alteration("^date", r"\\d+", "1970")],
        ),
        Fault(
            "NAME-file-emptied",
            "The file comes back empty.",
            "NAME__smoke",
            alters=[Alteration("^cat", ".+", "")],
        ),
    ],
)
'''

MANIFEST = """\
# For help in an editor, run `seatrial schema > manifest.schema.json`, and remove one # below:
# # yaml-language-server: $schema=manifest.schema.json
apiVersion: nemoclaw.io/v1
kind: NemoClawInstance
metadata:
  name: "NAME"
spec:
  onboarding:
    agent: openclaw  # or hermes
    provider: nvidia  # or ollama, or openai-compatible with an endpointUrl
    model: nvidia/nemotron-3-super-120b-a12b
    policyTier: balanced  # or restricted, open, personal
    # policyPresets: [npm, github, telegram, brave]  # replaces the tier's presets
    # messaging: [telegram]  # and discord, slack
    # features: {webSearch: brave}
    # gateway: {port: 8180}  # its own gateway, so it can have its own model
  # The variables that hold its secrets. Without this list, the needed ones are implied.
  # state: {credentialRefs: [NVIDIA_INFERENCE_API_KEY, TELEGRAM_BOT_TOKEN, BRAVE_API_KEY]}
"""
