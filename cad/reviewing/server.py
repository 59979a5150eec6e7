"""Serving an application on this computer alone, from a thread."""

import errno
import socket
import threading

import uvicorn
from starlette.types import ASGIApp

from cad.errors import SettingsError

HOST = "127.0.0.1"
USUAL_PORT = 8765  # fixed, so that one SSH command serves every day
_LAST_PORT = 65535
_MOST_HEADER_BYTES = 1 << 20  # unsaved answers come back as cookies
_GRACE_S = 3  # for an answer that is being saved


class Server:
    """Listens from the moment that it is made.

    Args:
        app: What to serve.
        port: Where. 0 takes any free port, and None the usual one if it is free.
    """

    def __init__(self, app: ASGIApp, port: int | None) -> None:
        listener = _listen(port)
        self.port: int = listener.getsockname()[1]
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,  # every address holds the token
            lifespan="off",
            ws="none",
            proxy_headers=False,
            h11_max_incomplete_event_size=_MOST_HEADER_BYTES,
            timeout_graceful_shutdown=_GRACE_S,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()

    def wait(self) -> None:
        """Return once the server has been closed."""
        while self._thread.is_alive():
            self._thread.join(0.5)  # on Windows, Ctrl+C cannot end a wait that has no limit

    def close(self) -> None:
        """Finish the requests in hand, and free the port."""
        self._server.should_exit = True
        self._thread.join()


def _listen(port: int | None) -> socket.socket:
    if port is not None and not 0 <= port <= _LAST_PORT:
        raise SettingsError(f"--port is {port}; use 1024 to {_LAST_PORT}, or 0 for any free port.")
    try:
        listener = socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        cause = "is in use" if error.errno == errno.EADDRINUSE else "cannot be opened"
        raise SettingsError(f"Port {port} {cause}. Choose another --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a small reply waits 40 ms
    return listener
