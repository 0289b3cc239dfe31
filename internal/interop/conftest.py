import subprocess
import tarfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness import ROOT, Server, run_server


@pytest.fixture(scope="session")
def release(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Unpacks the host platform's archive from dist/, and returns its directory."""
    system, architecture = subprocess.check_output(["go", "env", "GOHOSTOS", "GOHOSTARCH"], text=True).split()
    (archive,) = (ROOT / "dist").glob(f"radialine_*_{system}_{architecture}.tar.gz")
    directory = tmp_path_factory.mktemp("release")
    with tarfile.open(archive) as contents:
        contents.extractall(directory, filter="data")
    return directory / archive.name.removesuffix(".tar.gz")


@pytest.fixture(scope="session")
def server(release: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    with run_server(release / "radialine", tmp_path_factory.mktemp("data")) as server:
        yield server
