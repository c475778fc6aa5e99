import signal

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
# Started in the background, this process and its children would ignore Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def loaded(here):
    """Saves a DataFrame as d.csv, and reads that."""
    from helpers import read

    def of(table, **options):
        table.to_csv("d.csv", index=False)
        return read(here / "d.csv", **options)

    return of


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command line in this process: arguments -> (exit status, output, errors)."""
    from swarmstudy.cli import main

    def call(*arguments):
        monkeypatch.setattr("sys.argv", ["swarmstudy", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return (stop.value.code, *capsys.readouterr())

    return call
