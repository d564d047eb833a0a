"""The embedded platform's monitor. In a process of its own, drawing a page delays no turn."""

import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from sessionlens_common.settings import Settings

# It stops when this process does, however that happens: its standard input then closes.
_PROGRAM = """
import os, signal, sys, threading
def watch():
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
threading.Thread(target=watch, daemon=True).start()
sys.argv[1:] = ["serve", "monitor"]
from sessionlens.cli import main
main()
"""

log = logging.getLogger(__name__)


@contextmanager
def monitor(settings: Settings) -> Iterator[None]:
    if not (settings.monitor and find_spec("streamlit")):
        yield
        return
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    ours = {
        "SESSIONLENS_URL": f"http://{f'[{host}]' if ':' in host else host}:{settings.port}",
        "SESSIONLENS_HOST": settings.host,
        "SESSIONLENS_MONITOR_PORT": str(settings.monitor_port),
        "SESSIONLENS_MONITOR_URL": settings.monitor_link,
        "SESSIONLENS_LOG_LEVEL": settings.log_level,
    }
    others = {k: v for k, v in os.environ.items() if not k.startswith("SESSIONLENS_")}
    command = [sys.executable, "-c", _PROGRAM]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=others | ours):
        log.info("the monitor is at %s", settings.monitor_link)
        yield
