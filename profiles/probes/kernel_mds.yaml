# The kernel client's requests to an MDS. BTF gives the layouts, so there are no probes for symgen:
# bpf/kernel_mds.bpf.c has the programs, and tracer/capture/probe/kernel_probes.c attaches them.
format: cephtrace-probes/1
source: mds
kernel_module: ceph
order: 60
groups:
  mds:
    use: always
    gives: the kernel client's requests to an MDS
    costs: 4 or 5 kprobe hits a request, and 1 for any other message
