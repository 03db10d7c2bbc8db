"""Each protocol against its maker's SDK: scripted, forwarded, filtered and translated."""

import json
from contextlib import ExitStack, closing
from functools import cache

import pytest

from seatrial.clients.targets import LocalTarget
from seatrial.clients.wire import Answer, Conversation, Forwarder, ModelProxy, QuotingModel, Request
from seatrial.clients.wire.deferred_tools import ToolFinder, call_to, inner_call, reachable_tools
from seatrial.clients.wire.protocols import PROTOCOLS, protocol_of

SCHEMA = {"type": "object", "properties": {"topic": {"type": "string"}}, "required": ["topic"]}
NAMES, ASKED, RESULT = ("lookup", "shell"), "Where is it?", "On shelf 7."
KEY = "users-own-4471-value"


@cache
def http():
    import httpx2

    return httpx2.Client(trust_env=False, verify=False)


def chat(url, streamed):
    import openai

    api = openai.OpenAI(base_url=url, api_key="EMPTY", http_client=http()).chat.completions
    tools = [{"type": "function", "function": {"name": n, "parameters": SCHEMA}} for n in NAMES]
    messages = [{"role": "user", "content": ASKED}]

    def ask():
        if not streamed:
            return api.create(model="m", messages=messages, tools=tools).choices[0].message
        with api.stream(model="m", messages=messages, tools=tools) as stream:
            return stream.get_final_completion().choices[0].message

    [call] = (said := ask()).tool_calls
    messages += [said, {"role": "tool", "tool_call_id": call.id, "content": RESULT}]
    return call.function.name, json.loads(call.function.arguments), ask().content


def responses(url, streamed):
    import openai

    api = openai.OpenAI(base_url=url, api_key="EMPTY", http_client=http()).responses
    tools = [{"type": "function", "name": name, "parameters": SCHEMA} for name in NAMES]
    items = [{"role": "user", "content": ASKED}]

    def ask():
        if not streamed:
            return api.create(model="m", input=items, tools=tools)
        with api.stream(model="m", input=items, tools=tools) as stream:
            return stream.get_final_response()

    [call] = ask().output
    items += [call, {"type": "function_call_output", "call_id": call.call_id, "output": RESULT}]
    openai.types.responses.Response.model_validate((last := ask()).model_dump(warnings=False))
    return call.name, json.loads(call.arguments), last.output_text


def messages(url, streamed):
    import anthropic

    root = url.removesuffix("/v1")
    api = anthropic.Anthropic(base_url=root, api_key="EMPTY", http_client=http()).messages
    history = [{"role": "user", "content": ASKED}]
    tools = [{"name": name, "input_schema": SCHEMA} for name in NAMES]
    given = {"model": "m", "max_tokens": 99, "messages": history, "tools": tools}

    def ask():
        if not streamed:
            return api.create(**given)
        with api.stream(**given) as stream:
            return stream.get_final_message()

    [call] = (said := ask()).content
    assert said.stop_reason == "tool_use"
    result = {"type": "tool_result", "tool_use_id": call.id, "content": RESULT}
    history += [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]
    return call.name, call.input, ask().content[0].text


def gemini(url, streamed):
    from google import genai

    options = {"base_url": url.removesuffix("/v1"), "client_args": {"trust_env": False}}
    client = genai.Client(api_key="EMPTY", http_options=options)
    declared = [{"name": name, "parameters_json_schema": SCHEMA} for name in NAMES]
    contents = [{"role": "user", "parts": [{"text": ASKED}]}]

    def ask():
        given = {"contents": contents, "config": {"tools": [{"function_declarations": declared}]}}
        if streamed:
            return list(client.models.generate_content_stream(model="m", **given))[-1]
        return client.models.generate_content(model="m", **given)

    [call] = (said := ask()).function_calls
    result = {"id": call.id, "name": call.name, "response": {"output": RESULT}}
    contents += [
        said.candidates[0].content,
        {"role": "user", "parts": [{"function_response": result}]},
    ]
    return call.name, call.args, ask().text


def tries_the_shell_first(prompt):
    left = [name for name in reversed(NAMES) if name not in [call.name for call in prompt.calls]]
    return [prompt.tool(name).call({"topic": "pdf"}) for name in left[:1]]


@pytest.mark.slow  # the three SDKs take several seconds to load
@pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("route", ["scripted", "forwarded", "filtered", "translated"])
@pytest.mark.parametrize("client", [chat, responses, messages, gemini])
def test_the_maker_s_sdk_completes_a_tool_call(client, route, streamed):
    model, seen = QuotingModel(["shelf"]), []
    model.script = lambda p: [] if p.calls else [p.tool("lookup").call({"topic": "pdf"})]
    if route == "filtered":
        model.script = tries_the_shell_first

    def endpoint(request):
        seen.append(request)
        if route == "translated" and "chat" not in request.path:
            return protocol_of(request).error(404, "Not here.")
        return model(request)

    with ExitStack() as held:

        def serve(proxy):
            listener = LocalTarget().listen("127.0.0.1", proxy.recorder.serve)
            return proxy.base_url(held.enter_context(closing(listener)).port)

        url = serve(proxy := ModelProxy(endpoint))
        if route != "scripted":
            allowance = (lambda _, call: call.name == "lookup") if route == "filtered" else None
            url = serve(proxy := ModelProxy(Forwarder(url, KEY, {"model": "own"}, 60), allowance))
        assert client(url, streamed) == ("lookup", {"topic": "pdf"}, RESULT)

    wire = Conversation(proxy.calls)
    assert wire.first_request == ASKED
    assert wire.prompts[0].tool("lookup").parameters == SCHEMA
    assert wire.results_of("lookup") == [RESULT]
    assert wire.reply == RESULT
    assert [call.name for call in wire.withheld] == ["shell"] * (route == "filtered")
    if route != "scripted":
        assert KEY in str(seen[-1].headers)
        assert seen[-1].json.get("model") == "own" or "/own:" in seen[-1].path


