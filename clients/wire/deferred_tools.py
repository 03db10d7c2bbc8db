"""Reaches the tools that a host keeps out of the request until the model looks for them.

There are three ways. A `search` tool adds what it finds to the tools on offer. The tools
`tool_search`, `tool_describe` and `tool_call` stand in for all others. Or the model writes a
script for the tool `exec`, in which the others are functions.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from .messages import Prompt, Tool, ToolCall, as_object, as_text, objects_in
from .recorder import Json, parse_object

MOST_SOUGHT = 200

_SEARCH, _DESCRIBE, _CALL, _SCRIPT = "tool_search", "tool_describe", "tool_call", "exec"
_CALLS_AT_ONCE = 20
_LIST_TOOLS = """// @exec: {"max_output_tokens": 1000000}
for (const tool of ALL_TOOLS) if (tool.name.startsWith("mcp")) text(JSON.stringify(tool));"""
_SCRIPTED_CALL = re.compile(r"text\(await tools\.(\w+)\((\{.*\})\)\)", re.DOTALL)


def _script_tool(prompt: Prompt) -> Tool | None:
    return tool if (tool := prompt.tool(_SCRIPT)) and tool.kind == "text" else None


class ToolFinder:
    """Looks for tools of about these names, as a model would. Its calls only read.

    It remembers what it has asked and learnt, since a host may shorten a long history.
    `recognise` tells which of the names are among some tools, which a host may have renamed.
    """

    def __init__(
        self, names: Sequence[str], recognise: Callable[[list[Tool]], Iterable[str]]
    ) -> None:
        self.unsought = names[MOST_SOUGHT:]
        """The names past the limit. A host may take a second over each call."""
        self._names = names[:MOST_SOUGHT]
        self._recognise = recognise
        self._asked: set[ToolCall] = set()
        self._matches: dict[str, None] = {}
        self._learnt: set[str] = set()

    def next_calls(self, prompt: Prompt) -> list[ToolCall]:
        """List the calls that come next, or none once there is nothing left to try."""
        self._matches |= dict.fromkeys(_matches(prompt))
        self._learnt.update(self._recognise(reachable_tools(prompt)))
        for calls in self._attempts(prompt):
            if fresh := [call for call in calls if call not in self._asked][:_CALLS_AT_ONCE]:
                self._asked.update(fresh)
                return fresh
        return []

    def _attempts(self, prompt: Prompt) -> Iterator[list[ToolCall]]:
        if script := _script_tool(prompt):
            yield [script.call({"input": _LIST_TOOLS})]
        elif search := prompt.tool(_SEARCH):
            missing = [name for name in self._names if name not in self._learnt]
            searches = [search.call({"query": _words(name), "limit": 3}) for name in missing]
            if describe := prompt.tool(_DESCRIBE):
                yield [describe.call({"name": name}) for name in self._likely_names(missing)]
            yield searches if self._asked else searches[:1]  # the first shows the host's prefix
            yield [search.call({"query": name, "limit": 20}) for name in missing]

    def _likely_names(self, missing: Sequence[str]) -> list[str]:
        """The matches, and the names that a match's prefix suggests, which saves searches."""
        spelt = {name: re.sub(r"\W", "_", name) for name in self._names}
        prefixes = (
            m.removesuffix(s) for m in self._matches for s in spelt.values() if m.endswith(s)
        )
        guesses = [p + spelt[name] for p in sorted(prefixes, key=len)[:1] for name in missing]
        found = [m for m in self._matches if any(_words(n)[:24] in _words(m) for n in missing)]
        return list(dict.fromkeys([*guesses, *found]))


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name)).casefold()


def _results(prompt: Prompt, tool: str) -> Iterator[Json]:
    texts = (message.text for call, message in prompt.results if call.name == tool)
    return filter(None, (parse_object(line) for text in texts for line in text.split("\n")))


def _matches(prompt: Prompt) -> list[str]:
    found = (
        each for result in _results(prompt, _SEARCH) for each in objects_in(result.get("matches"))
    )
    return list(dict.fromkeys(as_text(each.get("name")) for each in found))


def reachable_tools(*prompts: Prompt) -> list[Tool]:
    """List the last request's tools, and those that a search showed the model in any request."""
    learnt: dict[str, Tool] = {}
    for prompt in prompts:
        learnt |= {tool.name: tool for tool in prompt.tools}
        for each in _results(prompt, _SCRIPT if _script_tool(prompt) else _DESCRIBE):
            name, about = as_text(each.get("name")), as_text(each.get("description"))
            learnt.setdefault(name, Tool(name, about, as_object(each.get("parameters"))))
    last = prompts[-1].tools if prompts else ()
    shown = {"", *(tool.name for tool in last)}
    return [*last, *(tool for name, tool in learnt.items() if name not in shown)]


def call_to(prompt: Prompt, name: str, arguments: Json) -> ToolCall | None:
    """Make a call to a tool, by whichever way there is. None means that there is none."""
    if tool := prompt.tool(name):
        return tool.call(arguments)
    if script := _script_tool(prompt):
        return script.call({"input": f"text(await tools.{name}({json.dumps(arguments)}))"})
    if bridge := prompt.tool(_CALL):
        return bridge.call({"name": name, "arguments": arguments})
    return None


def inner_call(call: ToolCall) -> ToolCall:
    """Return the call that this one carries, or else this one."""
    values = call.values
    if call.name == _CALL and values.keys() <= {"name", "arguments"}:
        arguments = as_text(values.get("arguments"))
        return replace(call, name=as_text(values.get("name")), arguments=arguments)
    found = call.name == _SCRIPT and _SCRIPTED_CALL.fullmatch(as_text(values.get("input")))
    if found and parse_object(found[2]) is not None:
        return replace(call, name=found[1], arguments=found[2])
    return call


def is_search(call: ToolCall) -> bool:
    """Tell whether a call only looks for tools."""
    return call.name in (_SEARCH, _DESCRIBE)
