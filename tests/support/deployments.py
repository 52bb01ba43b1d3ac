"""Containers with the names, arguments, variables and mounts that cephadm and Rook give them."""

import os
import shutil
import subprocess
import uuid
from pathlib import Path

import yaml

from cluster import Cluster, wait_until
from support.podman import Podman
from support.programs import REPOSITORY
from support.tracing import TIMEOUT_S

# A tracer on the host sees the clusters of other tests too, none of which has these.
CEPHADM_OSD, ROOK_OSDS = 20, (21, 22)
OSDS = (CEPHADM_OSD, *ROOK_OSDS)
NAMESPACE = "rook-ceph"
AS_CEPH = ("--setuser", "ceph", "--setgroup", "ceph")


def pod_of(osd):
    return f"rook-ceph-osd-{osd}-7d9c6b5f48-x2x4q"


def cephadm_options(entrypoint=None, privileged=False):
    """What cephadm puts before a service's own options."""
    return ["--rm", "--ipc=host", "--stop-signal=SIGTERM", "--init",
            f"--env=NODE_NAME={os.uname().nodename}",
            *([f"--entrypoint={entrypoint}"] if entrypoint else []),
            *(["--privileged", "--group-add=disk"] if privileged else [])]


class DeployedCluster(Cluster):
    """Its OSDs are in podman, and `containers` has what podman says of each daemon's."""

    podman = None

    def stop(self):
        try:
            if self.podman:
                self.podman.__exit__()
        finally:
            self.podman = None
            super().stop()

    @property
    def image(self):
        """The release's root as the lower layer of an overlay, which spares importing it."""
        return ("--rootfs", f"{self.root.path}:O")

    def _create_osds(self):
        self.podman, self.containers, self._attempts = Podman(self), {}, dict.fromkeys(OSDS, 0)
        self.conf = shutil.copy(self.host_path("/etc/ceph/ceph.conf"), self.shared / "config")
        self.output(["install", "-d", "-o", "ceph", "/shared/run", "/shared/log"])
        script = """set -e; data=/shared/osd.$1; mkdir "$data"; ceph osd new "$2" "$1"
                    ceph-osd --mkfs --no-mon-config --id "$1" --osd-uuid "$2" --osd-data "$data"
                    chown -R ceph: "$data" """
        makers = [self.popen(["sh", "-c", script, "sh", osd, uuid.uuid4()], text=True,
                             stdout=subprocess.PIPE, stderr=subprocess.STDOUT) for osd in OSDS]
        for osd, maker in zip(OSDS, makers):
            output, _ = maker.communicate(timeout=3 * TIMEOUT_S)
            assert maker.returncode == 0, output
            socket = self.host_path(self.daemon(f"osd.{osd}").socket)
            socket.symlink_to(f"../../shared/run/{socket.name}")
            self.start_container(osd)
        self.wait_active(*OSDS)

    def _mounts(self, daemon):
        kind, identity = daemon.split(".", 1)
        (self.shared / daemon).mkdir(exist_ok=True)
        return [f"--volume={self.shared / source}:{target}" for source, target in (
            ("run", "/var/run/ceph"), ("log", "/var/log/ceph"),
            (daemon, f"/var/lib/ceph/{kind}/ceph-{identity}"))]

    def start_as_cephadm(self, daemon):
        kind = daemon.partition(".")[0]
        self.containers[daemon] = self.podman.start(
            f"ceph-{self.fsid}-{daemon}".replace(".", "-"),
            *cephadm_options(f"/usr/bin/ceph-{kind}", privileged=kind == "osd"), "--net=host",
            *self._mounts(daemon), f"--volume={self.conf}:/etc/ceph/ceph.conf", *self.image,
            "-n", daemon, "-f", *AS_CEPH, "--default-log-to-file=false",
            "--default-log-to-stderr=true", slice_=f"ceph-{self.fsid}@{daemon}.service")

    def start_as_rook(self, osd):
        """The first is named as by CRI-O. The second's name tells nothing, as under containerd.

        Rook's ceph.conf has no fsid, and on the host's network a pod has the node's name.
        """
        conf, pod, attempt = self.shared / "override", pod_of(osd), self._attempts[osd]
        conf.write_text(Path(self.conf).read_text().replace(f"fsid = {self.fsid}\n", ""))
        self._attempts[osd] += 1
        name = (f"k8s_osd_{pod}_{NAMESPACE}_{self.fsid}_{attempt}" if osd == ROOK_OSDS[0]
                else f"anonymous-{attempt}")
        self.containers[f"osd.{osd}"] = self.podman.start(
            name, "--rm", "--privileged", "--net=host", "--uts=host", f"--env=POD_NAME={pod}",
            f"--env=POD_NAMESPACE={NAMESPACE}", f"--env=ROOK_OSD_ID={osd}",
            f"--env=CEPH_ARGS=-m {self.address}", *self._mounts(f"osd.{osd}"),
            f"--volume={conf}:/etc/ceph/ceph.conf", *self.image,
            "ceph-osd", "--foreground", "--id", osd, "--fsid", self.fsid, *AS_CEPH,
            "--crush-location=root=default host=node", "--default-log-to-file=false",
            "--default-log-to-stderr=true", slice_=f"kubepods/pod{osd}")

    def start_container(self, osd):
        if osd == CEPHADM_OSD:
            self.start_as_cephadm(f"osd.{osd}")
        else:
            self.start_as_rook(osd)

    def remove_container(self, osd):
        self.podman("rm", "--force", "--time=0", self.containers[f"osd.{osd}"]["Id"])
        self.ceph("osd", "down", osd, "--definitely-dead")

    def wait_active(self, *osds):
        for daemon in (self.daemon(f"osd.{osd}") for osd in osds):
            wait_until(lambda: (daemon.ask("status") or {}).get("state") == "active",
                       f"{daemon.name} to be active", 3 * TIMEOUT_S)


