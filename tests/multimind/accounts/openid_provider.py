"""A small OpenID Connect provider on loopback, which approves whoever comes."""

import base64
import hashlib
import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt

CLIENT_ID, CLIENT_SECRET = "multimind", "a secret that the provider and the site share"
PERSON = {"sub": "7", "preferred_username": "cy", "email": "cy@example.org", "given_name": "Cyrus"}


class Provider(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.issuer = f"http://127.0.0.1:{self.server_port}"
        self.challenge = None
        self.broken = False


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, issuer = urlsplit(self.path), self.server.issuer
        if self.server.broken:
            self.answer({}, 503)
        elif url.path == "/.well-known/openid-configuration":
            endpoints = {f"{name}_endpoint": f"{issuer}/{name}" for name in ("authorization", "token", "userinfo")}
            self.answer({"issuer": issuer, "jwks_uri": f"{issuer}/keys", **endpoints})
        elif url.path == "/authorization":
            query = dict(parse_qsl(url.query))
            self.server.challenge = query["code_challenge"]
            back = urlencode({"code": "approved", "state": query["state"]})
            self.answer({}, 302, Location=f"{query['redirect_uri']}?{back}")
        else:
            self.answer(PERSON, 200 if self.headers["Authorization"] == "Bearer token" else 401)

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=")
        if (form.get("client_secret"), proof) != (CLIENT_SECRET, self.server.challenge):
            return self.answer({"error": "invalid_client"}, 401)
        claims = {"iss": self.server.issuer, "aud": CLIENT_ID, "exp": int(time.time()) + 60, **PERSON}
        self.answer({"access_token": "token", "token_type": "Bearer", "id_token": jwt.encode(claims, CLIENT_SECRET)})

    def answer(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def running():
    with Provider() as provider:
        threading.Thread(target=provider.serve_forever, args=[0.01], daemon=True).start()
        yield provider
        provider.shutdown()
