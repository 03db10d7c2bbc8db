"""The pages in docs/reference are what the code generates. `make docs` renews them."""

import ast
import inspect

import pytest

from references import NOTICE, PAGES, render
from seatrial.console.tui.keymap import KEYS
from seatrial.engine.reports import documents
from seatrial.engine.reports.result_fields import RunFields, ScenarioFields, StepFields
from support import REPO, approve

FOLDER = REPO / "docs/reference"


@pytest.mark.parametrize("name", PAGES)
def test_the_page_is_current_or_else_run_make_docs(name):
    approve(FOLDER / f"{name}.md", render(name))


def test_the_folder_holds_only_generated_pages():
    assert {page.stem for page in FOLDER.iterdir()} == set(PAGES)


def test_the_retry_inventory_is_what_the_command_prints(user):
    page = (FOLDER / "retries.md").read_text()
    assert user("retries", "--markdown").stdout == page.replace(f"{NOTICE}\n\n", "")


def test_every_key_is_listed_under_a_screen():
    page = (FOLDER / "keys.md").read_text()
    assert [name for name in KEYS if f"`{name}`" not in page] == []


@pytest.mark.parametrize(
    ("fields", "functions", "others"),
    [
        (RunFields, [documents.result_document, documents._header], set()),
        (ScenarioFields, [documents._scenario, documents._tier], {documents.QUALIFIER}),
        (StepFields, [documents._step], set()),
    ],
)
def test_the_described_fields_of_a_result_are_those_that_are_written(fields, functions, others):
    written = {key for f in functions for key in top_keys(ast.parse(inspect.getsource(f)))}
    assert written | others == set(fields.__annotations__)


def top_keys(node):
    """The keys of a function's dicts, but not of the dicts that are their values."""
    if not isinstance(node, ast.Dict):
        for child in ast.iter_child_nodes(node):
            yield from top_keys(child)
        return
    for key, value in zip(node.keys, node.values, strict=True):
        if isinstance(key, ast.Constant):
            yield key.value
        elif key is None:
            yield from top_keys(value)
