"""Asks a review that a test has started, as its page does."""

import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

NOTHING = {"complete": False, "boxes": {}}
NORMAL = {"complete": True, "boxes": {}}


def boxed(origin, box, label="cluster", complete=False):
    return {"complete": complete, "boxes": {origin: {"label": label, "box": box}}}


class Client:
    def __init__(self, url):
        address = urlsplit(url)
        self.port, self.token = address.port, address.query.removeprefix("token=")

    def send(self, path, body=None, headers=None):
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("POST" if body else "GET", path, body, headers or {})
            reply = connection.getresponse()
            return reply.status, reply.read()

    def ask(self, path, body=None, headers=None):
        return self.send(f"/{self.token}/{path}", body, headers)

    def get(self, path):
        status, body = self.ask(path)
        assert status == 200, body
        return json.loads(body)

    def id_of(self, stem):
        exams = self.get("worklist")["exams"]
        pairs = (pair for e in exams for pair in zip(e["names"], e["images"], strict=True))
        return next(index for name, index in pairs if name.startswith(f"{stem}."))

    def step(self, *changes, **more):
        """Send changes, each an image's id with its answers before and after."""
        changes = [dict(zip(("image", "before", "after"), each, strict=True)) for each in changes]
        return self.ask("answers", json.dumps({"known": 0, "changes": changes, **more}))

    def answer(self, stem, after, before=NOTHING, headers=None):
        change = {"image": self.id_of(stem), "before": before, "after": after}
        return self.ask("answers", json.dumps({"known": 0, "changes": [change]}), headers)
