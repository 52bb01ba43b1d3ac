"""Runs our programs in a virtual machine that is a client of a lab cluster."""

import shlex
import signal

from support.tracing import OUR_BIN, Recording, inside, scratch

MOUNT = "mount -i -t ceph {address}:6789:{folder} {point} -o name=admin,nodcache{options}"
MAP = "echo '{address}:6789 name=admin{options} {pool} {image} -' >/sys/bus/rbd/add_single_major"


def start_program(guest, name, *arguments, prefix="", launcher=()):
    words = [*launcher, guest.cluster.shared_inside / OUR_BIN / name, *arguments]
    return guest.start(f"{prefix}exec {shlex.join(map(str, words))}")


def start_tracer(guest, name, *arguments, **options):
    """The Job, once every probe is live."""
    job = start_program(guest, name, *arguments, **options)
    guest.wait_until(lambda: "cephtrace: tracing" in job.stderr or job.poll() is not None, "probes")
    assert "cephtrace: tracing" in job.stderr
    return job


def stop_tracer(job):
    job.send_signal(signal.SIGINT)
    return job.wait()


class GuestRecording(Recording):
    def __init__(self, guest, *arguments, **options):
        self.guest, self.cluster = guest, guest.cluster
        self._arguments, self._options = arguments, options
        self.path = scratch(self.cluster, ".ctrace")

    def __enter__(self):
        self.process = start_tracer(self.guest, "cephtrace", "record", "-o",
                                    inside(self.cluster, self.path), *self._arguments,
                                    **self._options)
        return self

    def __exit__(self, *exception):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGKILL)
        print(self.stderr, end="")

    @property
    def stderr(self):
        return self.process.stderr

    def wait(self, status=0):
        self.process.wait(status)
        return self


def mount(guest, point, folder="/", options=""):
    """Returns the new client's id."""
    return new_client(guest, f"mkdir -p {point}\n" + MOUNT.format(
        address=guest.cluster.address, folder=folder, point=point, options=options))


def map_image(guest, pool, image, options=""):
    """Returns the new client's id."""
    return new_client(guest, MAP.format(address=guest.cluster.address, pool=pool, image=image,
                                        options=",noshare" + options))


def new_client(guest, script):
    """debugfs has a folder for each client, called FSID.clientID."""
    listing = "ls /sys/kernel/debug/ceph 2>/dev/null || true"
    before, after = guest.run("mountpoint -q /sys/kernel/debug || "
                              "mount -t debugfs none /sys/kernel/debug\n"
                              f"{listing}\necho ---\n{script}\n{listing}").stdout.split("---")
    name, = set(after.split()) - set(before.split())
    return int(name.rpartition(".client")[2])
