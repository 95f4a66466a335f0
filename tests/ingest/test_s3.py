"""Tables in a real MinIO, and small stand-ins for the rest of AWS. All are started here, on loopback."""

import glob
import io
import json
import os
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import botocore.exceptions
import botocore.session
import numpy as np
import polars as pl
import pytest
from servers import once_up
from support import close, every_figure, free_port, program, table

from evalreport import InputError, audit
from evalreport.ingest.sources import s3

TABLE, SECRET, REGION = table(), "s3cr3t-Pa55w0rd", "eu-north-1"
EXPECTED = every_figure(audit(TABLE))
ODD_KEY = "a b/é+%20#[1].parquet"
TREE = ["a.csv", "b.txt", "x/a.csv", "x/y/a.csv", "x/y/z/b.csv", "x2/a.csv", "d.csv/part", "p1/a.csv", "q/p[1]/a.csv"]


def parquet(frame):
    frame.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


@contextmanager
def minio_server(folder, certificate=None):
    """A filled bucket outside the default region. Yields a client with every right."""
    address = f"127.0.0.1:{free_port()}"
    settings = {
        "MINIO_ROOT_USER": "auditor",
        "MINIO_ROOT_PASSWORD": SECRET,
        "MINIO_SITE_REGION": REGION,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
        "MINIO_CI_CD": "on",
    }
    arguments = [program("minio"), "server", "--quiet", "--address", address, "--certs-dir", folder, folder / "data"]
    with subprocess.Popen(arguments, env=os.environ | settings) as process:
        try:
            client = botocore.session.get_session().create_client(
                "s3",
                endpoint_url=f"{'https' if certificate else 'http'}://{address}",
                verify=certificate,
                aws_access_key_id="auditor",
                aws_secret_access_key=SECRET,
                region_name=REGION,
            )
            errors = (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError)
            once_up(lambda: client.create_bucket(Bucket="scores"), errors)
            text = TABLE.write_csv(separator=";", decimal_comma=True)
            contents = {"all.csv": text, "open/all.csv": text, "hive/_SUCCESS": b"", "hive/empty/": b""}
            contents |= dict.fromkeys(["all.parquet", "open/all.parquet", ODD_KEY], parquet(TABLE))
            contents |= {f"tree/{name}": b"x" for name in TREE}
            for (name,), rows in TABLE.partition_by("partition", as_dict=True, include_key=False).items():
                contents[f"hive/partition={name}/0.parquet"] = parquet(rows)
            for key, body in contents.items():
                client.put_object(Bucket="scores", Key=key, Body=body)
            rule = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject"}
            policy = {"Version": "2012-10-17", "Statement": [rule | {"Resource": "arn:aws:s3:::scores/open/*"}]}
            client.put_bucket_policy(Bucket="scores", Policy=json.dumps(policy))
            yield client
        finally:
            process.kill()


