"""What every suite needs, however it was started."""

import contextlib
import importlib
import signal

import pytest

pytest.register_assert_rewrite("support")

# The first test of a suite may have to build a root and fetch debug packages.
LIMIT_S = 20 * 60


def pytest_addoption(parser):
    parser.addoption("--reef", default="reef", metavar="ROOT",
                     help="reef-units or reef-whole: run the live tests on that LTO build alone")


def pytest_configure():
    # Imported only now, so that pytest rewrites the assertions of `support`.
    importlib.import_module("support.bare_host").hide_ceph()
    # A background job and nohup hand down ignored signals, which tests send to their children.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in (signal.SIGHUP, signal.SIGQUIT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol():
    """A test that hangs fails, with its traceback, and the others still run."""
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail(f"no end after {LIMIT_S} s"))
    signal.setitimer(signal.ITIMER_REAL, LIMIT_S, 60)
    yield
    signal.setitimer(signal.ITIMER_REAL, 0)


@pytest.fixture
def cleanup():
    """An ExitStack that is unwound after the test, however that ends."""
    with contextlib.ExitStack() as stack:
        yield stack
