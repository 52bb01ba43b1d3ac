#!/bin/busybox sh
# shellcheck shell=dash
# Process 1 of a virtual machine: builds a root from the host's files, runs /job/script in it,
# and powers off. vm.py puts it in the initramfs.
set -eu

if [ $$ -ne 1 ]; then
	echo "$0 is the init of a virtual machine; see vm.py" >&2
	exit 2
fi
/bin/busybox --install -s /bin
trap 'sync; poweroff -f' EXIT

mkdir -p /proc /dev /exported /results /guest
mount -t proc proc /proc
mount -t devtmpfs devtmpfs /dev
for module in /modules/*.ko; do
	insmod "$module"
done

share() {
	mkdir -p "$2"
	mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,$3" "$1" "$2"
}

share results /results cache=none
share root /exported ro,cache=loose

# The top level is in memory, so that it can have mount points which the exported root lacks.
mount -t tmpfs -o mode=755 tmpfs /guest
cd /guest
mkdir proc sys dev run tmp mnt cephtrace shared kernel job
chmod 1777 tmp
for entry in /exported/*; do
	name=${entry##*/}
	if [ -e "$name" ]; then
		continue
	elif [ -L "$entry" ]; then
		cp -P "$entry" "$name"
	elif [ -d "$entry" ]; then
		mkdir "$name"
		mount --bind "$entry" "$name"
	fi
done
share checkout cephtrace ro,cache=loose
share kernel kernel ro,cache=loose
share shared shared cache=none
mount -t proc proc proc
mount -t sysfs sysfs sys
mount -t devtmpfs devtmpfs dev
mkdir -p dev/shm
mount -t tmpfs tmpfs dev/shm
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin
ln -s fd/1 dev/stdout
ln -s fd/2 dev/stderr
cp /job/script job/script
ip link set lo up

status=0
env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/tmp LC_ALL=C.UTF-8 MODPROBE_OPTIONS='-d /kernel' \
	/bin/chroot /guest /bin/sh /job/script </dev/null >>/results/stdout 2>>/results/stderr ||
	status=$?
echo "$status" >/results/status
