"""An OpenAI-compatible server on loopback, so that tests go through the real litellm."""

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    number: int  # in order of arrival, from 0
    body: dict
    key: str

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.messages)


@dataclass
class Completion:
    content: str | None
    finish_reason: str = "stop"
    reasoning: str | None = None
    cached_tokens: int = 0
    has_choices: bool = True
    has_usage: bool = True
    model: str | None = None  # by default, the one that was asked for
    read: int | None = None  # the tokens of the prompt, if not the usual count


@dataclass
class Refusal:
    status: int
    message: str = "the test server refuses"
    headers: dict = field(default_factory=dict)
    more: dict = field(default_factory=dict)  # other fields of the error object


@dataclass
class Raw:
    """A successful status with any body."""

    body: bytes


class Hang:
    """Never answer."""


class Drop:
    """Close the connection without a word."""


class ModelServer:
    """Answers each call with `answer(request)`: a string or one of the classes above.

    with ModelServer(lambda request: "<action>north</action>") as server:
        craftworld.evaluate(server.team, ...)

    It counts four characters as a token. `answer` runs on the request's own thread.
    """

    def __init__(self, answer: Callable, port=0):
        self.answer = answer
        self.requests: list[Request] = []
        self.closing = threading.Event()
        self._lock = threading.Lock()
        self._http = _Server(("127.0.0.1", port), _Handler)
        self._http.owner = self
        self.port = self._http.server_port
        self.url = f"http://127.0.0.1:{self.port}/v1"
        self.team = f"llm:openai/test@{self.url}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    def receive(self, body, key):
        with self._lock:
            self.requests.append(Request(len(self.requests), body, key))
            return self.requests[-1]


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server.owner
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = server.receive(
            body, self.headers.get("Authorization", "").removeprefix("Bearer ")
        )
        match server.answer(request):
            case Hang():
                server.closing.wait(60)
            case Drop():
                pass
            case Raw(raw):
                self._send(200, raw)
            case Refusal(status, message, headers, more):
                error = {"error": {"message": message, **more}}
                self._send(status, json.dumps(error).encode(), headers)
            case Completion() as completion:
                self._send(200, _encoded(completion, request))
            case str() as text:
                self._send(200, _encoded(Completion(text), request))
            case other:
                raise TypeError(f"{other!r} is not an answer")

    def _send(self, status, body, headers=None):
        try:
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **(headers or {})}.items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:
            pass  # the test killed the caller

    def log_message(self, *_):
        pass


def _encoded(completion, request):
    message = {"role": "assistant", "content": completion.content}
    if completion.reasoning:
        message["reasoning_content"] = completion.reasoning
    choice = {"index": 0, "message": message, "finish_reason": completion.finish_reason}
    body = {
        "id": f"call-{request.number}",
        "object": "chat.completion",
        "created": 0,
        "model": completion.model or request.body["model"],
        "choices": [choice] if completion.has_choices else [],
    }
    if completion.has_usage:
        read, written = len(request.prompt) // 4, len(completion.content or "") // 4
        read = completion.read or read
        body["usage"] = {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
            "prompt_tokens_details": {"cached_tokens": completion.cached_tokens},
        }
    return json.dumps(body).encode()
