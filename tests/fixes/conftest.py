import pytest

from tests.lab.environment import wheel, write
from tests.lab.treatment import make_sick


@pytest.fixture
def sick(env):
    return make_sick(env)


@pytest.fixture
def shop(machine, tmp_path, uv):
    """A machine with uv, whose only index is a folder of our wheels."""
    wheel(tmp_path / "wheels", "gear", "2.0", ["spring"], {"gear/__init__.py": "version = 2", "gear/new/part.py": ""})
    wheel(tmp_path / "wheels", "spring", "1.0", files={"spring.py": ""})
    write(tmp_path / "uv.toml", f'python-downloads = "never"\nno-index = true\nfind-links = ["{tmp_path}/wheels"]\n')
    (machine.bin / "uv").symlink_to(uv)
    return machine.set(PIP_NO_INDEX=1, PIP_FIND_LINKS=tmp_path / "wheels", UV_CONFIG_FILE=tmp_path / "uv.toml")
