import json
from dataclasses import dataclass

import pytest

from evalreport import cli
from evalreport.data import batches
from evalreport.ingest import readers
from evalreport.ingest.databases import query
from evalreport.ingest.formats import text, typed
from evalreport.ingest.joins import pairing


@dataclass
class Done:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs the command line in this process, in a scratch folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EVALREPORT_DEBUG", "1")

    def run(*arguments):
        status = cli.run([str(argument) for argument in arguments])
        return Done(status, *capsys.readouterr())

    return run


@pytest.fixture
def streamed(tmp_path, monkeypatch):
    """Saves a frame as a folder of files. From then on every table but a frame is streamed, in small pieces."""

    def folder_of(frame, rows_a_file, cells_a_batch):
        for index, part in enumerate(frame.iter_slices(rows_a_file)):
            part.write_parquet(tmp_path / f"{index}.parquet")
        monkeypatch.setattr(readers, "is_too_large", lambda *_: True)
        for module in (readers, batches, pairing):
            monkeypatch.setattr(module, "BATCH_CELLS", cells_a_batch)
        monkeypatch.setattr(batches, "LEAST_BATCH_ROWS", 1)
        monkeypatch.setattr(typed, "BLOCK_CELLS", cells_a_batch)
        monkeypatch.setattr(query, "FETCHED_CELLS", cells_a_batch)
        monkeypatch.setattr(text, "BLOCK_BYTES", 8 * cells_a_batch)
        return tmp_path

    return folder_of
