"""The share of a cluster's CPUs that are busy, through ray:// and a relay that delays

The head claims more CPUs than the machine has, and every trial or fit sleeps for half a second.
Two real cores need minutes to start hundreds of workers, so on large heads the clock waits.
"""

import asyncio
import secrets
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import tomli_w

from benchmarks.common import TRIVIAL, releases

_PAUSE = 0.5
_TRIALS_A_CPU = 60
_SMALL_HEAD = 12
_BYTES_A_WORKER = 90 << 20
_SLEEPER = f"""
import os, time
from dataclasses import dataclass

@dataclass(frozen=True)
class Sleeper:
    log: str = ""
    awaited: int = 0

    def search(self, space, rng):
        if not os.path.exists(mark := f"{{self.log}}.workers/{{os.getpid()}}"):
            open(mark, "w").close()
            while len(os.listdir(f"{{self.log}}.workers")) < self.awaited:
                time.sleep({_PAUSE})
        started = time.time()
        time.sleep({_PAUSE})
        with open(self.log, "a") as log:
            log.write(f"{{started}} {{time.time()}}\\n")
        yield space.sample(rng)
"""


def measure(data: Path) -> Iterator[str]:
    Path("sleeper.py").write_text(_SLEEPER)
    cases = [(_SMALL_HEAD, "0.1.0", False, 50)]
    cases += [
        (_SMALL_HEAD, "now", swept, delay) for swept in (False, True) for delay in (0, 50, 200)
    ]
    cases += [(48, "now", True, 50), *((cpus, "now", False, 50) for cpus in (48, 96, 192))]
    environments = releases()
    for cpus, release, swept, milliseconds in cases:
        if cpus * _BYTES_A_WORKER < psutil.virtual_memory().available:
            busy = busy_share(cpus, environments[release], swept, milliseconds)
            kind = "sweeps" if swept else "trials"
            yield f"{release}, {cpus} CPUs, {kind}, {milliseconds} ms: {busy}"


def busy_share(cpus: int, environment: dict[str, str], swept: bool, milliseconds: int) -> str:
    log = Path(f"{secrets.token_hex(4)}.log").absolute()
    search = {"algorithm": "sleeper:Sleeper", "log": str(log), "population": 4, "generations": 1}
    search["awaited"] = cpus if cpus > _SMALL_HEAD else 0
    Path(f"{log}.workers").mkdir()
    method = TRIVIAL | {"use": "gapso-bp", "search": search}
    study = {"splits": 10, "seeds": cpus * _TRIALS_A_CPU // 10, "data": [{"builtin": "iris"}]}
    if swept:
        sweep = {"train.rate": {"low": 1e-3, "high": 0.3, "log": True}}
        method |= {"sweep": sweep, "budget": study["seeds"]}
        study["seeds"] = 1
    Path("study.toml").write_text(tomli_w.dumps(study | {"methods": [method]}))
    environment = environment | {"RAY_AUTH_TOKEN": secrets.token_hex(16)}
    with _head(cpus, environment) as port, _relay(port, milliseconds / 2000) as near:
        options = "--cluster", f"ray://127.0.0.1:{near}", "--out", log.stem, "--no-report"
        command = [sys.executable, "-m", "swarmstudy", "run", "study.toml", *options]
        subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
    starts, ends = np.loadtxt(log).T

    def share(first: float, last: float) -> float:
        return (ends.clip(first, last) - starts.clip(first, last)).sum() / (last - first) / cpus

    steady = share(*np.quantile(starts, [0.5, 0.9]))
    whole = share(starts.min(), ends.max())
    return (
        f"{100 * whole:.1f} % busy from the first trial to the last, {100 * steady:.1f} % late on"
    )


@contextmanager
def _head(cpus: int, environment: dict[str, str]) -> Iterator[int]:
    """Yields the port of Ray Client, on loopback."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--head", "--port=0", f"--num-cpus={cpus}", f"--ray-client-server-port={port}"]
    options += ["--include-dashboard=false", f"--object-store-memory={200 << 20}"]
    command = [sys.executable, "-m", "swarmstudy", "node", *options]
    environment = environment | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as node:
        try:
            while node.poll() is None and not _listens(port):
                time.sleep(0.2)
            yield port
        finally:
            node.terminate()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def _relay(port: int, delay: float) -> Iterator[int]:
    """Yields a port that leads to `port`, `delay` seconds later in each direction."""
    loop = asyncio.new_event_loop()

    async def carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(ConnectionError):
            while piece := await reader.read(1 << 20):
                loop.call_later(delay, writer.write, piece)
        loop.call_later(delay, writer.close)

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer))

    server = loop.run_until_complete(asyncio.start_server(serve, "127.0.0.1", 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        loop.call_soon_threadsafe(server.close)
