"""S3-style object storage. Credentials and the endpoint come from the usual AWS_* variables or profile."""

import fnmatch
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, NoReturn
from urllib.parse import urlsplit

import polars as pl

from evalreport.core.errors import InputError, lacking_extra
from evalreport.ingest.formats.typed import FrameTable, ScannedFile

_DEFAULT_ATTEMPTS = 2
_MOST_BYTES_IN_MEMORY = 1 << 24
WILDCARD = re.compile(r"[*?\[]")
_ROLE_ADVICE = "To use an EC2 instance's role, set AWS_EC2_METADATA_DISABLED=false."


@dataclass(frozen=True)
class _Location:
    """A key in a bucket, with the botocore session and client that reach it."""

    session: Any
    client: Any
    bucket: str
    key: str

    def get(self) -> dict[str, Any]:
        """The object's headers, and its `Body` as a stream that is not read yet."""
        return self.client.get_object(Bucket=self.bucket, Key=self.key)

    def get_with_request(self) -> tuple[dict[str, Any], Any]:
        """As `get`, with the request that was answered. botocore has followed any redirect to the bucket's region."""
        requests: list[Any] = []
        self.client.meta.events.register("request-created.s3", lambda request, **_: requests.append(request))
        return self.get(), requests[-1]

    def listing(self, prefix: str) -> dict[str, Any]:
        """Entries by key, without the empty objects that consoles make to stand for folders."""
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.bucket, Prefix=prefix)
        entries = (entry for page in pages for entry in page.get("Contents", []))
        return {entry["Key"]: entry for entry in entries if entry["Size"] or not entry["Key"].endswith("/")}


def objects(url: str) -> dict[str, Any]:
    """The `ETag`, `LastModified` and `Size` of the objects that the URL names, hidden ones included, by their URLs.

    As on a disk, an object of that very name outranks a folder, and a folder outranks a pattern. A pattern names the
    objects that match it, and those inside the folders that match it.
    """
    with _located(url) as location:
        entries = _exact_object(location) or _folder_or_matches(location)
    return {f"s3://{location.bucket}/{key}": entries[key] for key in sorted(entries)}


def _exact_object(location: _Location) -> dict[str, Any]:
    """The entry of the object with that very key, if there is one. It takes no right to list the bucket."""
    if not location.key or location.key.endswith("/"):
        return {}
    try:
        response = location.get()  # unlike HEAD, GET says why it was refused
    except location.client.exceptions.ClientError as error:
        if error.response["ResponseMetadata"]["HTTPStatusCode"] >= 500:
            raise
        return {}
    response["Body"].close()
    entry = {"ETag": response["ETag"], "LastModified": response["LastModified"], "Size": response["ContentLength"]}
    return {location.key: entry}


def _folder_or_matches(location: _Location) -> dict[str, Any]:
    folder = location.key.rstrip("/") + "/" if location.key else ""
    wildcard = WILDCARD.search(location.key)
    if not wildcard:
        return location.listing(folder)
    listed = location.listing(location.key[: wildcard.start()])
    pattern = location.key.split("/")
    inside = {key: entry for key, entry in listed.items() if key.startswith(folder)}
    return inside or {key: entry for key, entry in listed.items() if _matches(key.split("/"), pattern)}


def _matches(path: Sequence[str], pattern: Sequence[str]) -> bool:
    """Whether a pattern matches a path or a folder above it. Both are split at slashes, which only `**` crosses."""
    if not pattern:
        return True
    if not path:
        return False
    if pattern == [""]:  # a closing slash asks for a folder
        return True
    if pattern[0] == "**":
        return any(_matches(path[skipped:], pattern[1:]) for skipped in range(len(path)))
    return fnmatch.fnmatchcase(path[0], pattern[0]) and _matches(path[1:], pattern[1:])


def first_object(folder: str) -> str | None:
    """The URL of the first object in a folder. None if it is empty, or may not be listed."""
    with _located(folder) as location:
        try:
            listed = location.client.list_objects_v2(Bucket=location.bucket, Prefix=location.key, MaxKeys=1)
        except location.client.exceptions.ClientError as error:
            if error.response["ResponseMetadata"]["HTTPStatusCode"] >= 500:
                raise
            return None
    return next((f"s3://{location.bucket}/{entry['Key']}" for entry in listed.get("Contents", [])), None)


def folder_options(folder: str) -> dict[str, Any]:
    """The settings with which delta-rs and Polars reach the objects of a folder as botocore does."""
    with _located(first_object(folder) or folder) as location:
        response, answered = location.get_with_request()
        response["Body"].close()
        return _storage_options(location, answered)


def download(url: str) -> bytes:
    with _located(url) as location:
        return location.get()["Body"].read()


