"""The driver process: it takes one action from its pipe, and sends back what that yields."""

import contextlib
import os
import pickle
import sys
from collections.abc import Callable, Generator
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any

from swarmstudy.errors import RunStoppedError, UserError, last_line

if sys.platform == "win32":
    from multiprocessing.connection import PipeConnection as Connection
else:
    from multiprocessing.connection import Connection


class Reply(Enum):
    CONNECTED = auto()
    ITEM = auto()
    SAY = auto()
    DONE = auto()
    RAISE = auto()
    FAILED = auto()


@dataclass(frozen=True)
class ReplyChannel:
    """The user's process, as an action sees it. Once that hangs up, `send` raises OSError."""

    cluster: str
    scratch: Path
    pipe: Connection

    def send(self, reply: Reply, content: object = None) -> None:
        self.pipe.send((reply, content))


Action = Callable[[ReplyChannel], Generator[Any]]


def main() -> None:
    # Ray's processes must not hold the pipe, or the user's would not see the driver die.
    getattr(os, "set_handle_inheritable", os.set_inheritable)(int(sys.argv[1]), False)
    pipe = Connection(int(sys.argv[1]))
    cluster, action = pickle.loads(pipe.recv_bytes(), buffers=iter(pipe.recv_bytes, None))
    with contextlib.suppress(OSError, EOFError):
        _carry_out(action, ReplyChannel(cluster, Path.cwd(), pipe))
        pipe.recv()  # until the user's process hangs up
    os._exit(0)  # Ray's own exit handlers can hang


def _carry_out(action: Action, channel: ReplyChannel) -> None:
    try:
        with contextlib.closing(action(channel)) as items:
            for item in items:
                channel.send(Reply.ITEM, item)
        channel.send(Reply.DONE)
    except (UserError, RunStoppedError) as error:
        channel.send(Reply.RAISE, error)
    except Exception as error:
        channel.send(Reply.FAILED, last_line(error))
