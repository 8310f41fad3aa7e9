"""The service and a Ray cluster on loopback, for the benchmarks and the tests."""

import os
import re
import secrets
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psutil

NODES = """
import sys
from ray.cluster_utils import Cluster
cluster = Cluster()
for _ in range(int(sys.argv[1])):
    cluster.add_node(num_cpus=int(sys.argv[2]), include_dashboard=False, no_monitor=True)
print(cluster.address, flush=True)
sys.stdin.read()
cluster.shutdown()
"""


@contextmanager
def serving(*options):
    """A server's address. It must log nothing more than that."""
    command = [sys.executable, "-m", "biosift", "serve", "--port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.STDOUT, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())[0]
        finally:
            process.terminate()
        assert [line for line in process.stdout if not line.startswith("WARNING:")] == []


@contextmanager
def ray_cluster(nodes, cores):
    """Its address, the environment for a command, and each node's process."""
    with tempfile.TemporaryDirectory() as home:
        # A head that is not told its provider asks the clouds' metadata addresses, even with usage statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
        env = os.environ | {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # which keeps to loopback
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-c", NODES, str(nodes), str(cores)], env=env, **pipes) as owner:
            address = owner.stdout.readline().strip()
            assert address.startswith("127.0.0.1:")
            yield address, env, [child for child in psutil.Process(owner.pid).children() if child.name() == "raylet"]
