"""A sign-up form whose addresses must be confirmed by mail."""

import html
import json
import os
import secrets
import urllib.parse
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = int(os.environ["PORT"])
PAGE = """<!doctype html><meta name="viewport" content="width=device-width"><title>Notes</title>
<body style="font: 18px system-ui; margin: 2em"><h1>Notes</h1>"""
FORM = """<form method="post"><label>Your address <input id="email" name="email" type="email" required></label>
<button>Sign up</button></form>"""

address_of_token: dict[str, str] = {}


def send_link(address: str) -> None:
    token = secrets.token_hex(16)
    address_of_token[token] = address
    link = f"http://127.0.0.1:{PORT}/confirm/{token}"
    mail = {"from": "notes@example.test", "to": address, "subject": "Confirm your address", "text": f"Please open {link}"}
    urllib.request.urlopen(os.environ["MAIL_API_URL"] + "/emails", json.dumps(mail).encode()).close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        address = address_of_token.get(self.path.removeprefix("/confirm/"))
        self.show(f"<p>Welcome, {html.escape(address)}.</p>" if address else FORM)

    def do_POST(self) -> None:
        form = urllib.parse.parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        send_link(form["email"][0])
        self.show("<p>Check your mail.</p>")

    def show(self, body: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write((PAGE + body).encode())


ThreadingHTTPServer(("127.0.0.1", PORT), Handler).serve_forever()
