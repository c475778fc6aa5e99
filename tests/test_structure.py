"""What docs/architecture.md says of the source, beyond the import contracts."""

import ast
import re

from helpers import ROOT
from swarmstudy.cli.data_options import OPTIONS
from swarmstudy.data.reading.options import DataOptions
from swarmstudy.store import layout

STUDY, ENGINE = ROOT / "study/swarmstudy", ROOT / "engine/swarmbp"
PAGE = (ROOT / "docs/architecture.md").read_text("utf-8")
QUOTED = set(re.findall(r"`([^`\n]+)`", PAGE))


def test_the_page_names_every_folder():
    for package in STUDY, ENGINE:
        for marker in package.glob("*/**/__init__.py"):
            assert f"{marker.parent.relative_to(package).as_posix()}/" in QUOTED


def test_the_files_and_names_on_the_page_exist():
    for name in filter(re.compile(r"[\w/]+(\.py|/)").fullmatch, QUOTED):
        assert any((base / name).exists() for base in (STUDY, ENGINE, ROOT)), name
    source = "".join(path.read_text("utf-8") for p in (STUDY, ENGINE) for path in p.rglob("*.py"))
    for name in filter(re.compile(r"[A-Za-z_]+").fullmatch, QUOTED):
        assert re.search(rf"\b{name}\b", source), name


def test_only_the_store_names_the_files_of_a_results_folder():
    names = {layout.MANIFEST, layout.PARTS, layout.LEDGER, layout.PAGE, *layout.TABLES.values()}
    for path in STUDY.rglob("*.py"):
        if path != STUDY / "store/layout.py":
            nodes = ast.walk(ast.parse(path.read_bytes()))
            texts = [str(node.value) for node in nodes if isinstance(node, ast.Constant)]
            assert not names & {part for text in texts for part in text.split("/")}, path


def test_the_command_line_offers_every_option_for_reading():
    assert set(OPTIONS) == set(DataOptions.model_fields) - {"name", "builtin", "path", "frame"}
