"""The S3 client that the usual AWS variables and files describe.

Credentials are only ever looked for here. The AWS library reads them itself, so that none of our
objects holds one.
"""

import configparser
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyarrow import fs

from swarmstudy.errors import UserError
from swarmstudy.files import AWS_FILES

_NO_METADATA = "AWS_EC2_METADATA_DISABLED"
_KEYS = {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"}
_ROLES = {
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
}
_PROFILE_CREDENTIALS = {
    "aws_access_key_id",
    "credential_process",
    "sso_account_id",
    "web_identity_token_file",
}
_ENDPOINT = re.compile(r"(https?://)?([\w.-]+|\[[0-9a-f:]+\])(:\d+)?(/[\w./-]*)?", re.I)
_AMAZON = re.compile(r"\.amazonaws\.com(\.cn)?(:\d+)?(/|$)", re.I)
_SECONDS = {"connect_timeout": 5, "request_timeout": 20}


@dataclass(frozen=True)
class Access:
    """An empty `endpoint` is Amazon's."""

    endpoint: str
    region: str
    has_credentials: bool

    @classmethod
    def of(cls, environment: Mapping[str, str]) -> "Access":
        given = {name: value for name, value in environment.items() if value}
        profile = _profile(given)
        endpoint = given.get("AWS_ENDPOINT_URL_S3") or given.get("AWS_ENDPOINT_URL")
        endpoint = endpoint or profile.get("endpoint_url", "")
        if endpoint and not _ENDPOINT.fullmatch(endpoint):  # not shown, as it may hold a password
            raise UserError("The S3 endpoint (AWS_ENDPOINT_URL) must be http[s]://HOST[:PORT].")
        region = given.get("AWS_REGION") or given.get("AWS_DEFAULT_REGION")
        found = given.keys() >= _KEYS or given.keys() & _ROLES
        found = found or profile.keys() & _PROFILE_CREDENTIALS
        return cls(endpoint.rstrip("/"), region or profile.get("region", ""), bool(found))

    @property
    def needs_instance_role(self) -> bool:
        """The one reason to ask a metadata address. Only Amazon would accept that role."""
        return not self.has_credentials and bool(not self.endpoint or _AMAZON.search(self.endpoint))

    def clients(self, bucket: str) -> tuple[Any, Any]:
        """One for everything, and one that writes a small object in a single request."""
        scheme, _, host = self.endpoint.rpartition("://")
        with _asking_metadata(self.needs_instance_role):
            region = self.region or ("us-east-1" if host else fs.resolve_s3_region(bucket))
            options: dict[str, Any] = {"region": region, **_SECONDS}
            options |= {"scheme": scheme.lower() or "https", "endpoint_override": host or None}
            options["retry_strategy"] = fs.AwsStandardS3RetryStrategy(max_attempts=1)
            return fs.S3FileSystem(**options), fs.S3FileSystem(**options, allow_delayed_open=True)


def _profile(given: dict[str, str]) -> dict[str, str]:
    named = given.get("AWS_PROFILE") or given.get("AWS_DEFAULT_PROFILE")
    name, settings, known = named or "default", dict[str, str](), False
    for variable, file in AWS_FILES.items():
        path = given.get(variable) or Path.home() / ".aws" / file
        parser = configparser.RawConfigParser(strict=False)
        try:
            parser.read(path, "utf-8-sig")
        except (configparser.Error, UnicodeError):  # their messages quote the file
            raise UserError(f"{path} is not a valid AWS {file} file.") from None
        for section in filter(parser.has_section, (f"profile {name}", name)):
            settings, known = settings | dict(parser[section]), True
    if named and not known:
        raise UserError(f"There is no AWS profile '{named}', which AWS_PROFILE names.")
    return settings


@contextmanager
def _asking_metadata(allowed: bool) -> Iterator[None]:
    """A new client would ask for a region even if it is given one. There is no other switch."""
    before = os.environ.get(_NO_METADATA)
    if not allowed:
        os.environ[_NO_METADATA] = "true"
    try:
        yield
    finally:
        if before is None:
            os.environ.pop(_NO_METADATA, None)
        else:
            os.environ[_NO_METADATA] = before
