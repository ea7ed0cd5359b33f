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
    """Make every query go to one method, whatever it costs. None is the metric's only one."""

    def use(method):
        def chosen(data, *query):
            (only,) = [method] if method else data.metric.methods
            return only, 1e9

        monkeypatch.setattr(table, "cheapest", chosen)

    return use
