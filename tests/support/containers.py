"""Containers as the engines make them: namespaces, and an overlay on a layer that others share."""

import platform

OVERLAY_ROOT = """set -e
mount -t tmpfs none /mnt
mkdir /mnt/upper /mnt/work /mnt/root
mount -t overlay -o lowerdir=/,upperdir=/mnt/upper,workdir=/mnt/work none /mnt/root
for folder in proc sys dev etc run cephtrace shared var/lib/ceph var/log/ceph; do
    mount --rbind /$folder /mnt/root/$folder
done
exec chroot /mnt/root "$@"
"""
OWN_PIDS = ("unshare", "--pid", "--fork", "--kill-child", "--mount-proc")


def with_mounts(script=OVERLAY_ROOT):
    """A launcher that runs SCRIPT in a new mount namespace, and ends by becoming its command."""
    return ("unshare", "--mount", "sh", "-c", script, "sh")


def refusing(call, errno):
    """A launcher under which a system call fails, as under a container's seccomp profile."""
    number = {"x86_64": {"bpf": 321, "process_vm_readv": 310},
              "aarch64": {"bpf": 280, "process_vm_readv": 270}}[platform.machine()][call]
    return ("python3", "-c", f"""if True:
        import ctypes, os, struct, sys
        steps = [(0x20, 0, 0, 0), (0x15, 0, 1, {number}), (6, 0, 0, 0x50000 + {errno}),
                 (6, 0, 0, 0x7FFF0000)]
        code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
        assert ctypes.CDLL(None).prctl(22, 2, struct.pack("HP", 4, ctypes.addressof(code))) == 0
        os.execv(sys.argv[1], sys.argv[1:])""")


def with_capabilities(*names, user=None):
    """A launcher that leaves only these."""
    only = ",".join(["-all", *(f"+{name}" for name in names)])
    other_user = (f"--reuid={user}", f"--regid={user}", "--clear-groups", f"--inh-caps={only}",
                  f"--ambient-caps={only}")
    return ("setpriv", f"--bounding-set={only}", *(other_user if user else ()))
