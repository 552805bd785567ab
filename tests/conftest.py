import os

import pytest
import torch
from hypothesis import HealthCheck, settings

from evidence_learning.data.published.download import cache_folder

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    max_examples=40,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def real_file():
    def find(name):
        path = cache_folder() / name
        if not path.exists():
            stop = pytest.fail if os.environ.get("EVIDENCE_LEARNING_REQUIRE_DATA") else pytest.skip
            stop(f"{name} is not in {cache_folder()}; set EVIDENCE_LEARNING_DATA")
        return path

    return find


@pytest.fixture(scope="session")
def keung(real_file):
    from evidence_learning import read_trials

    return read_trials(real_file("keung2019/regs_test.mat"))
