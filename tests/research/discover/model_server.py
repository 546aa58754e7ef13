"""A loopback server that plays a script of replies, in OpenAI's and Anthropic's formats."""

import itertools
import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ENDINGS = {
    "whole": ("stop", "end_turn"),
    "cut": ("length", "max_tokens"),
    "refused": ("content_filter", "refusal"),
}


@dataclass
class Says:
    text: str | None
    ending: str = "whole"
    breaks: str | None = None
    """How its stream goes wrong: it `stops`, is `dropped`, `trickles` for ever, or has this type of error."""

    def answer(self, is_openai):
        if is_openai:
            message = {"role": "assistant", "content": self.text}
            return {
                "object": "chat.completion",
                "choices": [{"index": 0, "message": message, "finish_reason": ENDINGS[self.ending][0]}],
                "usage": {"prompt_tokens": 900, "completion_tokens": 100, "total_tokens": 1000},
            }
        thinking = {"type": "thinking", "thinking": "```python\ndef score(): draft\n```", "signature": ""}
        return {
            "type": "message",
            "role": "assistant",
            "content": [thinking, {"type": "text", "text": self.text}] if self.text else [],
            "stop_reason": ENDINGS[self.ending][1],
            "usage": {"input_tokens": 600, "cache_read_input_tokens": 300, "output_tokens": 100},
        }

    def events(self):
        """Anthropic's stream, with the text in two pieces."""
        whole = self.answer(False)
        usage = whole["usage"] | {"output_tokens": 1}
        yield {
            "type": "message_start",
            "message": whole | {"content": [], "stop_reason": None, "usage": usage},
        }
        for index, block in enumerate(whole["content"]):
            kind = block["type"]
            yield {"type": "content_block_start", "index": index, "content_block": block | {kind: ""}}
            for piece in block[kind][:9], block[kind][9:]:
                delta = {"type": f"{kind}_delta", kind: piece}
                yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        ending = {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}}
        ending["usage"] = {"output_tokens": 100}
        if self.breaks is None:
            yield from (ending, {"type": "message_stop"})
        elif self.breaks == "trickles":
            yield from itertools.repeat(ending)
        elif self.breaks.endswith("_error"):
            yield {"type": "error", "error": {"type": self.breaks, "message": "No."}}


@dataclass
class Sends:
    """This body, with status 200 and never streamed."""

    body: object

    def answer(self, is_openai):
        return self.body


@dataclass
class Fails:
    status: int
    message: str = "No."
    headers: dict = field(default_factory=lambda: {"retry-after": "0"})

    def answer(self, is_openai):
        return {"error": {"type": "some_error", "message": self.message}} | (
            {} if is_openai else {"type": "error"}
        )


HANG, HANG_UP = "hang", "hang up"


def code(program):
    return Says(f"An idea.\n```python\n{program}\n```\nThat is all.")


@contextmanager
def serving(*script):
    """Gives the server, with `url`, `requests` (their bodies) and `hung`, which is set once it hangs."""
    steps, closing = iter(script), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            server.keys.add(
                self.headers["x-api-key"] or self.headers["authorization"].removeprefix("Bearer ")
            )
            step = next(steps, Fails(400, "The script is over."))
            if step == HANG:
                server.hung.set()
                closing.wait()
            if step in (HANG, HANG_UP):
                return
            if server.requests[-1].get("stream") and isinstance(step, Says):
                self.stream(step)
                return
            body = json.dumps(step.answer(self.path.endswith("/chat/completions"))).encode()
            with suppress(ConnectionError):
                self.send_response(getattr(step, "status", 200))
                headers = {"content-type": "application/json", "content-length": len(body)}
                for name, value in (headers | getattr(step, "headers", {})).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

        def stream(self, step):
            with suppress(ConnectionError):
                self.send_response(200)
                self.send_header("content-type", "text/event-stream")
                if step.breaks == "dropped":
                    self.send_header("content-length", 10**6)
                self.end_headers()
                for event in step.events():
                    self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.hung = f"http://127.0.0.1:{server.server_port}", threading.Event()
        server.requests, server.keys = [], set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            closing.set()
            server.shutdown()
