format: cephtrace-profile/1
build_id: ffde14d41d441bafb84ffeff9247591d34093313
architecture: aarch64
file: librados.so.2
probes: []  # This file has nothing to probe.