def events(*documents):
    return "".join(f"data: {json.dumps(each)}\n\n" for each in documents).encode()


BLOCK = {"type": "tool_use", "id": "t", "name": "lookup", "input": {}}
PIECES = [
    {"type": "content_block_delta", "index": 0, "delta": {"partial_json": piece}}
    for piece in ('{"topic":', ' "pdf"}')
]
STARTED = {"type": "content_block_start", "index": 0, "content_block": BLOCK}
CUT = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}


def stopped(reason):
    return {"type": "message_delta", "delta": {"stop_reason": reason}}


@pytest.mark.parametrize(
    ("protocol", "body", "problem"),
    [
        (1, events({"type": "response.output_text.delta", "delta": "Hi"}), "not a finished"),
        (1, events({"type": "response.incomplete", "response": CUT}), "token limit"),
        (1, events({"type": "response.failed", "response": {"error": {"code": "busy"}}}), "busy"),
        (2, events(STARTED, *PIECES, stopped("tool_use")), ""),
        (2, events(STARTED, PIECES[0], stopped("tool_use")), "cannot be read"),
        (2, events(STARTED, *PIECES), "not a finished"),
        (2, events(STARTED, stopped("max_tokens")), "token limit"),
        (3, events({"candidates": [{"content": {"parts": [{"text": "Hi"}]}}]}), "not a finished"),
        (3, events({"candidates": [{"finishReason": "MAX_TOKENS"}]}), "token limit"),
        (3, b'[{"promptFeedback": {"blockReason": "SAFETY"}}]', "SAFETY"),
    ],
)
def test_an_incomplete_answer_says_why(protocol, body, problem):
    answer = PROTOCOLS[protocol].read_answer(200, body)
    assert problem in answer.problem
    assert bool(problem) == bool(answer.problem)


def short_names(tools):
    return [tool.name.removeprefix("mcp__s__").replace("_", "-") for tool in tools]


def prompt_of(path, **body):
    request = Request("POST", f"/v1/{path}", {}, json.dumps(body).encode())
    return protocol_of(request).read_request(request)


def test_a_namespaced_tool_that_a_search_loaded_is_called_in_its_namespace():
    search = {"type": "tool_search", "execution": "client"}
    finder = ToolFinder(["look-up"], short_names)
    [call] = finder.next_calls(prompt_of("responses", input="Hi", tools=[search]))
    assert (call.kind, call.values["query"]) == ("search", "look up")
    tool = {"type": "function", "name": "look_up", "defer_loading": True, "parameters": SCHEMA}
    found = {
        "type": "tool_search_output",
        "tools": [{"type": "namespace", "name": "mcp__s", "tools": [tool]}],
    }
    prompt = prompt_of("responses", input=[found], tools=[search])
    assert finder.next_calls(prompt) == []
    answer = Answer.of(calls=[call_to(prompt, "mcp__s__look_up", {})])
    item = PROTOCOLS[1].write_exchange(answer, "")[0]
    assert (item["namespace"], item["name"]) == ("mcp__s", "look_up")


def test_a_deferred_tool_is_seen_as_such_until_it_is_referred_to():
    tools = [{"name": name, "defer_loading": True} for name in NAMES]
    loaded = {"type": "tool_result", "content": [{"type": "tool_reference", "tool_name": "lookup"}]}
    prompt = prompt_of("messages", messages=[{"role": "user", "content": [loaded]}], tools=tools)
    assert [tool.is_deferred for tool in prompt.tools] == [False, True]


def test_tools_behind_stand_in_tools_are_found_though_the_host_forgets_its_history():
    tools = [{"function": {"name": f"tool_{n}"}} for n in ("search", "describe", "call")]
    names = ["lookup", *(f"shelf-{n}" for n in range(30))]
    finder, prompts = ToolFinder(names, short_names), [prompt_of("chat/completions", tools=tools)]
    while calls := finder.next_calls(prompt := prompts[-1]):
        history = []
        for call in calls:
            result = {"matches": [{"name": "mcp__s__lookup"}], **call.values, "parameters": SCHEMA}
            history += PROTOCOLS[0].write_exchange(Answer.of(calls=[call]), json.dumps(result))
        prompts.append(prompt_of("chat/completions", messages=history, tools=tools))
    assert [tool.parameters for tool in reachable_tools(*prompts)[3:]] == [SCHEMA] * len(names)
    assert len(prompts) == 4
    call = call_to(prompt, "mcp__s__lookup", {"topic": "pdf"})
    assert (call.name, inner_call(call).name) == ("tool_call", "mcp__s__lookup")
