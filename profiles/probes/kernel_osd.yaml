# The kernel client's requests to OSDs. BTF gives the layouts, so there are no probes for symgen:
# bpf/kernel_osd.bpf.c has the programs, and tracer/capture/probe/kernel_probes.c attaches them.
format: cephtrace-probes/1
source: kernel
kernel_module: libceph
order: 50
groups:
  kernel:
    use: always
    gives: the kernel client's requests to OSDs
    costs: 2 kprobe hits a request
