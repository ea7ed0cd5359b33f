from pathlib import Path

import pytest

from skclustereval._distances import table

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the reference data in ../shared/data is not here")
    return SHARED


@pytest.fixture
def force(monkeypatch):
    """Make every request go to one method, whatever it costs."""

    def use(method):
        monkeypatch.setattr(table, "cheapest", lambda *request: (method, 1.0))

    return use
