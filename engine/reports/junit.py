"""`junit.xml`: a test suite for each scenario. It is green only if the run exits 0.

A FAIL with the cause `product` or `external` is a failure, and one with another cause is an error.
BLOCKED, NOT_EXECUTED and inherited checks are skipped. A known failure stays a failure, and its
message ends with the link to its issue.
"""

from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..enums import Cause, Kind, RunStatus, Verdict
from ..journal.exit_code import Exit, ExitPolicy
from ..journal.results import RunResult, ScenarioResult, StepResult
from ..outcome import MISSING_SHARD
from .documents import timestamp
from .folders import REFUSED
from .summary import failure_details, scope_lines

_TAGS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_xml(run: RunResult) -> str:
    """The content of `junit.xml`."""
    root = Element("testsuites", name=f"seatrial {run.id}", time=f"{run.seconds:.3f}")
    root.extend(_suite(run, scenario) for scenario in run.scenarios.values())
    if (error := _run_error(run)) is not None:
        _add_run_case(root, "run.finished", error)
    return _serialise(root)


def refusal_xml(notice: str, why: str) -> str:
    """The content of `junit.xml` after a run was refused: one test case, which is an error."""
    root = Element("testsuites", name="seatrial")
    error = Element("error", type=REFUSED, message=notice)
    error.text = why
    _add_run_case(root, "run.started", error)
    return _serialise(root)


def _add_run_case(root: Element, name: str, error: Element) -> None:
    suite = SubElement(root, "testsuite", name="seatrial")
    SubElement(suite, "testcase", classname="seatrial", name=name).append(error)


def _serialise(root: Element) -> str:
    for element in (root, *root):
        for attribute, tag in _TAGS.items():
            element.set(attribute, str(len(list(element.iter(tag)))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _run_error(run: RunResult) -> Element | None:
    """Viewers show skips as green, so any other reason for a nonzero exit is a test case too."""
    if run.status is not RunStatus.FINISHED:
        return Element("error", type=run.status.value, message=f"the run is {run.status}")
    decision = ExitPolicy.of(run).decide(run)
    if decision.code is Exit.PASSED or (decision.code is Exit.FAILED and not run.problem):
        return None
    why = decision.why or "Something was blocked or not executed."
    return Element("error", type=f"exit-{decision.code:d}", message=why)


def _suite(run: RunResult, scenario: ScenarioResult) -> Element:
    suite = Element("testsuite", name=f"{scenario.id} [{scenario.tier_label}]")
    suite.set("time", f"{scenario.seconds:.3f}")
    if started := timestamp(scenario.started):
        suite.set("timestamp", started)
    facts = [
        ("verdict", scenario.verdict),
        ("tier", scenario.tier),
        *((f"build.{name}", value) for name, value in scenario.build.items()),
        *(("failed_before", f"{f.id} in {f.run_id}: {f.message}") for f in scenario.failed_before),
        *(("scope", line) for line in scope_lines(run)),
    ]
    properties = SubElement(suite, "properties")
    for name, value in facts:
        SubElement(properties, "property", name=name, value=str(value))
    for step in scenario.steps.values():
        if step.reported:
            suite.extend([_case(scenario, step), *_marker_cases(scenario, step)])
    _make_names_unique(suite.findall("testcase"))
    return suite


def _make_names_unique(cases: list[Element]) -> None:
    """Some viewers show only the first of several cases that share a name."""
    taken: set[tuple[str, str]] = set()
    repeats = Counter[tuple[str, str]]()
    for case in cases:
        key = first = case.get("classname", ""), case.get("name", "")
        while key in taken:
            repeats[first] += 1
            key = first[0], f"{first[1]} ({repeats[first] + 1})"
        case.set("name", key[1])
        taken.add(key)


def _case(scenario: ScenarioResult, step: StepResult) -> Element:
    name = f"{step.id}: {step.description}" if step.kind is Kind.CLEANUP else step.id
    classname = f"{scenario.id}.{step.suite or step.layer}"
    case = Element("testcase", classname=classname, name=name, time=f"{step.seconds:.3f}")
    outcome = step.outcome
    if step.verdict is Verdict.FAIL:
        tag = "failure" if outcome.cause in (Cause.PRODUCT, Cause.EXTERNAL) else "error"
        known = f" (known failure: {step.known.issue})" if step.known else ""
        failure = SubElement(case, tag, type=str(outcome.cause), message=outcome.message + known)
        failure.text = failure_details(step)
        file, _, line = outcome.source.rpartition(":")
        case.attrib.update({"file": file, "line": line} if file else {})
    elif step.verdict is not Verdict.PASS:
        message = f"{step.verdict} ({outcome.reason}): {outcome.message} {outcome.remedy}"
        tag = "error" if outcome.reason == MISSING_SHARD else "skipped"
        SubElement(case, tag, message=message.strip())
    elif step.inherited:
        SubElement(case, "skipped", message=f"Not run again. It passed in {step.inherited}.")
    return case


def _marker_cases(scenario: ScenarioResult, step: StepResult) -> Iterator[Element]:
    for verdict, text in step.markers:
        case = Element("testcase", classname=f"{scenario.id}.{step.id}", name=text, time="0")
        if verdict is not Verdict.PASS:
            SubElement(case, "failure" if verdict is Verdict.FAIL else "skipped", message=text)
        yield case
