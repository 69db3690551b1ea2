"""A package index on loopback, with dated releases."""

import contextlib
import http.server
import json
import threading

from packaging.utils import canonicalize_name

from tests.lab.environment import wheel


class Index:
    def __init__(self, folder):
        self.folder, self.dates = folder, {}

    def add(self, name, version, day, source, requires=()):
        module = name.replace("-", "_")
        wheel(self.folder, name, version, requires, {f"{module}/__init__.py": source})
        self.dates[f"{module}-{version}-py3-none-any.whl"] = day
        return self

    def page(self, name):
        files = [
            {"filename": file, "url": f"/files/{file}", "hashes": {}, "upload-time": f"{day}T12:00:00Z", "size": 1}
            for file, day in self.dates.items()
            if canonicalize_name(file.partition("-")[0]) == name
        ]
        for file in files:
            file["size"] = (self.folder / file["filename"]).stat().st_size
        return json.dumps({"meta": {"api-version": "1.1"}, "name": name, "files": files, "versions": []}).encode()

    @contextlib.contextmanager
    def served(self):
        index = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                kind, name = self.path.strip("/").split("/")
                body = index.page(name) if kind == "simple" else (index.folder / name).read_bytes()
                self.send_response(200)
                self.send_header("Content-Type", "application/vnd.pypi.simple.v1+json")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                if self.command == "GET":
                    self.wfile.write(body)

            do_HEAD = do_GET

            def log_message(self, *arguments):
                pass

        with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            yield f"http://127.0.0.1:{server.server_port}/simple"
            server.shutdown()
