import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# The tests run side by side, and OpenMP threads that wait for a busy core slow training a hundredfold.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["ONCODESK_SITE"] = os.devnull  # not this workstation's site settings

settings.register_profile("quick", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("quick")

PUBLIC_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    """The folder of public data, which lies beside the checkout."""
    if not PUBLIC_DATA.is_dir():
        pytest.skip("the public data is not in ../shared/data")
    return PUBLIC_DATA


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """No test reads or writes the real user's settings or store."""
    home = tmp_path_factory.mktemp("home")
    for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("MPLCONFIGDIR", str(tmp_path_factory.getbasetemp()))
    for name in ("ONCODESK_STORE", "ONCODESK_USER", "ONCODESK_PASSWORD"):
        monkeypatch.delenv(name, raising=False)
    return home


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """Made once and copied. Its password is cheap to check: a slot records its own cost."""
    from oncodesk.store import keyring
    from oncodesk.workflows.session import create_store
    from tests.builders import ADMIN, CHEAP_ARGON2

    folder = tmp_path_factory.mktemp("empty") / "store"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(keyring, "ARGON2_COST", CHEAP_ARGON2)
        return folder, create_store(folder, *ADMIN)


@pytest.fixture
def store(empty_store, tmp_path):
    return Path(shutil.copytree(empty_store[0], tmp_path / "store"))


@pytest.fixture
def session(store):
    from oncodesk.workflows.session import sign_in
    from tests.builders import ADMIN

    with closing(sign_in(store, *ADMIN)) as session:
        yield session
