"""What Raven's driver learns about an install."""

import pickle
import sys

from seatrial.clients.hosts import HOSTS
from seatrial.clients.targets import LocalTarget


def test_a_stock_install_can_be_passed_to_another_worker(tmp_path):
    python = tmp_path / "python"
    python.write_text('#!/bin/sh\nif [ "$3" = raven ]; then echo 1.0 3.12.0; else echo stock; fi\n')
    python.chmod(0o755)
    install = HOSTS["raven"].find(LocalTarget(), sys.executable, str(python))
    copy = pickle.loads(pickle.dumps(install))
    assert copy.facts["raven_variant"] == "stock"
    assert copy.blockers["auto"].code == "no-context-segments"
