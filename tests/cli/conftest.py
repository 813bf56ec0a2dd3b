import shlex

import pytest

from brl_pymc.cli import run


@pytest.fixture
def brl(capfd, tmp_path, monkeypatch):
    """Runs a command line in an empty folder, and checks its exit status unless that is None."""
    monkeypatch.chdir(tmp_path)

    def command(line, status=0):
        returned, printed = run(shlex.split(line)), capfd.readouterr()
        assert status is None or returned == status, printed.err
        return printed

    return command
