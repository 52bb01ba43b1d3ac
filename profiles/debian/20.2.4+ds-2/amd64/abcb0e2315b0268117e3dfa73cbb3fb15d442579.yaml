format: cephtrace-profile/1
build_id: abcb0e2315b0268117e3dfa73cbb3fb15d442579
architecture: x86_64
file: librbd.so.1
probes: []  # This file has nothing to probe.
