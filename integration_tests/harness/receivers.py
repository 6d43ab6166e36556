"""Servers on loopback that keep the alerts they are sent."""

import email
import email.policy
import json
import socketserver
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        document = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.on_request()
        status = self.server.status_of(document) or self.server.status
        if status == 200:
            self.server.received.append(document)
            self.server.paths.append(self.path)
        self.send_response(status)
        for name, value in {"Location": self.path, **self.server.headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass


class _Api(_Webhook):
    def do_GET(self):
        document = self.server.documents.get(self.path)
        is_known = self.headers["Authorization"] == self.server.authorization
        self.send_response(401 if not is_known else 200 if document else 404)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())


class _Drip(socketserver.StreamRequestHandler):
    def handle(self):
        self.server.received.append(self.request)
        with suppress(OSError):
            while not self.server.is_closed.wait(0.05):
                self.wfile.write(b"2")


class _Mailbox(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for command in self.rfile:
            if any(address.encode() in command for address in self.server.unknown):
                self.wfile.write(b"550 no such user\r\n")
                continue
            if command.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                content = b"".join(iter(self.rfile.readline, b".\r\n"))
                mail = email.message_from_bytes(content, policy=email.policy.default)
                self.server.received.append(mail)
            self.wfile.write(
                b"221 bye\r\n" if command.upper().startswith(b"QUIT") else b"250 ok\r\n"
            )


@contextmanager
def _serving(server):
    server.received = []
    server.address = f"127.0.0.1:{server.server_address[1]}"
    thread = threading.Thread(target=server.serve_forever, args=(0.01,))
    thread.start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
        thread.join()


def webhook():
    """Set `status` or `status_of` to make it refuse, and `on_request` to act while one waits."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Webhook)
    server.status = 200
    server.status_of = lambda document: None
    server.headers = {}
    server.paths = []
    server.on_request = lambda: None
    return _serving(server)


def api(documents, authorization):
    """Serves each document as JSON, under its path and query."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Api)
    server.documents, server.authorization = documents, authorization
    return _serving(server)


def mailbox():
    """It refuses the addresses in `unknown`."""
    server = socketserver.TCPServer(("127.0.0.1", 0), _Mailbox)
    server.unknown = []
    return _serving(server)


@contextmanager
def drip():
    """Answers a byte at a time, and never finishes a line."""
    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Drip)
    server.is_closed = threading.Event()
    with _serving(server):
        try:
            yield server
        finally:
            server.is_closed.set()
