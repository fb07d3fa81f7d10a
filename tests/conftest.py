import os

# Two workers share two cores, and results must not depend on the thread count anyway.
os.environ.setdefault("OMP_NUM_THREADS", "1")

from pathlib import Path

import pytest
from hypothesis import settings
from invented import Hospital

settings.register_profile("seeded", derandomize=True, max_examples=15, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the open data is not in ../shared/data")
    return SHARED


@pytest.fixture
def hospital(tmp_path):
    return Hospital(tmp_path)
