import pytest

from swarmstudy.cluster import fallback
from swarmstudy.cluster.installed import has_ray


class _SkippedModule(pytest.Module):
    def collect(self):
        pytest.skip(f"{self.path.name} needs Ray, which is not installed")


def pytest_pycollect_makemodule(module_path, parent):
    """Without Ray, no file of this folder is even imported."""
    return None if has_ray() else _SkippedModule.from_parent(parent, path=module_path)


@pytest.fixture(autouse=True)
def no_fallback(monkeypatch):
    """Run serially, a test would prove nothing of Ray, and a trial that kills would kill pytest."""
    monkeypatch.setattr(fallback, "run_serial", lambda _: pytest.fail("Ray failed to start twice"))
