# Records every host of a cephadm cluster, as cephtrace.service does. Make the image with
# `make image`, name it below, and run: ceph orch apply -i cephadm-service.yaml
#
# On each host, /var/lib/ceph/FSID/container.cephtrace.HOST has two folders. `traces` has files of
# an hour, 2 GiB in all. Profiles that are put in `profiles` are used without a restart. Both
# outlast a restart and a redeploy; `ceph orch rm` deletes them. Pacific refuses this spec.
service_type: container
service_id: cephtrace
placement:
  host_pattern: "*"
spec:
  image: registry.example.com/cephtrace:1
  dirs:
    - traces
    - profiles
  volume_mounts:
    traces: /var/log/cephtrace
    profiles: /etc/cephtrace/profiles:ro
extra_entrypoint_args:
  - record
  - --wait
  - --output=/var/log/cephtrace/host.ctrace
  - --rotate-time=1h
  - --max-total=2G
extra_container_args:
  - --pid=host
  # cephadm passes --init, which podman refuses in the host's PID namespace.
  - --init=false
  # One spec serves all hosts, so the host's name cannot be given with --host-name.
  - --uts=host
  - --network=none
  - --read-only
  # If memory runs out, this goes before any OSD.
  - --memory=256m
  - --oom-score-adj=1000
  - --ulimit=core=0
  # Before Linux 5.11, add --ulimit=memlock=-1.
  - --cap-drop=ALL
  - --cap-add=BPF
  - --cap-add=PERFMON
  - --cap-add=SYS_PTRACE
  - --cap-add=DAC_READ_SEARCH
  - --cap-add=CHECKPOINT_RESTORE
  - --cap-add=LEASE
  - --cap-add=SYSLOG
  # cephadm gives the folders to `nobody`, and forgets `uid: 0` when it stores a spec.
  - --cap-add=DAC_OVERRIDE
  # For older kernels, kernel clients and TCP figures, and for the seccomp filter to allow bpf.
  - --cap-add=SYS_ADMIN
  - --security-opt=no-new-privileges
  # The default policies keep a container from reading the processes of others.
  - --security-opt=label=disable
  - --security-opt=apparmor=unconfined
