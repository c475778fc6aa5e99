"""Ask a cluster whether it would have us, in calls that every version of Ray answers alike.

`ray.init` is no judge of that: given a wrong token or another version it may retry for most of a
minute, and then raise an error that names neither. Ray is imported late, as the user's process
names these functions for its driver.
"""

import json
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from swarmstudy.cluster.refusal import open_cluster, refusal, sends_token
from swarmstudy.cluster.versions import Versions, check_match

_CLIENT = "ray://"
_ANSWER_SECONDS = 20


def check_welcome(address: str) -> None:
    """Checks the token and, unless the address is Ray Client's, the versions. It is quick."""
    with _asking(address) as channel:
        if address.startswith(_CLIENT):
            messages, stubs = _protocol("ray_client")
            ping = messages.ClusterInfoRequest(type=messages.ClusterInfoType.PING)
            stubs.RayletDriverStub(channel).ClusterInfo(ping, timeout=_ANSWER_SECONDS)
            return
        messages, stubs = _protocol("gcs_service")
        key = messages.InternalKVGetRequest(namespace=b"cluster", key=b"CLUSTER_METADATA")
        store = stubs.InternalKVGcsServiceStub(channel)
        if stored := store.InternalKVGet(key, timeout=_ANSWER_SECONDS).value:
            theirs = json.loads(stored)
            check_match(address, Versions(theirs["ray_version"], theirs["python_version"]))
        # Before 2.61 an open head lets a token pass, but we would turn its workers away.
        if sends_token():
            tokenless = stubs.InternalKVGcsServiceStub(channel._channel).InternalKVGet
            if tokenless.future(key, timeout=_ANSWER_SECONDS).exception() is None:
                raise open_cluster(address)


def blame_versions(address: str, error: Exception) -> None:
    """Raises if they are why `ray.init` failed.

    Ray Client tells them only within a session, which takes seconds, so we ask no sooner.
    """
    if found := re.search(r"Version mismatch.*?Ray: (\S+)\s+Python: (\S+)", str(error), re.S):
        check_match(address, Versions(*found.groups()))
    elif address.startswith(_CLIENT):
        _check_in_bare_session(address)


def _check_in_bare_session(address: str) -> None:
    """It has no job's configuration, which another version of Ray may be unable to read."""
    messages, stubs = _protocol("ray_client")
    requests = [
        messages.DataRequest(req_id=1, init=messages.InitRequest(ray_init_kwargs="{}")),
        messages.DataRequest(req_id=2, connection_info=messages.ConnectionInfoRequest()),
    ]
    session = [("client_id", uuid.uuid4().hex), ("reconnecting", "False")]
    with _asking(address) as channel:
        converse = stubs.RayletDataStreamerStub(channel).Datapath
        for answer in converse(iter(requests), metadata=session, timeout=_ANSWER_SECONDS):
            if (theirs := answer.connection_info).ray_version:
                check_match(address, Versions(theirs.ray_version, theirs.python_version))


def _protocol(name: str) -> tuple[Any, Any]:
    module = f"ray.core.generated.{name}_pb2"
    return import_module(module), import_module(f"{module}_grpc")


@contextmanager
def _asking(address: str) -> Iterator[Any]:
    """A channel with our token and any TLS. Of its failures, only a refused token is an answer."""
    import grpc  # type: ignore[import-untyped]
    from ray._private.grpc_utils import init_grpc_channel
    from ray._private.ray_constants import GLOBAL_GRPC_OPTIONS

    with init_grpc_channel(address.removeprefix(_CLIENT), GLOBAL_GRPC_OPTIONS) as channel:
        try:
            yield channel
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.UNAUTHENTICATED:
                raise refusal(address, error) from None
