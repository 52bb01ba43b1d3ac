"""A libcephfs client that knows its own calls. It runs in the lab; support/cephfs.py drives it.

It first prints its client number. Each line of input is then a method of LibCephFS with its
arguments, in JSON, and gets one line in answer.
"""

import json
import sys
import time

import cephfs


def clock_us():
    return time.time_ns() // 1000


def main():
    mount = cephfs.LibCephFS(conffile="/etc/ceph/ceph.conf")
    mount.mount()
    print(json.dumps(mount.get_instance_id()), flush=True)
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        call = {"before_us": clock_us(), "result": 0}
        try:
            value = getattr(mount, method)(*arguments)
            call["value"] = getattr(value, "st_ino", value)
        except cephfs.OSError as error:
            call["result"] = -abs(error.errno)
        print(json.dumps({**call, "after_us": clock_us()}), flush=True)
    mount.shutdown()


if __name__ == "__main__":
    main()