def open_parquet(url: str) -> FrameTable:
    """A Parquet object, of which Polars fetches only the columns that are used.

    Polars cannot be given a bundle of certificates, so where one is in force the object is downloaded whole.
    """
    with _located(url) as location:
        response, answered = location.get_with_request()
        with closing(response["Body"]) as body:
            if answered.url.startswith("https:") and location.session.get_config_variable("ca_bundle"):
                return FrameTable(url, _scan_copy(body, response["ContentLength"]))
        options = _storage_options(location, answered)
    scan = pl.scan_parquet(url, storage_options=options, credential_provider=None, glob=False, hive_partitioning=False)
    return ScannedFile(url, scan)


def _scan_copy(body: Any, size: int) -> pl.LazyFrame:
    """A large object goes to a nameless temporary file, which lasts while Polars holds it open."""
    if size <= _MOST_BYTES_IN_MEMORY:
        return pl.scan_parquet(body.read())
    with tempfile.TemporaryFile() as file:
        shutil.copyfileobj(body, file)
        file.seek(0)
        return pl.scan_parquet(file)


def _storage_options(location: _Location, request: Any) -> dict[str, Any]:
    """The settings with which Polars reaches an object in the same way as a request of botocore's did."""
    address = urlsplit(request.url)
    bucket_path = address.path.rsplit("/", location.key.count("/") + 1)[0]
    region = request.context.get("signing", {}).get("region") or location.client.meta.region_name
    options = {
        "aws_endpoint_url": f"{address.scheme}://{address.netloc}{bucket_path}",
        "aws_virtual_hosted_style_request": "true",  # that is, the endpoint names the bucket already
        "aws_region": region.replace("aws-global", "us-east-1"),
        "aws_allow_http": str(address.scheme == "http").lower(),
        "max_retries": _attempts(location.session) - 1,
    }
    credentials = location.session.get_credentials()
    if not credentials:
        return options | {"aws_skip_signature": "true"}
    frozen = credentials.get_frozen_credentials()
    options |= {"aws_access_key_id": frozen.access_key, "aws_secret_access_key": frozen.secret_key}
    return options | ({"aws_session_token": frozen.token} if frozen.token else {})


@contextmanager
def _located(url: str) -> Iterator[_Location]:
    """Connects, and turns any failure of botocore's into a message that holds no credential."""
    try:
        import botocore.config
        import botocore.exceptions
        import botocore.session
    except ImportError as error:
        raise lacking_extra("Reading s3://", "s3") from error
    try:
        session = botocore.session.get_session()  # a new one, since the environment may have changed
        session.register_component("data_loader", _service_models(session.get_config_variable("data_path")))
        if os.environ.get("AWS_EC2_METADATA_DISABLED", "").lower() != "false":
            _forbid_instance_metadata(session)
        settings = botocore.config.Config(
            signature_version=None if session.get_credentials() else botocore.UNSIGNED,
            connect_timeout=10,
            retries={"total_max_attempts": _attempts(session)},
        )
        bucket, _, key = url.removeprefix("s3://").partition("/")
        yield _Location(session, session.create_client("s3", config=settings), bucket, key)
    except InputError:
        raise
    except (botocore.exceptions.ClientError, botocore.exceptions.BotoCoreError, ValueError) as error:
        raise InputError(f"{url}: cannot be read {_cause_and_advice(error)}") from None


@cache
def _service_models(search_path: str | None) -> Any:
    """botocore's loader of its descriptions of services. Each session would else parse them anew, for every request."""
    from botocore.loaders import create_loader

    return create_loader(search_path)


def _cause_and_advice(error: Exception) -> str:
    """A server's message may quote the access key, so only its code is repeated."""
    cause = (getattr(error, "response", None) or {}).get("Error", {}).get("Code") or type(error).__name__
    if cause == "SSLError":
        return f"({cause}). If the server's certificate is your own, name its authority's file in AWS_CA_BUNDLE."
    advice = (
        "Check the address, AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and, for other storage than Amazon's, "
        "AWS_ENDPOINT_URL."
    )
    if cause == "AccessDenied":
        advice += f" An object needs the right to get it; a folder or a pattern, the right to list too. {_ROLE_ADVICE}"
    return f"({cause}). {advice}"


def _attempts(session: Any) -> int:
    """How often a request is tried in all: AWS_MAX_ATTEMPTS, or the profile's `max_attempts`."""
    return session.get_config_variable("max_attempts") or _DEFAULT_ATTEMPTS


def _forbid_instance_metadata(session: Any) -> None:
    """Closes botocore's three ways to EC2's metadata address: for a role, for a role's source, and for the region."""

    def refuse_source() -> NoReturn:
        raise InputError(f"The AWS profile has credential_source = Ec2InstanceMetadata. {_ROLE_ADVICE}")

    providers = session.get_component("credential_provider")
    providers.get_provider("iam-role").load = refuse_source
    providers.remove("iam-role")
    if session.get_config_variable("defaults_mode").lower() == "auto":
        session.set_config_variable("defaults_mode", "standard")
