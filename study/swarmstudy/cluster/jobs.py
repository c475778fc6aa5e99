"""Detached studies, through Ray's Jobs API."""

import json
import time
import uuid
from collections.abc import Iterator

from ray.job_submission import JobDetails, JobStatus, JobSubmissionClient

from swarmstudy.cluster.connect import knock, refusal
from swarmstudy.cluster.driver import Caller
from swarmstudy.cluster.head import NAME_MARK
from swarmstudy.cluster.shipping import copy_code
from swarmstudy.errors import RunStoppedError, UserError, listing

_UPLOAD_BYTES = 95 << 20
_POLL_SECONDS = 0.5


def submit(caller: Caller, name: str, plan: bytes, outline: bytes) -> Iterator[str]:
    """Yields the study's name there, which is numbered if another study has `name`."""
    if len(plan) > _UPLOAD_BYTES:
        raise UserError(
            f"The study and its data pack to {len(plan) >> 20} MiB, and a job can take"
            f" {_UPLOAD_BYTES >> 20}. Run it attached, with --cluster ray://HOST:10001."
        )
    client = _client(caller)
    _, said = _errand(client, caller, {"action": "check", "name": name}, outline)
    name = said.rpartition(NAME_MARK)[2].split()[0]
    if any(not job.status.is_terminal() for job in _jobs(client, name)):
        raise UserError(f"'{name}' is still running there. Follow it, or stop it first.")
    _start(client, caller, {"action": "run", "name": name}, plan)
    yield name


def follow(caller: Caller, name: str) -> Iterator[str]:
    client = _client(caller)
    job, shown = _latest(client, name), 0
    while True:
        status = client.get_job_status(job)
        log = client.get_job_logs(job)
        yield log[shown:]
        shown = len(log)
        if status.is_terminal():
            break
        time.sleep(2 * _POLL_SECONDS)
    if status != JobStatus.SUCCEEDED:
        raise RunStoppedError(f"'{name}' has {status.value.lower()}. Submit it again to resume.")


def stop(caller: Caller, name: str) -> Iterator[JobStatus]:
    client = _client(caller)
    job = _latest(client, name)
    client.stop_job(job)
    yield _wait(client, job)


def fetch(caller: Caller, name: str) -> Iterator[bytes]:
    """A zip archive in pieces. Jobs cannot return files, but the head serves its log folder."""
    client, archive = _client(caller), f"swarmstudy-{uuid.uuid4().hex}.zip"
    node, _ = _errand(client, caller, {"action": "pack", "name": name, "archive": archive})
    try:
        # The public `get_log` wants the head's port 6379, which a client need not reach.
        query = {"node_id": node, "filename": archive, "lines": -1}
        with client._do_request("GET", "/api/v0/logs/file", params=query, stream=True) as reply:
            reply.raise_for_status()
            yield from reply.iter_content(1 << 20)
    finally:
        _start(client, caller, {"action": "discard", "archive": archive})


def _client(caller: Caller) -> JobSubmissionClient:
    knock(caller.cluster)
    try:
        client = JobSubmissionClient(caller.cluster)
        client.list_jobs()
    except Exception as error:
        raise refusal(caller.cluster, error) from None
    caller.send("connected")
    return client


def _jobs(client: JobSubmissionClient, name: str | None) -> list[JobDetails]:
    ours = [job for job in client.list_jobs() if "swarmstudy" in (job.metadata or {})]
    named = [job for job in ours if name in (None, (job.metadata or {})["swarmstudy"])]
    return sorted(named, key=lambda job: job.start_time or 0)


def _latest(client: JobSubmissionClient, name: str) -> str:
    if jobs := _jobs(client, name):
        return str(jobs[-1].submission_id)
    known = listing({(job.metadata or {})["swarmstudy"] for job in _jobs(client, None)})
    raise UserError(f"No study '{name}' was submitted there. Submitted: {known or 'none'}.")


def _start(
    client: JobSubmissionClient, caller: Caller, order: dict[str, str], load: bytes = b""
) -> str:
    """The order travels as a file, so that no name ever meets a shell."""
    folder = caller.scratch / uuid.uuid4().hex
    copy_code(folder)
    (folder / "order.json").write_text(json.dumps(order))
    (folder / "load").write_bytes(load)
    return str(
        client.submit_job(
            entrypoint="python -m swarmstudy.cluster.head",
            runtime_env={
                "working_dir": str(folder),
                "env_vars": {"PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1"},
            },
            metadata={"swarmstudy": order["name"]} if order["action"] == "run" else None,
        )
    )


def _errand(
    client: JobSubmissionClient, caller: Caller, order: dict[str, str], load: bytes = b""
) -> tuple[str, str]:
    """Run a short job on the head, and return that node's id and what the job said."""
    job = _start(client, caller, order, load)
    status, details = _wait(client, job), client.get_job_info(job)
    said = client.get_job_logs(job).strip() or str(details.message)
    client.delete_job(job)
    if status != JobStatus.SUCCEEDED:
        raise UserError(f"On the cluster's head: {said.splitlines()[-1]}")
    return str(details.driver_node_id), said


def _wait(client: JobSubmissionClient, job: str) -> JobStatus:
    while not (status := client.get_job_status(job)).is_terminal():
        time.sleep(_POLL_SECONDS / 5)
    return status
