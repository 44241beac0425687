"""A pytest plugin for the nbval run: every notebook must fit in Binder's 2 GB of memory and use no network."""

import pytest

# Python reports each name lookup and connection to audit hooks. The kernel's ZeroMQ sockets bypass them.
BLOCK_NETWORK_CODE = """
def _reject_network_access(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise RuntimeError(f"a notebook used the network: {event}{arguments}")
__import__("sys").addaudithook(_reject_network_access)
"""
CHECK_MEMORY_CODE = """
_peak_bytes = __import__("resource").getrusage(0).ru_maxrss * (1 if __import__("sys").platform == "darwin" else 1024)
assert _peak_bytes < 2e9, f"a notebook's peak memory is {_peak_bytes / 1e9:.1f} GB; the limit is 2 GB"
"""


def execute_in_kernel(cell, code):
    reply = cell.parent.kernel.kc.execute_interactive(code, silent=True)["content"]
    assert reply["status"] == "ok", reply["evalue"]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    if item.cell_num == 0:
        execute_in_kernel(item, BLOCK_NETWORK_CODE)
    yield
    execute_in_kernel(item, CHECK_MEMORY_CODE)
