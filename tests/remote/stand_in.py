"""A stand-in for Dataverse and Google Drive on loopback, which misbehaves on request."""

import hashlib
import json
import re
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

LISTING = "listing"  # its name in `faults` and `requests`
LISTING_PATH = "/api/datasets/:persistentId/versions/:latest-published/files"


class Request(NamedTuple):
    name: str
    range: str | None


class StandIn:
    """Serves while it is entered.

    `faults[name]` lists what the next requests for a file meet, one each: a status, a pair of
    status and Retry-After, "cut" (after half of the bytes), "corrupt", "page" (HTML with status
    200) or "disguised page" (the same, labelled as a file).
    """

    def __init__(self):
        self.datasets = {}  # DOI -> the names of its files
        self.files = {}  # name -> bytes
        self.labels = {}  # name -> what the listing calls it instead
        self.checksums = {}  # name -> what the listing claims instead
        self.faults = defaultdict(list)
        self.requests = []
        self.algorithm = "MD5"
        self.page_size = 4  # the most that one page lists; None: an old server without paging
        self.ranges = True
        self.redirects = False  # to storage, by an address that works once
        self.tickets = {}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def asked_for(self, name):
        """The Range header of each request for a file."""
        return [request.range for request in self.requests if request.name == name]

    def file_doi(self, dataset, name):
        return f"{dataset}/{hashlib.sha1(name.encode()).hexdigest()[:6].upper()}"

    def listed(self, dataset, name):
        digest = hashlib.new(self.algorithm.replace("-", ""), self.files[name]).hexdigest()
        digest, label = self.checksums.get(name, digest), self.labels.get(name, name)
        file = {
            "id": list(self.files).index(name),
            "persistentId": self.file_doi(dataset, name),
            "filename": label,
            "filesize": len(self.files[name]),
            "contentType": "application/octet-stream",
            **({"md5": digest} if self.algorithm == "MD5" else {}),
            **({"checksum": {"type": self.algorithm, "value": digest}} if self.page_size else {}),
        }
        return {"label": label, "restricted": False, "dataFile": file}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        self.host = host = self.server.stand_in
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        if url.path == LISTING_PATH and query.get("persistentId") in host.datasets:
            self.answer(LISTING, self.listing(query), "application/json")
        elif match := re.fullmatch(r"/api/access/datafile/(\d+)", url.path):
            name = list(host.files)[int(match[1])]
            if host.redirects:
                ticket = f"/storage/{len(host.requests)}"
                host.tickets[ticket] = name
                self.send(303, b"", {"Location": host.url + ticket})
            else:
                self.answer(name, host.files[name])
        elif url.path in host.tickets:
            name = host.tickets.pop(url.path)
            self.answer(name, host.files[name])
        elif url.path == "/uc" and "confirm" not in query:
            self.page(
                f'<form id="download-form" action="{host.url}/uc" method="get">'
                f'<input type="hidden" name="id" value="{query["id"]}">'
                '<input type="hidden" name="confirm" value="t"></form>'
            )
        elif (name := query.get("id") or url.path.removeprefix("/raw/")) in host.files:
            self.answer(name, host.files[name])
        else:
            self.refuse(404)

    def listing(self, query):
        dataset, size = query["persistentId"], self.host.page_size
        names, total = self.host.datasets[dataset], {}
        if size:
            total = {"totalCount": len(names)}
            names = names[int(query.get("offset", 0)) :][: min(size, int(query.get("limit", size)))]
        data = [self.host.listed(dataset, name) for name in names]
        return json.dumps({"status": "OK", **total, "data": data}).encode()

    def answer(self, name, body, kind="application/octet-stream"):
        host, wanted = self.host, self.headers["Range"]
        host.requests.append(Request(name, wanted))
        match fault := host.faults[name].pop(0) if host.faults[name] else None:
            case int(status):
                return self.refuse(status)
            case (status, pause):
                return self.refuse(status, {"Retry-After": pause})
            case "page":
                return self.page("Quota exceeded")
            case "disguised page":
                return self.page("Quota exceeded", kind)
            case "corrupt":
                middle = len(body) // 2
                body = body[:middle] + bytes([body[middle] ^ 1]) + body[middle + 1 :]
        status, headers = 200, {"Content-Type": kind}
        if wanted and host.ranges:
            start = int(re.fullmatch(r"bytes=(\d+)-", wanted)[1])
            if start >= len(body):
                return self.refuse(416)
            headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
            status, body = 206, body[start:]
        self.send(status, body, headers, len(body) // 2 if fault == "cut" else None)

    def page(self, text, kind="text/html; charset=utf-8"):
        self.send(200, f"<html><body>{text}</body></html>".encode(), {"Content-Type": kind})

    def refuse(self, status, headers=None):
        body = json.dumps({"status": "ERROR", "message": f"Refused with {status}."}).encode()
        self.send(status, body, {"Content-Type": "application/json", **(headers or {})})

    def send(self, status, body, headers, cut=None):
        self.send_response(status)
        for key, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(key, str(value))
        self.end_headers()
        self.wfile.write(body[:cut])
