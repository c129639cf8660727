import subprocess
import sys
from pathlib import Path


def test_a_sample_of_damaged_inputs_causes_no_traceback_crash_or_hang():
    script = Path(__file__).with_name("mutations.py")
    done = subprocess.run(
        [sys.executable, script, "--count", "48"], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "images refused" in done.stdout and "fonts accepted" in done.stdout
