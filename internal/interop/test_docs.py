"""The examples in the docs must run as they are printed."""

import os
import re
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness import ROOT, Server, run_server

INTERPRETERS = {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}


def extract_examples(page: str, *languages: str) -> list[tuple[str, str]]:
    examples = re.findall(rf"^```({'|'.join(languages)})\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S)
    assert {language for language, _ in examples} == set(languages)
    return examples


@pytest.fixture
def empty_server(release: Path, tmp_path: Path) -> Iterator[Server]:
    """A server with no models, in a directory that has the example tables."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    with run_server(release / "radialine", tmp_path) as server:
        yield server


def run_example(language: str, code: str, server: Server, directory: Path) -> str:
    code = code.replace("localhost:8080", server.url.removeprefix("http://"))
    # jq is in Python's bin directory.
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.check_output([*INTERPRETERS[language], code], cwd=directory, env=os.environ | path, text=True)


def test_each_client_example_predicts_setosa(empty_server: Server, tmp_path: Path) -> None:
    for language, code in extract_examples("clients.md", "sh", "python"):
        output = run_example(language, code, empty_server, tmp_path)
        assert re.search(r"""^setosa$|"(predictions|data)":\["setosa"\]""", output, re.M), code


def test_go_example(empty_server: Server) -> None:
    ((_, excerpt),) = extract_examples("clients.md", "go")
    assert textwrap.indent(excerpt, "\t") in (ROOT / "api/client/example/main.go").read_text()
    assert subprocess.check_output(["go", "run", "./api/client/example", empty_server.url], cwd=ROOT) == b"setosa\n"


def test_api_guide_examples(empty_server: Server, tmp_path: Path) -> None:
    examples = extract_examples("api.md", "sh") + extract_examples("models.md", "sh")
    output = "".join(run_example(language, code, empty_server, tmp_path) for language, code in examples)
    assert '"detail"' not in output
    assert '{"model":"iris","alias":"live","version":1}' in output
    assert (tmp_path / "and-trace.csv").read_text().startswith("epoch,row,x1,x2,")
