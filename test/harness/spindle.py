# SPDX-License-Identifier: LGPL-2.1-or-later
"""A modelled rotating disk: an NBD server that answers each request when a real one would.

It turns at 7,200 rpm, has 1.5 MiB on a track and no write cache. Of the queued requests it takes
the one that it can reach soonest, unless one has waited half a second.
"""

import contextlib
import math
import os
import select
import socket
import struct
import threading
import time
from dataclasses import dataclass
from pathlib import Path

TURN = 60 / 7200
TRACK_BYTES = 3 << 19
SHORTEST_SEEK = 0.0008
FULL_STROKE = 0.015
LONGEST_WAIT = 0.5

OPTION = struct.Struct(">8sII")
OPTION_REPLY = struct.Struct(">QIII")
OPTION_REPLY_MAGIC = 0x3E889045565A9
OPTION_GO, REPLY_ACK, REPLY_INFO, REPLY_UNSUPPORTED = 7, 1, 3, 1 << 31 | 1
REQUEST = struct.Struct(">IHHQQI")
REPLY = struct.Struct(">IIQ")
REPLY_MAGIC = 0x67446698
READ, WRITE = 0, 1


@dataclass
class Request:
    offset: int
    length: int
    arrived: float
    handle: int = 0
    data: bytes | None = None
    """None for a read."""


class Mechanics:
    """Where the head is, and when it is free."""

    def __init__(self, size: int) -> None:
        self._tracks = max(size // TRACK_BYTES, 1)
        self._track = 0
        self._free_at = 0.0

    def _reached(self, request: Request, start: float) -> float:
        distance = abs(request.offset // TRACK_BYTES - self._track) / self._tracks
        on_track = start + (SHORTEST_SEEK + FULL_STROKE * math.sqrt(distance) if distance else 0)
        turns = (request.offset / TRACK_BYTES - on_track / TURN) % 1
        # Rounding must not cost a whole turn where one request follows another directly.
        return on_track + (turns * TURN if turns < 0.9999 else 0)

    def take(self, queue: list[Request]) -> tuple[Request, float]:
        """Removes the next request from a queue that is in order of arrival, and gives its end."""
        start = max(self._free_at, queue[0].arrived)
        overdue = start - queue[0].arrived > LONGEST_WAIT
        waiting = queue[:1] if overdue else [each for each in queue if each.arrived <= start]
        chosen = min(waiting, key=lambda each: self._reached(each, start))
        queue.remove(chosen)
        self._free_at = self._reached(chosen, start) + chosen.length / TRACK_BYTES * TURN
        self._track = (chosen.offset + chosen.length) // TRACK_BYTES
        return chosen, self._free_at


class Spindle:
    """Serves a file on `client_end` from a thread, until the client closes that."""

    def __init__(self, file: Path, slowdown: int = 1) -> None:
        self.instant = False
        """Lifts the model, for work that is not measured."""
        self._file, self._slowdown = file, slowdown
        self._socket, self.client_end = socket.socketpair()
        threading.Thread(target=self._run, daemon=True).start()

    def _receive(self, size: int) -> bytes:
        data = self._socket.recv(size, socket.MSG_WAITALL) if size else b""
        if len(data) < size:
            raise ConnectionError
        return data

    def _negotiate(self, size: int) -> None:
        self._socket.sendall(b"NBDMAGICIHAVEOPT\0\3")
        self._receive(4)
        option = 0
        while option != OPTION_GO:
            _, option, length = OPTION.unpack(self._receive(OPTION.size))
            self._receive(length)
            export = [(REPLY_INFO, struct.pack(">HQH", 0, size, 1)), (REPLY_ACK, b"")]
            for kind, body in export if option == OPTION_GO else [(REPLY_UNSUPPORTED, b"")]:
                head = OPTION_REPLY.pack(OPTION_REPLY_MAGIC, option, kind, len(body))
                self._socket.sendall(head + body)

    def _read_request(self, now: float) -> Request:
        _, _, kind, handle, offset, length = REQUEST.unpack(self._receive(REQUEST.size))
        if kind not in (READ, WRITE):
            raise ConnectionError
        data = self._receive(length) if kind == WRITE else None
        return Request(offset, length, now, handle, data)

    def _complete(self, fd: int, request: Request) -> None:
        body = b""
        if request.data is None:
            body = os.pread(fd, request.length, request.offset)
        else:
            os.pwrite(fd, request.data, request.offset)
        self._socket.sendall(REPLY.pack(REPLY_MAGIC, 0, request.handle) + body)

    def _serve(self, fd: int, size: int) -> None:
        def now() -> float:
            return (time.monotonic() - epoch) / self._slowdown

        mechanics, epoch = Mechanics(size), time.monotonic()
        queue: list[Request] = []
        current, end = None, 0.0
        while True:
            if queue and not current:
                current, end = (queue.pop(0), 0) if self.instant else mechanics.take(queue)
            left = max(end - now(), 0) * self._slowdown if current else None
            if select.select([self._socket], [], [], left)[0]:
                queue.append(self._read_request(now()))
            elif current:
                self._complete(fd, current)
                current = None

    def _run(self) -> None:
        size = self._file.stat().st_size
        with self._socket, self._file.open("r+b") as file, contextlib.suppress(ConnectionError):
            self._negotiate(size)
            self._serve(file.fileno(), size)
