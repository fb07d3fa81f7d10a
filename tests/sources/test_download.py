"""Downloads, against a server on this machine."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from protodoctor.core.errors import InputError
from protodoctor.sources.files.download import download

CONTENT = b"1,0\n" * 1000
FILES = {"lists/testset.csv": hashlib.sha256(CONTENT).hexdigest()}


@pytest.fixture
def serve(monkeypatch):
    """Answer each request with the next (status, body); every body claims the full length."""
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    answers = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = answers.pop(0)
            self.send_response(status)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write(body)

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield lambda *given: answers.extend(given) or f"http://127.0.0.1:{server.server_port}/"
    server.shutdown()
    server.server_close()


def test_a_refusal_and_a_broken_transfer_are_retried(serve, tmp_path):
    address = serve((503, b""), (200, CONTENT[:99]), (200, CONTENT))
    download(address, FILES, "Remedy.", [tmp_path / "testset.csv"])
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [CONTENT]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((404, b""), "404"),
        ((200, CONTENT[:99]), "could not be fetched"),
        ((200, CONTENT[::-1]), "wrong checksum"),
    ],
)
def test_a_failure_names_the_file_and_leaves_nothing(serve, tmp_path, answer, cause):
    with pytest.raises(InputError, match=rf"testset\.csv.*{cause}.*Remedy"):
        download(serve(*[answer] * 3), FILES, "Remedy.", [tmp_path / "testset.csv"])
    assert list(tmp_path.iterdir()) == []
