"""The driver's actions for detached studies, through Ray's Jobs API.

What the head is to run comes as `job_entry.packed` functions.
"""

import json
import time
import uuid
from collections.abc import Generator
from typing import Any

from swarmstudy.cluster import job_entry
from swarmstudy.cluster.driver import Reply, ReplyChannel
from swarmstudy.cluster.refusal import check_reachable, refusal
from swarmstudy.cluster.shipping import copy_code
from swarmstudy.errors import RunStoppedError, UserError, listing

_UPLOAD_BYTES = 95 << 20
_POLL_SECONDS = 0.5


def submit(channel: ReplyChannel, name: str, choose_name: bytes, run: bytes) -> Generator[str]:
    """Yields the study's name there, which is numbered if another study has `name`."""
    if len(run) > _UPLOAD_BYTES:
        raise UserError(
            f"The study and its data pack to {len(run) >> 20} MiB, and a job can take"
            f" {_UPLOAD_BYTES >> 20}. Run it attached, with --cluster ray://HOST:10001."
        )
    head = _Head(channel)
    _, log = head.run_to_end(choose_name, name)
    name = log.rpartition(job_entry.ANSWER_MARK)[2].split()[0]
    if any(not job.status.is_terminal() for job in head.studies().get(name, [])):
        raise UserError(f"'{name}' is still running there. Follow it, or stop it first.")
    head.start(run, name, metadata={"swarmstudy": name})
    yield name


def follow(channel: ReplyChannel, name: str) -> Generator[str]:
    head = _Head(channel)
    job, shown = head.latest(name), 0
    while True:
        status = head.client.get_job_status(job)
        log = head.client.get_job_logs(job)
        yield log[shown:]
        shown = len(log)
        if status.is_terminal():
            break
        time.sleep(2 * _POLL_SECONDS)
    if status != "SUCCEEDED":
        raise RunStoppedError(f"'{name}' has {status.value.lower()}. Submit it again to resume.")


def stop(channel: ReplyChannel, name: str) -> Generator[str]:
    head = _Head(channel)
    head.client.stop_job(job := head.latest(name))
    yield head.wait(job)


def fetch(channel: ReplyChannel, name: str, pack: bytes) -> Generator[bytes]:
    """In pieces, the archive that `pack(name, archive)` leaves as a served file."""
    head, archive = _Head(channel), f"swarmstudy-{uuid.uuid4().hex}.zip"
    node, _ = head.run_to_end(pack, name, archive)
    try:
        # The public `get_log` wants the head's port 6379, which a client need not reach.
        query = {"node_id": node, "filename": archive, "lines": -1}
        with head.client._do_request("GET", "/api/v0/logs/file", params=query, stream=True) as file:
            file.raise_for_status()
            yield from file.iter_content(1 << 20)
    finally:
        head.start(job_entry.packed(job_entry.remove_served_file), archive)


class _Head:
    def __init__(self, channel: ReplyChannel) -> None:
        from ray.job_submission import JobSubmissionClient  # only in the driver

        check_reachable(channel.cluster)
        try:
            self.client, self.scratch = JobSubmissionClient(channel.cluster), channel.scratch
            self.client.list_jobs()
        except Exception as error:
            raise refusal(channel.cluster, error) from None
        channel.send(Reply.CONNECTED)

    def studies(self) -> dict[str, list[Any]]:
        """Each study's jobs, oldest first."""
        studies: dict[str, list[Any]] = {}
        for job in sorted(self.client.list_jobs(), key=lambda job: job.start_time or 0):
            if name := (job.metadata or {}).get("swarmstudy"):
                studies.setdefault(name, []).append(job)
        return studies

    def latest(self, name: str) -> str:
        if name not in (studies := self.studies()):
            known = listing(studies) or "none"
            raise UserError(f"No study '{name}' was submitted there. Submitted: {known}.")
        return str(studies[name][-1].submission_id)

    def start(self, function: bytes, *arguments: str, metadata: Any = None) -> str:
        copy_code(folder := self.scratch / uuid.uuid4().hex)
        (folder / job_entry.FUNCTION_FILE).write_bytes(function)
        (folder / job_entry.ARGUMENTS_FILE).write_text(json.dumps(arguments))
        variables = {"PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1"}
        runtime = {"working_dir": str(folder), "env_vars": variables}
        command = f"python -m {job_entry.__name__}"
        job = self.client.submit_job(entrypoint=command, runtime_env=runtime, metadata=metadata)
        return str(job)

    def run_to_end(self, function: bytes, *arguments: str) -> tuple[str, str]:
        """Returns the id of the node that ran the job, and its log."""
        job = self.start(function, *arguments)
        status, details = self.wait(job), self.client.get_job_info(job)
        log = self.client.get_job_logs(job).strip() or str(details.message)
        self.client.delete_job(job)
        if status != "SUCCEEDED":
            raise UserError(f"On the cluster's head: {log.splitlines()[-1]}")
        return str(details.driver_node_id), log

    def wait(self, job: str) -> str:
        while not (status := self.client.get_job_status(job)).is_terminal():
            time.sleep(_POLL_SECONDS / 5)
        return str(status.value)
