"""Waiting for a condition, which is the only way that the lab and the tests wait."""

import time

from roots import LabError

DEFAULT_TIMEOUT_S = 180


def wait_until(condition, what, timeout=DEFAULT_TIMEOUT_S):
    """Call CONDITION until it gives something true, and return that.

    WHAT completes the sentence "gave up waiting for ...".
    """
    deadline = time.monotonic() + timeout
    pause = 0.01
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise LabError(f"gave up waiting for {what} after {timeout} s")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return result
