import pytest

from support import library


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """Where the library and its Python module are installed."""
    folder = tmp_path_factory.mktemp("prefix")
    library.install(f"PREFIX={folder}")
    return folder