def shipped(name):
    return yaml.safe_load((REPOSITORY / "doc" / name).read_text())


def from_cephadm_spec(folder):
    """The options, arguments and mounts of the shipped service, whose data folder is FOLDER."""
    service = shipped("cephadm-service.yaml")
    spec = service["spec"]
    for name in spec["dirs"]:
        (folder / name).mkdir(parents=True, exist_ok=True)
        os.chown(folder / name, spec.get("uid") or 65534, spec.get("gid") or 65534)
    mounts = {target: folder / source for source, target in spec["volume_mounts"].items()}
    return ([*cephadm_options(spec.get("entrypoint"), spec.get("privileged")),
             *spec.get("args", []), *service["extra_container_args"]],
            service["extra_entrypoint_args"], mounts)


def from_daemonset(folder, node):
    """The same of the shipped DaemonSet, on a NODE whose root is FOLDER."""
    pod = shipped("daemonset.yaml")["spec"]["template"]["spec"]
    container, = pod["containers"]
    security, arguments = container["securityContext"], container["args"]
    options = [
        "--rm", "--network=none", "--hostname=cephtrace-5kq2w", *["--pid=host"] * pod["hostPID"],
        *["--read-only", "--read-only-tmpfs=false"] * security["readOnlyRootFilesystem"],
        f"--user={security['runAsUser']}",
        f"--memory={container['resources']['limits']['memory'].removesuffix('i')}",
        *(f"--cap-{change}={name}" for change in ("drop", "add")
          for name in security["capabilities"][change]),
        f"--security-opt=label=type:{security['seLinuxOptions']['type']}",
        f"--security-opt=apparmor={security['appArmorProfile']['type'].lower()}"]
    for variable in container["env"]:
        value = {"spec.nodeName": node}[variable["valueFrom"]["fieldRef"]["fieldPath"]]
        options.append(f"--env={variable['name']}={value}")
        arguments = [word.replace(f"$({variable['name']})", value) for word in arguments]
    sources = {volume["name"]: folder / volume["hostPath"]["path"].lstrip("/")
               for volume in pod["volumes"]}
    for source in sources.values():
        source.mkdir(parents=True, exist_ok=True)
    return options, arguments, {
        mount["mountPath"] + ":ro" * mount.get("readOnly", False): sources[mount["name"]]
        for mount in container["volumeMounts"]}
