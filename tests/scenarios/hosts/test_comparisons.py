"""What counts as a loss, and what as a harmless change. The hosts' forms are as they were seen."""

import json
import random

import pytest

from seatrial.clients.hosts.skills import Skill
from seatrial.clients.wire import Tool
from seatrial.clients.wire.scripted_agent import arguments_for
from seatrial.scenarios.hosts.delivery import holds, loss_of
from seatrial.scenarios.hosts.mcp.names import match_tools
from seatrial.scenarios.hosts.mcp.results import compare_result
from seatrial.scenarios.hosts.mcp.schemas import compare_schemas, has_dangling_reference
from seatrial.scenarios.hosts.skill.listing import Listing

TEXT = 'He said "5 < 6" & left.\n\tC:\\new\\table, café 表 😀 &amp; more'
LINES = "".join(f"Line {n:04} of the ledger.\n" for n in range(400))


@pytest.mark.parametrize(
    "wrap",
    [
        lambda text: f"<untrusted>\n{text}\n</untrusted>",
        lambda text: json.dumps({"result": text}),
        lambda text: json.dumps({"result": json.dumps({"text": text})}, ensure_ascii=False),
        lambda text: text.replace("&", "&amp;").replace("<", "&lt;").replace('"', "&quot;"),
        lambda text: "\n".join(f"{n}: {line}" for n, line in enumerate(text.split("\n"))),
    ],
)
def test_wrapping_and_escaping_lose_nothing(wrap):
    assert loss_of(TEXT, wrap(TEXT)) is None


def test_any_cut_is_seen_and_measured():
    rng = random.Random(7)
    for _ in range(40):
        head, tail = rng.randrange(30, 4000), rng.choice([0, rng.randrange(30, 4000)])
        loss = loss_of(LINES, f"{LINES[:head]}\n[truncated]\n{LINES[len(LINES) - tail :]}")
        assert loss.is_cut
        assert (loss.head, loss.tail) == pytest.approx((head, tail), abs=2)
    assert loss_of("x" * 9000, "x" * 4000 + "[cut]" + "x" * 4000).is_cut
    assert not loss_of(LINES, LINES.replace("0200", "****")).is_cut


def test_a_short_result_is_not_found_by_chance():
    assert not holds("Wall time: 0.5 seconds, 15 tokens", "5")
    assert holds('{"result": "5"}', "5")


@pytest.mark.parametrize(
    ("result", "received", "breaks"),
    [
        (
            {"content": ['{"a": 1.0, "b": "x y"}'], "as": {"a": 1.0, "b": "x y"}},
            '{"b":"x y","a":1}',
            [],
        ),
        ({"content": ["Found one row."], "as": {"rows": [71]}}, "Found one row.", [False]),
        ({"content": ["Found one row."], "as": {"rows": [71]}}, '{"rows":[71]}', [True]),
        (
            {"content": ["Found one row."], "as": {"result": "Found one row."}},
            '{"result":"Found one row."}',
            [],
        ),
        ({"content": [], "as": {"rows": [71]}}, "(no output)", [True]),
        ({"content": [], "as": {"ok": True}}, "(no output)", [True]),
        ({"content": [], "as": {"ok": True}}, '{"ok": true}', []),
        ({"content": ["One block is here.", "And another is here."]}, "One block is here.", [True]),
    ],
)
def test_a_result_breaks_only_if_the_model_misses_something_meant_for_it(result, received, breaks):
    blocks = [{"type": "text", "text": text} for text in result["content"]]
    sent = {"content": blocks, "structuredContent": result.get("as")}
    assert [finding.breaks for finding in compare_result(sent, received, 0)] == breaks


def shape(**properties):
    return {"type": "object", "properties": properties}


STRING, NULL = {"type": "string"}, {"type": "null"}
TREE = {**shape(top={"$ref": "#/$defs/n"}), "$defs": {"n": shape(next={"$ref": "#/$defs/n"})}}


@pytest.mark.parametrize(
    ("sent", "received", "changes"),
    [
        (TREE, TREE, []),
        (TREE, shape(top=shape(next={})), []),
        (TREE, shape(top={"$ref": "#/$defs/n"}), [("top", False), ("top.next", True)]),
        (shape(a={"anyOf": [STRING, NULL]}), shape(a={"type": "STRING", "nullable": True}), []),
        (shape(a={"const": "x"}), shape(a={"enum": ["x"]}), []),
        (shape(a={"enum": ["x", "y"]}), shape(a={"enum": ["x"]}), [("a", True)]),
        (shape(a={"type": "integer", "minimum": 0}), shape(a={"type": "number"}), [("a", False)]),
        (shape(a=shape(b=STRING)), shape(a=STRING), [("a", True), ("a.b", True)]),
        ({"anyOf": [shape(a=STRING), shape(b=STRING)]}, shape(a=STRING, b=STRING), []),
        ({"anyOf": [shape(a=shape(b=STRING))]}, shape(), [("a", True)]),
        (shape(), shape(wait=STRING), [("wait", False)]),
    ],
)
def test_schemas_are_compared_by_what_they_allow(sent, received, changes):
    assert [(change.path, change.breaks) for change in compare_schemas(sent, received)] == changes
    assert not has_dangling_reference(sent)


def test_tools_are_matched_through_renaming_and_never_to_a_neighbour():
    own = {name: {"description": f"About {name}."} for name in ("a.b", "a_b", "get", "get_all")}
    offered = [
        Tool("get", "About get."),
        Tool("mcp__my_s__a_b_c926d3a3357c", "About a.b."),
        Tool("mcp__my_s__a_b", "About a_b."),
        Tool("mcp__my_s__get_all", "About get_all."),
        Tool("mcp__my_s__get_prompt", "The host's own."),
    ]
    matched = match_tools("my-s", own, offered)
    assert matched == {"a.b": offered[1], "a_b": offered[2], "get_all": offered[3]}
    assert match_tools("my-s", {"表": {}, "图": {}}, [Tool("my-s_get")]) == {}


@pytest.mark.parametrize(
    "entry",
    ["  <skill>\n    <name>{}</name>\n    <description>{}</description>", "- {}: {}", "- `{}`: {}"],
)
def test_a_skill_is_listed_only_by_an_entry_of_its_own(entry):
    control, pdf, docx = (Skill(name, "") for name in ("a0-control", "pdf", "docx"))
    entries = [("a0-control", "Ours."), ("pdf-tables", "For pdf files."), ("docx", "For Word.")]
    listing = Listing("Use pdf.\n" + "\n".join(entry.format(*each) for each in entries), control)
    assert listing.name_of(pdf) == ""
    assert "For Word." in listing.entry_of(docx)
    assert "For Word." not in listing.entry_of(control)


def test_arguments_are_built_from_the_schema():
    limit, kind = {"type": "integer", "minimum": 2}, {"enum": ["all", "one"]}
    tasks = {"type": "array", "items": {"$ref": "#/$defs/task"}}
    schema = shape(limit=limit, kind=kind, tasks=tasks, page=limit)
    schema |= {"required": ["limit", "kind"], "$defs": {"task": {"anyOf": [NULL, STRING]}}}
    assert arguments_for(schema, "pdf") == {"limit": 2, "kind": "all", "tasks": ["pdf"]}
