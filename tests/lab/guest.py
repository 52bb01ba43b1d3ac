"""A virtual machine that stays up as a client of a cluster, and runs scripts on request.

    with Guest(cluster, "6.12", modules=["rbd"]) as guest:
        print(guest.run("uname -r").stdout)
"""

import concurrent.futures
import contextlib
import os
import shutil
import uuid

import vm
from roots import LabError
from waiting import DEFAULT_TIMEOUT_S, wait_until

# The second serial port names each job, whose files are in the shared folder.
AGENT = """
stty -F /dev/ttyS1 raw -echo && exec 3<>/dev/ttyS1 && cd {folder} && : >ready || exit
while read -r job <&3 && [ "$job" != end ]; do
    (env --default-signal sh "$job/script" >"$job/stdout" 2>"$job/stderr" 3<&- &
     echo $! >"$job/pid"; wait $!; echo $? >"$job/status") &
done
"""


class Job:
    """A script in the guest. If it ends with `exec`, that command has its pid."""

    def __init__(self, guest, folder):
        self._guest, self._folder = guest, folder

    def _read(self, name):
        with contextlib.suppress(FileNotFoundError):
            return (self._folder / name).read_text(errors="replace")
        return ""

    stdout = property(lambda self: self._read("stdout"))
    stderr = property(lambda self: self._read("stderr"))

    @property
    def pid(self):
        return int(self._guest.wait_until(lambda: self._read("pid"), "a script to start"))

    def poll(self):
        return int(status) if (status := self._read("status")) else None

    def wait(self, status=0):
        """Wait for its end, and check the exit status unless STATUS is None."""
        self._guest.wait_until(lambda: self.poll() is not None, f"{self._read('script')} to end")
        if status not in (None, self.poll()):
            raise LabError(f"{self._read('script')} gave status {self.poll()}:\n{self.stderr}")
        return self

    def send_signal(self, number):
        self._guest.run(f"kill -{int(number)} {self.pid}", status=None)


class Guest:
    """OPTIONS are those of vm.run."""

    def __init__(self, cluster, kernel, **options):
        self.cluster, self.kernel, self._options = cluster, kernel, options
        self._folder = cluster.shared / f"guest-{uuid.uuid4().hex[:8]}"

    def __enter__(self):
        self._folder.mkdir()
        for name in ("port.in", "port.out"):
            os.mkfifo(self._folder / name)
        self._port = os.open(self._folder / "port.in", os.O_RDWR)
        self._thread = concurrent.futures.ThreadPoolExecutor(1)
        self._machine = self._thread.submit(
            vm.run_as_client, self.cluster, self.kernel,
            AGENT.format(folder=self.cluster.shared_inside / self._folder.name),
            qemu_arguments=["-serial", f"pipe:{self._folder}/port"], **self._options)
        # The first use of a kernel also fetches it.
        self.wait_until((self._folder / "ready").exists, "the guest to boot", 600)
        return self

    def __exit__(self, *exception):
        os.write(self._port, b"end\n")
        self._thread.shutdown()
        os.close(self._port)
        shutil.rmtree(self._folder)

    def wait_until(self, condition, what, timeout=DEFAULT_TIMEOUT_S):
        def met():
            if self._machine.done():
                raise LabError(f"the guest stopped while waiting for {what}:\n"
                               f"{self._machine.result()}")
            return condition()
        return wait_until(met, what, timeout)

    def start(self, script):
        folder = self._folder / uuid.uuid4().hex[:8]
        folder.mkdir()
        (folder / "script").write_text(script)
        os.write(self._port, f"{folder.name}\n".encode())
        return Job(self, folder)

    def run(self, script, status=0):
        return self.start(f"set -e\n{script}").wait(status)
