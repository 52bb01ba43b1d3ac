#!/bin/sh
# Process 1 of a sandbox: builds its file system and network, then waits. sandbox.py runs it
# in new namespaces, so nothing that is mounted here is seen by the host.
set -eu

if [ $$ -ne 1 ] || [ $# -ne 5 ]; then
	echo "$0 is run by sandbox.py, in namespaces of its own" >&2
	exit 2
fi
root=$1 profiles=$2 state=$3 checkout=$4 address=$5

bind_read_only() {
	mount --bind "$1" "$2"
	mount -o remount,bind,ro "$2"
}

# A bind mount rather than an overlay: a mapped file keeps the device and inode it has on the host.
mkdir "$state/root"
bind_read_only "$root" "$state/root"
cd "$state/root"
bind_read_only "$checkout" cephtrace
mount --bind "$state/shared" shared
mount --bind "$state/log" var/log/ceph

mkdir "$state/private"
cp -a etc "$state/private/etc"
for folder in etc tmp var/tmp var/lib/ceph root mnt; do
	mkdir -p "$state/private/$folder"
	mount --bind "$state/private/$folder" "$folder"
done
chmod 1777 tmp var/tmp
mount -t tmpfs -o mode=755 tmpfs run
mkdir run/ceph run/daemons run/profiles
bind_read_only "$profiles" run/profiles
mount -t proc proc proc
mount -t sysfs -o ro sysfs sys
# The host's kernel may be a Ceph client, which a tracer in here would find and probe.
mount -t tmpfs -o ro tmpfs sys/module
# The tracer reads the limits of the daemons' cgroups.
for hierarchy in $(findmnt --list --noheadings --output TARGET --submounts /sys/fs/cgroup); do
	bind_read_only "$hierarchy" ".$hierarchy"
done

mount -t tmpfs -o mode=755 tmpfs dev
mkdir dev/pts dev/shm dev/net
chmod 1777 dev/shm
for device in null zero full random urandom tty fuse net/tun; do
	if [ -c "/dev/$device" ]; then
		cp -a "/dev/$device" "dev/$device"
	fi
done
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin
ln -s fd/1 dev/stdout
ln -s fd/2 dev/stderr

pivot_root . mnt
cd /
umount --lazy /mnt
hash -r

echo lab >/proc/sys/kernel/hostname
printf '127.0.0.1 localhost\n%s lab\n' "$address" >/etc/hosts
sed -i 's/^hosts:.*/hosts: files/' /etc/nsswitch.conf
: >/etc/resolv.conf
ip link set lo up
ip address add "$address/32" dev lo

# Standard input is a pipe from the owner. Its end, however the owner died, ends process 1, and
# the kernel then kills the rest. A byte on it means "carry on without me". With SIGCHLD ignored,
# the kernel reaps the orphans.
exec python3 -I -S -c '
import os, signal
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
signal.signal(signal.SIGINT, signal.SIG_DFL)
os.write(1, b"ready\n")
if os.read(0, 1):
    signal.pause()
'
