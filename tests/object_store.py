"""A real S3 server, SeaweedFS, on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from pyarrow import fs

from helpers import wait_until

WEED = shutil.which("weed") or shutil.which("weed", path=Path(sys.prefix, "seaweedfs", "bin"))
needs_server = pytest.mark.skipif(not WEED, reason="needs SeaweedFS's `weed`; .ci/run installs it")
KEY, SECRET, READER = "KEYOFTHETESTS", "secret/of+the-tests", "KEYOFAREADER"
BUCKET = "studies"


def free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


class ObjectStore:
    """`environment` leads the product here, and to nobody's own AWS settings."""

    def __init__(self, folder):
        self.folder, self.ports = folder, free_ports(8)
        self.port = self.ports[0]
        users = [
            {"name": key, "credentials": [{"accessKey": key, "secretKey": SECRET}], "actions": may}
            for key, may in [(KEY, ["Admin"]), (READER, ["Read", "List"])]
        ]
        (folder / "users.json").write_text(json.dumps({"identities": users}))
        self.environment = {
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_CONFIG_FILE": str(folder / "none"),
            "AWS_SHARED_CREDENTIALS_FILE": str(folder / "none"),
        }

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()

    def use(self, patch):
        for name in list(os.environ):
            if name.startswith("AWS_") or name.lower().endswith("_proxy"):
                patch.delenv(name)
        for name, value in self.environment.items():
            patch.setenv(name, value)

    def start(self):
        assert os.environ["AWS_EC2_METADATA_DISABLED"] == "true"
        names = [f"{s}.port{k}" for s in ("s3", "master", "volume", "filer") for k in ("", ".grpc")]
        options = [f"-{name}={port}" for name, port in zip(names, self.ports, strict=True)]
        options += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-dir=."]
        options += ["-s3", "-s3.config=users.json", "-s3.port.iceberg=0", "-s3.iam=false"]
        options += ["-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"]
        options += ["-master.raftHashicorp", "-master.electionTimeout=500ms"]
        options += ["-master.volumeSizeLimitMB=256", "-volume.max=30", "-volume.minFreeSpace=0"]
        with (self.folder / "log").open("a") as log:
            command = [WEED, "server", *options]
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)
        self.s3 = fs.S3FileSystem(
            access_key=KEY,
            secret_key=SECRET,
            region="us-east-1",
            scheme="http",
            endpoint_override=f"127.0.0.1:{self.port}",
            allow_bucket_creation=True,
            retry_strategy=fs.AwsStandardS3RetryStrategy(max_attempts=1),
        )
        wait_until(self._is_ready)

    def kill(self):
        self.process.kill()
        self.process.wait()
        for port in self.ports:  # it has no option for where these lie
            for left in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                left.unlink()

    def put(self, url, content):
        with self.s3.open_output_stream(url.removeprefix("s3://")) as file:
            file.write(content)

    def objects(self, url):
        """Every object's content, by its name under the prefix."""
        prefix, found = url.removeprefix("s3://"), {}
        for info in self.s3.get_file_info(fs.FileSelector(prefix, True, recursive=True)):
            if info.is_file:
                with self.s3.open_input_file(info.path) as file:
                    found[info.path.removeprefix(f"{prefix}/")] = file.read()
        return found

    def _is_ready(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        try:
            self.s3.create_dir(BUCKET)
            self.put(f"{BUCKET}/ready", b"yes")
        except OSError:
            return False
        return True
