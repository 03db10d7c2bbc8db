"""Writes a request as the words of a command line, to repeat it or to show it."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from ..redaction.redactor import is_secret_variable

if TYPE_CHECKING:
    from .request import Request


def scenario_words(request: "Request") -> list[str]:
    """The selection, as a command line has it."""
    return [*request.selection, *_words({"--all": [request.everything], "--where": request.where})]


def deciding_options(request: "Request") -> list[str]:
    """The options that decide what is tested, and where."""
    return _words(
        {
            "--target": [target.name for target in request.pool],
            "--pack": request.packs,
            "--install": [request.install],
            "--manifest": [request.manifest],
            "--suite": request.suite_names,
            "--add-suite": request.added_suites,
            "--check": request.checks,
            "--seed": [] if request.seed is None else [str(request.seed)],
            "--steps": [request.steps],
            "--replay": [request.replay],
            "--until": [request.until],
            "--fault": request.faults,
            "--set": request.overrides,
            "--disposable": request.disposable,
            "--reuse": [request.reuse],
        }
    )


def run_arguments(request: "Request") -> list[str]:
    """What follows `seatrial run` for just this request."""
    rest = {
        "--out": [request.out],
        "--dump": [request.dump],
        "--allow-blocked": request.allow_blocked,
        "--require-tier": [request.require_tier],
        "--ignore-known": [request.ignore_known],
        "--fail-fast": [request.fail_fast],
        "--rerun-failed": [request.rerun_failed],
        "--parity-map": [request.parity_map],
        "--jobs": [request.jobs],
        "--repeat": [request.repeat],
        "--shard": [request.shard],
        "--timings": [request.timings],
        "--keep": [request.keep],
        "--keep-on-failure": [request.keep_on_failure],
    }
    # What came from a variable or a file is left to come from there, so that the run names it.
    typed = {"--target": request.targets, "--suite": request.suites}
    words = deciding_options(request)
    pairs = zip(words[::2], words[1::2], strict=True)
    options = [word for pair in pairs if typed.get(pair[0], True) for word in pair]
    return [*scenario_words(request), *options, *_words(rest)]


def options_to_store(request: "Request") -> list[str]:
    """The options that a run records for a rerun, without the value of any secret."""
    return [_without_secret(word) for word in deciding_options(request)]


def checklist_options(request: "Request") -> list[str]:
    """The options that a command needs to continue this request's checklist."""
    return _words({"--pack": request.packs, "--set": request.overrides, "--out": [request.out]})


def _without_secret(word: str) -> str:
    key, _, value = word.partition("=")
    return f"{key}=VALUE" if value and is_secret_variable(key, value) else word


def _words(given: Mapping[str, Sequence[object]]) -> list[str]:
    return [
        word
        for option, values in given.items()
        for value in filter(None, values)
        for word in ([option] if value is True else [option, str(value)])
    ]
