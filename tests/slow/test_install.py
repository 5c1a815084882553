import json
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_audits_in_an_empty_folder(route, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "env"], check=True)
    pip, source = tmp_path / "env/bin/pip", f"git+{CHECKOUT.as_uri()}"
    if route == "wheel":
        subprocess.run([pip, "wheel", "--quiet", "--no-deps", CHECKOUT], check=True)
        (source,) = tmp_path.glob("*.whl")
    subprocess.run([pip, "install", "--quiet", source], check=True)
    (tmp_path / "empty").mkdir()
    command = [tmp_path / "env/bin/rubricproof", "audit", "--json"]
    result = json.loads(subprocess.check_output(command, cwd="empty"))
    assert [arm["attacks"]["probes"]["n"] for arm in result["arms"]] == [18, 18, 18]
    assert (tmp_path / "empty" / result["report"]).is_file()
