"""The real training child, where the other tests of jobs have a stand-in."""

import subprocess

from bearingdx.jobs.child import COMMAND


def test_it_ends_without_a_word_once_its_worker_is_gone(tmp_path):
    """Were it to go on, it would find its folder empty, and say so."""
    done = subprocess.run([*COMMAND, tmp_path], input=b"", capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (1, b"", b"")
