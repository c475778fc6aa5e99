"""A line to a server on loopback, which counts, throttles and breaks."""

import math
import socket
import socketserver
import threading
import time
from contextlib import suppress


class SlowLine(socketserver.ThreadingTCPServer):
    """`received` counts the server's bytes. Past `breaks_at`, every connection is cut."""

    daemon_threads = True

    def __init__(self, port, bytes_a_second=math.inf):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.far_port, self.bytes_a_second = port, bytes_a_second
        self.received, self.breaks_at = 0, math.inf
        self.address = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        with (
            suppress(OSError),
            socket.create_connection(("127.0.0.1", self.server.far_port)) as far,
        ):
            for each in far, self.request:
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._carry, args=(self.request, far), daemon=True).start()
            self._carry(far, self.request)

    def _carry(self, source, target):
        line = self.server
        with suppress(OSError):
            while (chunk := source.recv(1 << 16)) and line.received < line.breaks_at:
                if target is self.request:
                    line.received += len(chunk)
                    time.sleep(len(chunk) / line.bytes_a_second)
                target.sendall(chunk)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)
