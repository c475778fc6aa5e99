"""Actions for the driver that go wrong. It imports them from here."""

import os
import sys
import threading
from functools import partial
from pathlib import Path

from swarmstudy.cluster.driver import Reply
from swarmstudy.errors import UserError


def fail_to_start_once_and_to_leave(channel, work, cpus):
    from swarmstudy.cluster import scheduler

    if not (mark := Path(os.environ["MISHAP_MARK"])).exists():
        mark.touch()
        os._exit(1)
    yield from scheduler.run(channel, work, cpus)
    raise OSError("no console for CTRL_BREAK")


def end_badly(channel, how):
    channel.send(Reply.CONNECTED)
    yield "last"
    if how == "hangs":
        threading.Event().wait()
    if how == "refuses":
        raise UserError("测")
    print("测", file=sys.stderr, flush=True)
    os._exit(1)


def start_with_too_small_a_store(channel, work, cpus):
    import ray

    from swarmstudy.cluster import scheduler

    ray.init = partial(ray.init, object_store_memory=1)
    return scheduler.run(channel, work, cpus)
