"""Containers as the engines make them: namespaces, and an overlay on a layer that others share."""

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


def with_capabilities(*names, user=None):
    """A launcher that leaves only these."""
    only = ",".join(["-all", *(f"+{name}" for name in names)])
    other_user = (f"--reuid={user}", f"--regid={user}", "--clear-groups", f"--inh-caps={only}",
                  f"--ambient-caps={only}")
    return ("setpriv", f"--bounding-set={only}", *(other_user if user else ()))
