"""Debian's Orthanc, reachable from this machine alone.

It cannot be bound to one address, so it runs in a network namespace that has only a loopback.
This file, run as a program in there, relays to it from sockets that were opened outside.
"""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

PROGRAM = Path("/usr/sbin/Orthanc")
PLUGIN = Path("/usr/share/orthanc/plugins/libOrthancDicomWeb.so")
_ISOLATED = ("unshare", "--map-root-user", "--net")  # which needs no root
_LOOPBACK, _FIRST_PORT = "127.0.0.1", 8042
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 0x1
_START_S, _POLL_S = 120, 0.05
_CHUNK_BYTES = 1 << 20


def what_is_missing() -> str:
    """Say why no Orthanc can be started here, if none can."""
    if not (PROGRAM.exists() and PLUGIN.exists()):
        return "install Debian's orthanc and orthanc-dicomweb"
    is_allowed = subprocess.run([*_ISOLATED, "true"], capture_output=True).returncode == 0
    return "" if is_allowed else "this machine does not let users make a network namespace"


@contextmanager
def orthancs(folder: Path, *settings: Mapping[str, Any]) -> Iterator[list[str]]:
    """Run one for each of the settings, in one namespace, and yield their addresses."""
    with ExitStack() as undo:
        doors = [undo.enter_context(socket.create_server((_LOOPBACK, 0))) for _ in settings]
        for number, own in enumerate(settings):
            usual = {
                "StorageDirectory": str(folder / f"storage-{number}"),
                "HttpPort": _FIRST_PORT + number,
                "RemoteAccessAllowed": False,
                "DicomServerEnabled": False,
                "SyncStorageArea": False,
                "Plugins": [str(PLUGIN)],
            }
            (folder / f"{number}.json").write_text(json.dumps({**usual, **own}))
        handles = [door.fileno() for door in doors]
        command = [*_ISOLATED, sys.executable, __file__, str(folder), *map(str, handles)]
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        inside = undo.enter_context(subprocess.Popen(command, pass_fds=handles, **pipes))
        if not (inside.stdout and inside.stdout.readline()):
            raise RuntimeError(f"Orthanc did not start: see the logs in {folder}")
        yield [f"http://{_LOOPBACK}:{door.getsockname()[1]}" for door in doors]


def _serve(folder: Path, handles: list[int]) -> None:
    """Run until the input is closed, as it is too when whoever started us is killed."""
    with socket.socket() as control:
        fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    unproxied = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    with ExitStack() as undo:
        for number, handle in enumerate(handles):
            command = [str(PROGRAM), f"--logfile={folder}/{number}.log", f"{folder}/{number}.json"]
            orthanc = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=unproxied)
            undo.enter_context(orthanc)
            undo.callback(orthanc.kill)
            _await(orthanc, _FIRST_PORT + number)
            door = socket.socket(fileno=handle)
            threading.Thread(target=_relay, args=(door, _FIRST_PORT + number), daemon=True).start()
        print("ready", flush=True)
        sys.stdin.read()


def _await(orthanc: "subprocess.Popen[bytes]", port: int) -> None:
    deadline = time.monotonic() + _START_S
    while orthanc.poll() is None and time.monotonic() < deadline:
        with suppress(ConnectionRefusedError), socket.create_connection((_LOOPBACK, port)):
            return
        time.sleep(_POLL_S)
    sys.exit(1)


def _relay(door: socket.socket, port: int) -> None:
    while True:
        ends = door.accept()[0], socket.create_connection((_LOOPBACK, port))
        for source, target in (ends, ends[::-1]):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=_copy, args=(source, target), daemon=True).start()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(_CHUNK_BYTES):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    _serve(Path(sys.argv[1]), list(map(int, sys.argv[2:])))
