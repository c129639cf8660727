"""What every command gets from Typer, whose releases differ in just these."""

import subprocess
import sys

import pytest
from typer.testing import CliRunner

from glyphparts.cli import COMMANDS, make_app


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_prints_its_help_and_names_a_wrong_option(command):
    helped = CliRunner().invoke(make_app(), [command, "--help"])
    assert helped.exit_code == 0 and "Options:" in helped.output
    refused = CliRunner().invoke(make_app(), [command, "--nonsense"])
    assert refused.exit_code == 2 and "--nonsense" in refused.output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["spot"], "Missing argument"),
        (["export"], "Missing option '--out'"),
        (["spot", "a.png", "--format", "pdf"], "'pdf' is not one of 'text'"),
    ],
)
def test_wrong_usage_is_named_without_a_traceback(arguments, message):
    command = [sys.executable, "-m", "glyphparts", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 2 and message in done.stderr and "Traceback" not in done.stderr
