"""Ctrl-C on the command line: answered at once, obeyed once, and final."""

import contextlib
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator

_STATUS = 130
# Long enough for finished trials to be stored and remote work to be cancelled.
_DEADLINE_SECONDS = 7


@contextlib.contextmanager
def stopping_on_ctrl_c() -> Iterator[None]:
    """Further presses are ignored, so that none breaks off the cleaning up.

    Python runs its handlers only between library calls, which can take minutes. So a thread
    hears the signal directly, answers, and ends the process if it has not ended by itself.
    """
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    pressed, ended = threading.Event(), threading.Event()
    heard, told = socket.socketpair()
    told.setblocking(False)

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        pressed.set()
        raise KeyboardInterrupt

    listener = threading.Thread(target=_listen, args=(heard, ended), daemon=True)
    listener.start()
    earlier = signal.set_wakeup_fd(told.fileno())
    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except BaseException:
        if pressed.is_set():  # a library may have turned the interrupt into an error of its own
            raise SystemExit(_STATUS) from None
        raise
    finally:
        if not pressed.is_set():
            signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.set_wakeup_fd(earlier)
        ended.set()
        told.close()
        listener.join()


def _listen(heard: socket.socket, ended: threading.Event) -> None:
    with heard:
        while (number := heard.recv(1)) != bytes([signal.SIGINT]):
            if not number:
                return
        with contextlib.suppress(OSError):
            print("\nStopping...", file=sys.stderr, flush=True)
        if not ended.wait(_DEADLINE_SECONDS):
            os._exit(_STATUS)
