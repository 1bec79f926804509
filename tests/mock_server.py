"""An OpenAI-compatible server on the loopback address, whose replies a test decides."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace


def refusal(status, message="no", code=None):
    return status, {"error": {"message": message, "code": code}}


@contextmanager
def mock_server():
    """`reply` gets a question, and returns an answer or a `refusal`. `requests` has each one's key and body."""
    mock = SimpleNamespace(requests=[], reply=lambda question: "Support.")

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            question = body["messages"][0]["content"]
            mock.requests.append(SimpleNamespace(key=self.headers["Authorization"], body=body, question=question))
            reply = mock.reply(question)
            if isinstance(reply, str):
                reply = 200, {"choices": [{"message": {"role": "assistant", "content": reply}}]}
            self.send_response(reply[0])
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(json.dumps(reply[1]).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        mock.address = f"http://127.0.0.1:{server.server_port}/v1"
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield mock
        server.shutdown()
