import os
import subprocess
import sys
from pathlib import Path

import pytest

# In a process of its own, so that the first fork finds the other thread loading a vocabulary.
SCRIPT = """
import itertools, os, signal, sys, threading
import snugfit

store, started = snugfit.Store(sys.argv[1]), threading.Event()

def work(number):
    snugfit.cap(f"line {number}\\n" * 8000, 300, model="gpt-4o", store=store)

def keep_working():
    started.set()
    for number in itertools.count():
        work(number)

threading.Thread(target=keep_working, daemon=True).start()
started.wait()
for number in range(5):
    if not (child := os.fork()):
        signal.alarm(30)
        work(-number)
        os._exit(0)
    print(os.waitpid(child, 0)[1], end=" ", flush=True)
os._exit(0)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_a_child_works_though_another_thread_was_at_work(tmp_path: Path) -> None:
    ran = subprocess.run([sys.executable, "-c", SCRIPT, tmp_path / "store"], capture_output=True, check=True)
    assert ran.stdout.split() == [b"0"] * 5
