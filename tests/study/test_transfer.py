"""What `fetch` moves, without the cluster between."""

import io

import pytest

from helpers import QUICK_BP, assert_same, done, run, study, troubled
from swarmstudy import RunStoppedError
from swarmstudy.store import parts, transfer
from swarmstudy.store.folder import ResultsFolder


def packed(here, manifest):
    held = transfer.Holdings.of(ResultsFolder(here / "home"), manifest)
    transfer.pack(ResultsFolder(here / "there"), manifest, held, stream := io.BytesIO())
    return stream.getvalue()


def unpack(here, manifest, stream):
    with (home := ResultsFolder(here / "home")).claim(manifest, [], ()):
        transfer.unpack((stream[at : at + 999] for at in range(0, len(stream), 999)), home)


def test_what_arrived_is_not_sent_again_even_after_a_merge(here, monkeypatch):
    wide = QUICK_BP | {"hidden": [200, 200], "train": {"epochs": 1}}
    whole = packed(here, manifest := run(study(seeds=4, methods=[wide]), "there").manifest)
    with pytest.raises(RunStoppedError, match="broke off"):
        unpack(here, manifest, whole[: len(whole) * 4 // 5])
    assert done(here / "home") == 6

    monkeypatch.setattr(parts, "_MERGE_AT", 2)
    manifest = run(study(seeds=5, methods=[wide]), "there").manifest
    assert len(parts.part_files(here / "there")) == 1
    unpack(here, manifest, rest := packed(here, manifest))
    assert len(rest) == pytest.approx(len(whole) / 2, rel=0.05)
    assert_same("home", "there")
    assert len(packed(here, manifest)) < 10


def test_a_success_replaces_a_failure_and_damage_is_not_stored(here):
    (here / "flag").touch()
    content = study(methods=[troubled(here, raise_while="flag")])
    manifest = run(content, "there").manifest
    unpack(here, manifest, packed(here, manifest))
    (here / "flag").unlink()
    run(content, "there")
    stream = packed(here, manifest)
    with pytest.raises(RunStoppedError, match="arrived damaged"):
        unpack(here, manifest, stream[:40] + bytes(2000) + stream[2040:])
    assert done(here / "home") == 0
    unpack(here, manifest, stream)
    assert_same("home", "there")
