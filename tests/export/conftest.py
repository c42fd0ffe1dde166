import pytest
from exported import Trial


@pytest.fixture
def trial(program, tmp_path):
    return Trial(program, tmp_path)
