"""The binary from an archive, and one from `go install`, must run outside the repository."""

import hashlib
import os
import subprocess
from pathlib import Path

from harness import ROOT, run_server


def run_command(*command: str | Path) -> str:
    return subprocess.check_output(command, cwd=ROOT, text=True).strip()


def check_binary(binary: Path, directory: Path, iris: Path) -> None:
    with run_server(binary, directory) as server:
        server.call("/train?model=iris&target=species&wait=5m", iris.read_bytes())
        flower = {"sepal_length": 5.1, "sepal_width": 3.5, "petal_length": 1.4, "petal_width": 0.2}
        assert server.predict("iris", [flower])["predictions"] == ["setosa"]
        assert server.call("/openapi.yaml").startswith(b"openapi:")
    assert (directory / "radialine.db").exists()


def test_release_archive(release: Path, tmp_path: Path) -> None:
    version = release.name.removeprefix("radialine_").rsplit("_", 2)[0]
    assert version in run_command(release / "radialine", "--version").split()
    check_binary(release / "radialine", tmp_path, release / "examples/iris.csv")

    archive = ROOT / "dist" / f"{release.name}.tar.gz"
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    assert f"{digest}  {archive.name}" in (ROOT / "dist/SHA256SUMS").read_text()


def test_go_install(tmp_path: Path) -> None:
    """Installs the last commit, under a tag, with git sent to a local repository in place of the module's host."""
    module, version, origin = run_command("go", "list", "-m"), "v0.0.1-interop", tmp_path / "origin.git"
    run_command("git", "init", "--quiet", "--bare", origin)
    run_command("git", "-C", origin, "fetch", "--quiet", "--depth=1", ROOT.as_uri(), "HEAD:refs/heads/main")
    run_command("git", "-C", origin, "symbolic-ref", "HEAD", "refs/heads/main")
    run_command("git", "-C", origin, "tag", version, "main")

    # A temporary module cache keeps the test version out of the user's cache, which serves the dependencies.
    downloads = Path(run_command("go", "env", "GOMODCACHE"), "cache/download")
    settings = {
        "GOMODCACHE": str(tmp_path / "modules"),
        "GOPROXY": f"{downloads.as_uri()},{run_command('go', 'env', 'GOPROXY')}",
        "GONOPROXY": module.rpartition("/")[0],
        "GOSUMDB": "off",
        "GOBIN": str(tmp_path / "bin"),
        "CGO_ENABLED": "0",
        "GIT_ALLOW_PROTOCOL": "file",
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{origin.as_uri()}.insteadOf",
        "GIT_CONFIG_VALUE_0": f"https://{module}",
    }
    command = ["go", "install", "-modcacherw", "-trimpath", f"{module}/cmd/server@{version}"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | settings, check=True)

    assert version in run_command(tmp_path / "bin/server", "--version").split()
    check_binary(tmp_path / "bin/server", tmp_path, ROOT / "examples/iris.csv")
