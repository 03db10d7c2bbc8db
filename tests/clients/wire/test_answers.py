"""The ways in which providers end an answer, and stream its tool calls."""

import json

import pytest

from seatrial.clients.wire.protocols import CHAT_COMPLETIONS

OFFERED = ["read", "read_file", "search"]
X, Y = '{"q": "x"}', '{"q": "y"}'


def stream(*choices):
    return "".join(f"data: {json.dumps({'choices': [choice]})}\n\n" for choice in choices)


def read(body):
    return CHAT_COMPLETIONS.read_answer(200, body.encode(), OFFERED)


def piece(index=None, id=None, name=None, arguments=None):
    return {"index": index, "id": id, "function": {"name": name, "arguments": arguments}}


def calls_in(*pieces):
    deltas = [{"delta": {"tool_calls": [each]}} for each in pieces]
    answer = read(stream(*deltas, {"delta": {}, "finish_reason": "tool_calls"}))
    assert answer.problem == ""
    return [(call.name, call.arguments) for call in answer.tool_calls]


def pieces_of(name, arguments, index, id, repeats):
    later = {"id": id if "id" in repeats else None, "name": name if "name" in repeats else None}
    rest = [piece(index, arguments=text, **later) for text in (arguments[:4], arguments[4:], "")]
    return [piece(index, id, name, ""), *rest]


@pytest.mark.parametrize("repeats", ["", "id", "name", "id name"])
@pytest.mark.parametrize("ids", ["ab", "aa", [None, None]], ids=str)
@pytest.mark.parametrize("indexes", [(0, 1), (0, 0), (None, None)], ids=str)
@pytest.mark.parametrize("other", ["search", "read", "read_file"])
def test_two_calls_are_told_apart(other, indexes, ids, repeats):
    first = pieces_of("read", X, indexes[0], ids[0], repeats)
    second = pieces_of(other, Y, indexes[1], ids[1], repeats)
    assert calls_in(*first, *second) == [("read", X), (other, Y)]


@pytest.mark.parametrize(
    ("indexes", "ids", "repeats"),
    [((0, 1), "ab", ""), ((0, 1), "aa", "id"), ((0, 0), "ab", "id"), ((None, None), "ab", "id")],
)
def test_interleaved_calls_are_told_apart(indexes, ids, repeats):
    first = pieces_of("read", X, indexes[0], ids[0], repeats)
    second = pieces_of("search", Y, indexes[1], ids[1], repeats)
    mixed = [each for pair in zip(first, second, strict=True) for each in pair]
    assert calls_in(*mixed) == [("read", X), ("search", Y)]


@pytest.mark.parametrize(
    "pieces",
    [
        [piece(0, "a", "re"), piece(0, name="ad"), piece(0, name="_file", arguments=X)],
        [piece(0, "a", "read"), piece(0, name="read_file"), piece(0, arguments=X)],
        [piece(0, "a"), piece(0, name="read_file", arguments=X)],
        [piece(0, "a", "read_file", X[:4]), piece(0, "b", arguments=X[4:])],
        [piece(0, "a", "read_file", X[:4]), piece(1, arguments=X[4:])],
        [piece(0, "a", "read_file", "{}"), piece(0, arguments=X)],
        [piece(0, "a", "read_file", {"q": "x"})],
    ],
    ids=["split name", "growing name", "late name", "new ID", "new index", "{} first", "object"],
)
def test_one_call_stays_one(pieces):
    assert calls_in(*pieces) == [("read_file", X)]


def test_calls_without_arguments_are_told_apart():
    assert calls_in(piece(name="read"), piece(name="search")) == [("read", ""), ("search", "")]


def test_text_comes_from_the_first_choice_and_calls_from_every_choice():
    answer = read(
        stream(
            {"index": 1, "delta": {"content": "B", "tool_calls": [piece(0, "b", "search", Y[:4])]}},
            {"index": 0, "delta": {"content": "A", "tool_calls": [piece(0, "a", "read", X)]}},
            {"index": 1, "delta": {"tool_calls": [piece(0, arguments=Y[4:])]}},
            *({"index": n, "finish_reason": "tool_calls"} for n in (0, 1)),
        )
    )
    assert answer.text == "A"
    assert [(call.name, call.arguments) for call in answer.tool_calls] == [
        ("read", X),
        ("search", Y),
    ]


def test_a_call_in_the_older_function_call_field_is_seen():
    message = {"function_call": {"name": "read", "arguments": X}}
    answer = read(json.dumps({"choices": [{"message": message, "finish_reason": "function_call"}]}))
    assert [call.name for call in answer.tool_calls] == ["read"]


HI = {"delta": {"content": "Hi"}}
STOP = {"delta": {}, "finish_reason": "stop"}


@pytest.mark.parametrize(
    "body",
    [
        stream(HI, STOP),
        f": waiting\n\n{stream(HI, STOP)}data: [DONE]\n\n".replace("\n", "\r\n"),
        "\ufeff" + stream(HI, STOP).replace('{"choices":', '{\ndata: "choices":'),
        stream(HI, STOP) + 'data: {"choices": [], "usage": {}, "error": null}\n\n',
    ],
    ids=["no DONE", "comment and CRLF", "data on two lines", "usage last"],
)
def test_a_finished_stream_is_complete(body):
    assert read(body).problem == ""
    assert read(body).text == "Hi"


@pytest.mark.parametrize("reason", ["length", "content_filter", "error", "abort"])
def test_an_answer_that_was_stopped_is_incomplete(reason):
    whole = {"choices": [{"message": {"content": "Hi"}, "finish_reason": reason}]}
    assert reason in read(json.dumps(whole)).problem
    assert reason in read(stream(HI, {"finish_reason": reason}, STOP)).problem


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (stream(HI), "not a finished"),
        (stream(HI) + "data: [DONE]\n\n", "not a finished"),
        (stream(HI, {"index": 1, **STOP}), "not a finished"),
        (stream(HI, STOP) + 'data: {"choi', "not JSON"),
        (stream(HI, STOP) + 'data: {"error": {"message": "overloaded"}}\n\n', "overloaded"),
        (stream(HI, STOP) + 'event: error\ndata: {"message": "overloaded"}\n\n', "overloaded"),
        (stream(HI, STOP) + 'data: {"object": "error", "message": "overloaded"}', "overloaded"),
        (stream(HI, {**STOP, "error": {"message": "overloaded"}}), "overloaded"),
        (stream(HI, {"finish_reason": "tool_calls"}), "has no call"),
        (stream({"delta": {"tool_calls": [piece(0, "a", "read", X[:4])]}}, STOP), "cannot be read"),
        (stream({"delta": {"tool_calls": [piece(0, "a", None, X)]}}, STOP), "cannot be read"),
        ("[" * 100_000, "not JSON"),
    ],
    ids=range(12),
)
def test_a_broken_answer_says_what_is_wrong(body, said):
    assert said in read(body).problem
