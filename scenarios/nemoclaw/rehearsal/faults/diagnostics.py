"""Faults that the diagnostics and documentation suites must catch."""

from .builders import BASELINE, KEY_FREE, FaultGroup, on

_SCENARIO = on(f"{KEY_FREE}-restricted")

FAULTS = [
    *FaultGroup(_SCENARIO, "suite.diagnostics").simulated("""
    debug-output-leaks-other-keys: debug and errors mask only NVIDIA and GitHub tokens.
    debug-archive-unmasked: debug masks what it prints, but not what it archives.
    debug-omits-sandbox: The debug archive has nothing about the sandbox.
    debug-failure-exit-zero: debug exits 0 although it could not write the archive.
    """),
    *FaultGroup(on(f"{BASELINE}-restricted"), "suite.diagnostics-full").simulated(
        "full-debug-keeps-key: A file that only the full archive has is not masked."
    ),
    *FaultGroup(_SCENARIO, "suite.docs-validation").simulated("""
    docs-and-cli-disagree: The reference lacks the hidden commands, and invents config set.
    docs-omit-command: The reference leaves out a command that the help lists.
    docs-omit-flag: The reference leaves out a flag that the help names.
    installer-help-omits-provider: The installer's help leaves out a provider.
    docs-link-broken: The README links to a page that is not there.
    """),
]
