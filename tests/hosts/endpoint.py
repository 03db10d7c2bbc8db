"""An operator's model endpoint. It shares no code with the proxy that it is there to test."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "operators-own-4471-value"
MODEL = "house-model"


class Endpoint(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}/gateway/v1"
        self.heard = []
        self.trouble = ""
        self.script = lambda body: None
        """Gives a message to answer with, or None for the usual one."""
        self.go_on = threading.Event()
        """A stream waits for this after its first event."""
        self.go_on.set()

    @property
    def variables(self):
        values = {"BASE_URL": self.url, "MODEL": MODEL, "API_KEY": KEY}
        return {f"SKILLSEARCH_E2E_{name}": value for name, value in values.items()}


def tool_call(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"id": f"call_{name}", "type": "function", "function": function}


def called(body):
    """The tools that the model has called so far."""
    return [c["function"]["name"] for m in body["messages"] for c in m.get("tool_calls") or []]


def _deltas(body):
    results = [m["content"] for m in body["messages"] if m["role"] == "tool"]
    if "skill_search" in called(body) or not any(
        t["function"]["name"] == "skill_search" for t in body.get("tools", [])
    ):
        return [{"content": "I was told: "}, {"content": json.dumps(results)}]
    opening = {"name": "skill_search", "arguments": '{"query": "pdf '}
    return [
        {"tool_calls": [{"index": 0, "id": "call_1", "type": "function", "function": opening}]},
        {"tool_calls": [{"index": 0, "function": {"arguments": 'tables"}'}}]},
    ]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.heard.append((self.path, self.headers["Authorization"], body))
        if self.server.trouble == "refuses":
            return self._whole(401, {"error": f"{KEY} is not known at {self.server.url}"})
        if self.server.trouble == "redirects":
            return self._whole(307, {}, Location="/elsewhere")
        if self.server.trouble == "busy":
            waits = {"Retry-After": 7, "retry-after-ms": 7000, "x-ratelimit-reset-tokens": "7s"}
            return self._whole(429, {}, **waits, **{"Set-Cookie": "a=b", "x-ratelimit-key": KEY})
        if message := self.server.script(body):
            return self._scripted(message, body.get("stream"))
        first, second = _deltas(body)
        ending = "tool_calls" if "tool_calls" in first else "stop"
        if body.get("stream"):
            return self._stream(first, second, ending)
        if "tool_calls" in first:
            rest = second["tool_calls"][0]["function"]["arguments"]
            first["tool_calls"][0]["function"]["arguments"] += rest
        else:
            first["content"] += second["content"]
        message = {"role": "assistant", **first}
        self._whole(200, {"choices": [{"index": 0, "message": message, "finish_reason": ending}]})

    def _scripted(self, message, stream):
        calls = [{"index": n, **call} for n, call in enumerate(message.get("tool_calls", []))]
        ending = message.get("finish_reason") or ("tool_calls" if calls else "stop")
        said = {"role": "assistant", "content": message.get("content")}
        said |= {"tool_calls": calls} if calls else {}
        if stream:
            return self._stream(said, {}, ending)
        self._whole(200, {"choices": [{"index": 0, "message": said, "finish_reason": ending}]})

    def _whole(self, status, document, **headers):
        data = json.dumps(document).encode()
        self._begin(status, "application/json", **{"Content-Length": len(data)}, **headers)
        self.wfile.write(data)

    def _stream(self, first, second, ending):
        self._begin(200, "text/event-stream", **{"Transfer-Encoding": "chunked"})
        self._event({"choices": [{"index": 0, "delta": {"role": "assistant", **first}}]})
        assert self.server.go_on.wait(60)
        if self.server.trouble == "breaks-off":
            return
        self._event({"choices": [{"index": 0, "delta": second, "finish_reason": ending}]})
        self.wfile.write(b"e\r\ndata: [DONE]\n\n\r\n0\r\n\r\n")

    def _event(self, document):
        data = f"data: {json.dumps(document)}\n\n".encode()
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def _begin(self, status, kind, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Connection": "close", **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *arguments):
        pass