@contextmanager
def stand_in(answer):
    """A server whose `answer(path)` gives a status and a body. Yields its URL and the paths asked of it."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            status, body = answer(self.path)
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body.encode())

        do_PUT = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()


@pytest.fixture(scope="module")
def minio(tmp_path_factory):
    with minio_server(tmp_path_factory.mktemp("minio")) as client:
        yield client


@pytest.fixture(autouse=True)
def metadata(minio, monkeypatch, tmp_path):
    """Leaves no AWS setting but MinIO's address and that of a stand-in for EC2's metadata. Yields its requests."""
    role = {"AccessKeyId": "auditor", "SecretAccessKey": SECRET, "Token": "", "Expiration": "2999-01-01T00:00:00Z"}
    with stand_in(lambda path: (200, json.dumps(role) if path.endswith("/auditing") else "auditing")) as (url, asked):
        for name in [name for name in os.environ if name.startswith("AWS_") or name == "REQUESTS_CA_BUNDLE"]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
        monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
        monkeypatch.setenv("AWS_ENDPOINT_URL", minio.meta.endpoint_url)
        monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", url)
        monkeypatch.setenv("AWS_METADATA_ENDPOINT", url)  # the name that delta-rs reads
        yield asked


@pytest.fixture
def keys(metadata, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "auditor")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)


@pytest.mark.parametrize("place", ["all.csv", "all.parquet", ODD_KEY, "hive", "hive/", "hive/*/*.parquet", "hive/**"])
def test_tables_are_read_from_the_buckets_own_region(place, keys):
    result = audit(f"s3://scores/{place}")
    assert every_figure(result) == close(EXPECTED)
    assert SECRET not in result.to_json()


def test_a_delta_table_is_read_without_its_removed_files(minio, keys, metadata, tmp_path):
    table(seed=1).write_delta(lake := tmp_path / "lake")
    TABLE.write_delta(lake, mode="overwrite")
    for file in filter(Path.is_file, lake.rglob("*")):
        minio.put_object(Bucket="scores", Key=f"delta/{file.relative_to(lake)}", Body=file.read_bytes())
    assert every_figure(audit("s3://scores/delta/")) == close(EXPECTED)
    assert not metadata


def test_refusals_name_the_cause_and_no_credential(keys, monkeypatch):
    with pytest.raises(InputError, match="no such table"):
        audit("s3://scores/absent.csv")
    monkeypatch.setenv("AWS_DEFAULT_REGION", REGION)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET + "x")
    with pytest.raises(InputError, match="SignatureDoesNotMatch") as raised:
        audit("s3://scores/all.csv")
    assert SECRET not in str(raised.value)


PATTERNS = "* */ *.csv ** **/ **/*.csv **/a.csv */a.csv x x/ x* x/** x/**/b.csv x?a.csv x**.csv [!a].* p[1] q/p[1] A*"


@pytest.mark.parametrize("pattern", PATTERNS.split())
def test_a_pattern_means_what_it_does_on_a_disk(pattern, keys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = [Path("tree", name) for name in TREE]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    place = f"tree/{pattern}"
    matches = set(map(Path, [place] if os.path.exists(place) else glob.glob(place, recursive=True)))
    expected = {f"s3://scores/{file}" for file in files if matches & {file, *file.parents}}
    assert s3.objects(f"s3://scores/{place}").keys() == expected


def test_an_object_has_the_same_entry_alone_and_in_a_listing(keys):
    url = "s3://scores/hive/_SUCCESS"
    alone, listed = s3.objects(url)[url], s3.objects("s3://scores/hive")[url]
    assert (alone["ETag"], alone["Size"]) == (listed["ETag"], listed["Size"])
    assert abs((alone["LastModified"] - listed["LastModified"]).total_seconds()) < 1


@pytest.mark.parametrize("name", ["all.csv", "all.parquet"])
def test_one_object_needs_no_right_to_list(name):
    assert every_figure(audit(f"s3://scores/open/{name}")) == close(EXPECTED)
    with pytest.raises(InputError, match=r"AccessDenied.*right to list"):
        audit("s3://scores/open/")


def test_a_private_certificate_is_trusted_through_the_bundle(keys, tmp_path, monkeypatch):
    certificate = str(tmp_path / "public.crt")
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=minio -addext subjectAltName=IP:127.0.0.1"
    files = ["-keyout", tmp_path / "private.key", "-out", certificate]
    subprocess.run([program("openssl"), *request.split(), *files], check=True, capture_output=True)
    large = pl.DataFrame({"noise": np.random.default_rng(0).random(2_600_000)})
    with minio_server(tmp_path, certificate) as client:
        client.put_object(Bucket="scores", Key="large.parquet", Body=parquet(large))
        monkeypatch.setenv("AWS_ENDPOINT_URL", client.meta.endpoint_url)
        with pytest.raises(InputError, match="AWS_CA_BUNDLE"):
            audit("s3://scores/all.parquet")
        monkeypatch.setenv("AWS_CA_BUNDLE", certificate)
        for place in ("all.csv", "hive"):
            assert every_figure(audit(f"s3://scores/{place}")) == close(EXPECTED)
        blocks = s3.open_parquet("s3://scores/large.parquet").blocks([0])
        assert pl.concat(block.frame for block in blocks).to_series().equals(large["noise"])


@pytest.mark.parametrize("attempts", [1, 3])
def test_the_number_of_attempts_is_the_users(attempts, keys, monkeypatch):
    with stand_in(lambda _: (500, "<Error><Code>InternalError</Code></Error>")) as (url, asked):
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        monkeypatch.setenv("AWS_MAX_ATTEMPTS", str(attempts))
        with pytest.raises(InputError, match="InternalError"):
            audit("s3://scores/all.csv")
    assert len(asked) == attempts


@pytest.mark.parametrize("name", ["all.csv", "all.parquet"])
def test_an_ec2_role_is_used_on_request(name, metadata, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "False")
    assert every_figure(audit(f"s3://scores/{name}")) == close(EXPECTED)
    assert "/latest/meta-data/iam/security-credentials/auditing" in metadata


@pytest.mark.parametrize(
    "profile",
    [
        "",
        "defaults_mode = auto",
        "role_arn = arn:aws:iam::123456789012:role/a\ncredential_source = Ec2InstanceMetadata",
    ],
)
def test_the_metadata_address_is_not_asked_by_default(profile, metadata, tmp_path):
    (tmp_path / "config").write_text(f"[default]\n{profile}\n")
    with pytest.raises(InputError, match="AWS_EC2_METADATA_DISABLED=false"):
        audit("s3://scores/all.parquet")
    assert metadata == []


@pytest.mark.parametrize("place", ["bare", "bare/*", "bare/**"])
def test_objects_with_no_extension_are_read(place, minio, keys):
    contents = {
        "000000_0": parquet(TABLE[:100]),
        "000001_0": parquet(TABLE[100:200]),
        "2.parquet": parquet(TABLE[200:]),
    }
    for name, body in contents.items():
        minio.put_object(Bucket="scores", Key=f"bare/{name}", Body=body)
    assert every_figure(audit(f"s3://scores/{place}")) == close(EXPECTED)


@pytest.mark.parametrize("place", ["{}", "{}/*.parquet", "{}/**/*.parquet", "{}/data", "", "*", "*/data/*.parquet"])
@pytest.mark.parametrize(("kind", "log"), [("Delta", "_delta_log/0.json"), ("Iceberg", "metadata/v1.metadata.json")])
def test_a_folder_with_a_log_of_its_files_is_refused(kind, log, place, minio, keys):
    for name, body in {log: b"{}", "0.parquet": parquet(TABLE), "data/1.parquet": parquet(TABLE)}.items():
        minio.put_object(Bucket="scores", Key=f"lake-{log[0]}/t/{name}", Body=body)
    with pytest.raises(InputError, match=kind):
        audit(f"s3://scores/lake-{log[0]}/{place.format('t')}")
