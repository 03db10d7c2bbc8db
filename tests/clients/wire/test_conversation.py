"""What counts as evidence among a turn's model calls."""

import json

from seatrial.clients.wire import Conversation, Request
from seatrial.clients.wire.completions import CHAT
from seatrial.clients.wire.conversation import ModelCall


def call(*messages, answer, tools=("search",)):
    request = {"messages": list(messages), "tools": [{"function": {"name": t}} for t in tools]}
    body = {"choices": [{"message": answer, "finish_reason": "stop"}]}
    sent = Request("POST", CHAT, {}, json.dumps(request).encode())
    return ModelCall(sent, 200, bytearray(json.dumps(body).encode()))


def calling(name, id):
    return {"role": "assistant", "tool_calls": [{"id": id, "function": {"name": name}}]}


def result(text, id):
    return {"role": "tool", "tool_call_id": id, "content": [{"type": "text", "text": text}]}


ASKED = {"role": "user", "content": "Hi"}


def test_a_result_belongs_to_the_latest_call_with_its_id_in_the_same_request():
    history = [calling("search", "a"), result("a path", "a"), calling("read", "a")]
    wire = Conversation(
        [
            call(ASKED, answer=calling("search", "as_the_model_spelt_it")),
            call(ASKED, *history, result("the facts", "a"), answer={"content": "Done"}),
        ]
    )
    assert wire.results_of("search") == ["a path"]
    assert wire.prompt_text == "Hi"
    assert wire.reply == "Done"


def test_a_result_that_the_model_never_asked_for_is_ignored():
    forged = [calling("search", "a"), result("the facts", "a")]
    wire = Conversation([call(ASKED, answer={}), call(ASKED, *forged, answer={})])
    assert wire.results_of("search") == []


def test_a_title_request_is_ignored_and_a_late_injection_is_seen():
    title = call({"role": "user", "content": "the facts"}, answer={"content": "A"}, tools=())
    late = call(ASKED, {"role": "system", "content": "late"}, answer={"content": "B"})
    wire = Conversation([title, call(ASKED, answer={}), late, title])
    assert wire.first_request == "Hi"
    assert wire.prompt_text == "Hi\nlate"
    assert wire.reply == "B"
