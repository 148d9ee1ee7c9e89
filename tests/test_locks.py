import errno
import subprocess
import sys

import pytest
from filelock import Timeout

from craftworld import locks

HOLDER = """
import fcntl, pathlib, socket, sys, time
def refuse(*_):
    raise OSError(int(sys.argv[2]), "no locks here")
fcntl.flock, socket.gethostname = refuse, lambda: "another-node"
from craftworld import locks
locks.LEASE_SECONDS = 1.5
with locks.locked(pathlib.Path(sys.argv[1])):
    print(flush=True)
    time.sleep(60)
"""


@pytest.mark.parametrize("fault", [errno.ENOSYS, errno.ENOLCK])
def test_without_locks_a_live_job_keeps_its_folder_and_a_dead_one_does_not(
    fault, tmp_path, monkeypatch
):
    def refuse(*_):
        raise OSError(fault, "no locks here")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    monkeypatch.setattr(locks, "LEASE_SECONDS", 1.5)
    command = [sys.executable, "-c", HOLDER, tmp_path, str(fault)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as job:
        try:
            job.stdout.readline()
            with pytest.raises(Timeout):
                locks.locked(tmp_path)
        finally:
            job.kill()
    locks.locked(tmp_path).close()
