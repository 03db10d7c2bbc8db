"""`junit.xml`: a test suite for each scenario. Only a PASS reads as passed."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..outcome import MISSING_SHARD
from ..results import RunResult, ScenarioResult, StepResult
from ..vocabulary import Cause, Kind, RunStatus, Verdict
from .documents import timestamp
from .summary import failure_details

_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_xml(run: RunResult) -> str:
    root = Element("testsuites", name=f"seatrial {run.id}", time=f"{run.seconds:.3f}")
    root.extend(_suite(scenario) for scenario in run.scenarios.values())
    if run.status is not RunStatus.FINISHED:
        # Viewers show skips as green, and a run that was cut short must not be.
        suite = SubElement(root, "testsuite", name="seatrial")
        case = SubElement(suite, "testcase", classname="seatrial", name="run.finished")
        SubElement(case, "error", type=run.status.value, message=f"the run is {run.status}")
    for element in (*root, root):
        element.set("tests", str(len(element.findall(".//testcase"))))
        for attribute, tag in _COUNTED.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _suite(scenario: ScenarioResult) -> Element:
    suite = Element("testsuite", name=f"{scenario.id} [{scenario.standing}]")
    suite.set("time", f"{scenario.seconds:.3f}")
    if started := timestamp(scenario.started):
        suite.set("timestamp", started)
    properties = SubElement(suite, "properties")
    facts = {"verdict": scenario.verdict, "tier": scenario.tier}
    for name, value in (facts | {f"build.{k}": v for k, v in scenario.build.items()}).items():
        SubElement(properties, "property", name=name, value=str(value))
    for failure in scenario.failed_before:
        value = f"{failure.id} in {failure.run_id}: {failure.message}"
        SubElement(properties, "property", name="failed_before", value=value)
    for step in scenario.steps.values():
        if step.reported:
            suite.extend([_case(scenario, step), *_marker_cases(scenario, step)])
    return suite


def _case(scenario: ScenarioResult, step: StepResult) -> Element:
    name = f"{step.id}: {step.description}" if step.kind is Kind.CLEANUP else step.id
    classname = f"{scenario.id}.{step.suite or step.layer}"
    case = Element("testcase", classname=classname, name=name, time=f"{step.seconds:.3f}")
    outcome = step.outcome
    if step.verdict is Verdict.FAIL:
        tag = "failure" if outcome.cause in (Cause.PRODUCT, Cause.EXTERNAL) else "error"
        failure = SubElement(case, tag, type=str(outcome.cause), message=outcome.message)
        failure.text = failure_details(step)
    elif step.verdict is not Verdict.PASS:
        message = f"{step.verdict} ({outcome.reason}): {outcome.message} {outcome.remedy}"
        tag = "error" if outcome.reason == MISSING_SHARD else "skipped"
        SubElement(case, tag, message=message.strip())
    return case


def _marker_cases(scenario: ScenarioResult, step: StepResult) -> Iterator[Element]:
    for verdict, text in step.markers:
        case = Element("testcase", classname=f"{scenario.id}.{step.id}", name=text, time="0")
        if verdict is not Verdict.PASS:
            SubElement(case, "failure" if verdict is Verdict.FAIL else "skipped", message=text)
        yield case
