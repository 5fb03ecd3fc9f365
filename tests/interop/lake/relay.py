"""Stands between our `hive` and the S3 server, to count its requests and to spoil some."""

import http.client
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Literal
from urllib.parse import unquote

from stores import S3

Fault = Literal["busy", "hang up", "lose the answer", "cut the answer"] | None


@dataclass
class Relay:
    s3: S3
    requests: list[str] = field(default_factory=list)
    fault: Callable[[str], Fault] = lambda request: None


class Server(ThreadingHTTPServer):
    request_queue_size = 256


@contextmanager
def relay_to(s3: S3) -> Iterator[Relay]:
    class Handler(BaseHTTPRequestHandler):
        def forward(self) -> None:
            request, body = (
                f"{self.command} {unquote(self.path)}",
                self.rfile.read(int(self.headers["Content-Length"] or 0)),
            )
            relay.requests.append(request)
            fault = relay.fault(request)
            if fault == "busy":
                self.send_error(503)
            if fault in ("busy", "hang up"):
                return
            with closing(http.client.HTTPConnection("127.0.0.1", s3.port)) as connection:
                connection.request(self.command, self.path, body, dict(self.headers))
                answer = connection.getresponse()
                content = answer.read()
            if fault == "lose the answer":
                return
            self.send_response_only(answer.status)
            for name, value in answer.getheaders():
                if name.lower() != "transfer-encoding":
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content[: len(content) // 2] if fault == "cut the answer" else content)

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward

        def log_message(self, format: str, *arguments: object) -> None:
            pass

    with Server(("127.0.0.1", 0), Handler) as server:
        relay = Relay(S3(server.server_address[1]))
        threading.Thread(target=server.serve_forever).start()
        try:
            yield relay
        finally:
            server.shutdown()
