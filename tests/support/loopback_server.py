"""An HTTP server on loopback that is an RPM repository's host and a container registry."""

import contextlib
import http.server
import json
import re
import threading

from support.image_archives import blob_path


class Handler(http.server.SimpleHTTPRequestHandler):
    def __init__(self, request, address, server):
        super().__init__(request, address, server, directory=server.folder)

    def log_message(self, *_):
        pass

    def answer(self, data, media_type="application/json"):
        self.send_response(200)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        self.server.requests.append(self.path)
        tags, blobs = self.server.tags, self.server.layout.blobs
        wanted = re.fullmatch(r"/v2/ceph/(manifests|blobs)/(.*)", self.path)
        if self.path == "/v2/":
            self.answer(b"{}")
        elif self.path.startswith("/v2/ceph/tags/list"):
            self.answer(json.dumps({"name": "ceph", "tags": list(tags)}).encode())
        elif wanted and (data := blobs.get(blob_path(tags.get(wanted[2], {"digest": wanted[2]})))):
            self.answer(data, json.loads(data)["mediaType"] if wanted[1] == "manifests" else "")
        else:
            super().do_GET()


@contextlib.contextmanager
def serve(folder, layout):
    """Serves FOLDER, and LAYOUT as the image `ceph`. Its `tags` map to descriptors in LAYOUT."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folder, server.layout, server.tags, server.requests = folder, layout, {}, []
        server.address = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield server
        finally:
            server.shutdown()
