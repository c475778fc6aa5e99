"""The driver's actions for detached studies, through Ray's Jobs API.

What the head is to run comes as `job_entry.packed` functions.
"""

import json
import time
import uuid
from collections.abc import Generator
from contextlib import suppress
from functools import partial
from typing import Any

from swarmstudy.cluster import job_entry
from swarmstudy.cluster.driver import Reply, ReplyChannel
from swarmstudy.cluster.refusal import check_reachable, refusal
from swarmstudy.cluster.shipping import PACKAGES, copy_code
from swarmstudy.errors import RunStoppedError, UserError, listing
from swarmstudy.files import numbered_names

_UPLOAD_BYTES = 95 << 20
_POLL_SECONDS = 0.5
# Ray breaks off a download after 30 s, unless it is given another limit.
_DOWNLOAD_SECONDS = 7 * 24 * 3600
_STALLED_SECONDS = 60
_LEAST_SLICE_BYTES, _MOST_SLICE_BYTES, _SLICE_SECONDS = 512 << 10, 32 << 20, 15


def submit(
    channel: ReplyChannel, name: str, bucket: str, choose_name: bytes, run: bytes
) -> Generator[str]:
    """Yields the study's name there, which is numbered if another study has `name`.

    `bucket` is the results' s3:// address, or empty. No credential travels: the head has its own.
    """
    if len(run) > _UPLOAD_BYTES:
        raise UserError(
            f"The study and its data pack to {len(run) >> 20} MiB, and a job can take"
            f" {_UPLOAD_BYTES >> 20}. Run it attached, with --cluster ray://HOST:10001."
        )
    head = _Head(channel)
    name = head.run_to_end(choose_name, name, bucket)[1].decode()
    if bucket:  # no folder on the head keeps its name, so its jobs do
        taken = head.buckets()
        name = next(each for each in numbered_names(name) if taken.get(each, bucket) == bucket)
    if any(not job.status.is_terminal() for job in head.studies().get(name, [])):
        raise UserError(f"'{name}' is still running there. Follow it, or stop it first.")
    head.start(run, name, bucket, metadata={"swarmstudy": name, "bucket": bucket})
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


def ask(channel: ReplyChannel, name: str, question: bytes) -> Generator[str]:
    """Yields the answer of `question(name, bucket)`."""
    head = _Head(channel)
    yield head.run_to_end(question, name, head.buckets().get(name, ""))[1].decode()


def fetch(channel: ReplyChannel, name: str, pack: bytes) -> Generator[bytes]:
    """In chunks, the file that `pack(name, bucket, file)` serves. That answers what to say."""
    head, file = _Head(channel), job_entry.served_name()
    try:
        node, notice = head.run_to_end(pack, name, head.buckets().get(name, ""), file)
        channel.send(Reply.SAY, notice.decode())
        yield from head.download(node, file)
    finally:
        with suppress(OSError, RuntimeError):  # the line may be down; a later fetch removes it
            head.start(job_entry.packed(job_entry.remove_served_file), file)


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

    def buckets(self) -> dict[str, str]:
        """Where each study was last told to write; empty for the head's own folder."""
        return {name: jobs[-1].metadata.get("bucket", "") for name, jobs in self.studies().items()}

    def latest(self, name: str) -> str:
        if name not in (studies := self.studies()):
            known = listing(studies) or "none"
            raise UserError(f"No study '{name}' was submitted there. Submitted: {known}.")
        return str(studies[name][-1].submission_id)

    def start(self, function: bytes, *arguments: str, **options: Any) -> str:
        if not (code := self.scratch / "code").exists():
            copy_code(code)
        (folder := self.scratch / uuid.uuid4().hex).mkdir()
        (folder / job_entry.FUNCTION_FILE).write_bytes(function)
        (folder / job_entry.ARGUMENTS_FILE).write_text(json.dumps(arguments))
        variables = {"PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1"}
        # Apart from the function, so that Ray uploads the code once for several jobs.
        modules = [str(code / package.name) for package in PACKAGES]
        runtime = {"working_dir": str(folder), "py_modules": modules, "env_vars": variables}
        command = f"python -m {job_entry.__name__}"
        job = self.client.submit_job(entrypoint=command, runtime_env=runtime, **options)
        return str(job)

    def run_to_end(self, function: bytes, *arguments: str, **options: Any) -> tuple[str, bytes]:
        """Returns the id of the node that ran the job, and its answer."""
        job = self.start(function, *arguments, **options)
        status, details = self.wait(job), self.client.get_job_info(job)
        log = self.client.get_job_logs(job).strip() or str(details.message)
        self.client.delete_job(job)
        if status != "SUCCEEDED":
            raise UserError(f"On the cluster's head: {log.splitlines()[-1]}")
        return str(details.driver_node_id), job_entry.answer_in(log)

    def download(self, node: str, file: str) -> Generator[bytes]:
        """Ray's `get_log` wants the head's port 6379, and its client reads an answer whole."""
        import requests  # comes with Ray

        client = self.client
        query = {
            "node_id": node,
            "filename": file,
            "lines": "-1",
            "timeout": str(_DOWNLOAD_SECONDS),
        }
        try:
            with requests.get(
                f"{client._address}/api/v0/logs/file",
                query,
                headers=client._headers,
                cookies=client._cookies,
                verify=client._verify,
                stream=True,
                timeout=_STALLED_SECONDS,
            ) as response:
                if response.status_code == 500 and "UNAUTHENTICATED" in response.text:
                    yield from self._slices(file)
                    return
                response.raise_for_status()
                yield from response.iter_content(64 << 10)
        except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
            return  # the receiver misses the stream's end, and says so

    def _slices(self, file: str) -> Generator[bytes]:
        """Ray 2.52 drops the token between its own processes, so it serves only jobs' logs."""
        start, count = 0, _LEAST_SLICE_BYTES
        while True:
            began, read = time.monotonic(), partial(job_entry.served_slice, start, count)
            _, chunk = self.run_to_end(
                job_entry.packed(read), file, submission_id=f"{file}-{start}"
            )
            yield chunk
            if len(chunk) < count:
                return
            start += count
            if time.monotonic() - began < _SLICE_SECONDS:
                count = min(2 * count, _MOST_SLICE_BYTES)

    def wait(self, job: str) -> str:
        while not (status := self.client.get_job_status(job)).is_terminal():
            time.sleep(_POLL_SECONDS / 5)
        return str(status.value)
