format: cephtrace-profile/1
build_id: 23e0421993800fac03abc1897ee425fb50a59988
architecture: aarch64
file: librbd.so.1
probes: []  # This file has nothing to probe.
