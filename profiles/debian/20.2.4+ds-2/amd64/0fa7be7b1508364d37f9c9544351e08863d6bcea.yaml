format: cephtrace-profile/1
build_id: 0fa7be7b1508364d37f9c9544351e08863d6bcea
architecture: x86_64
file: librados.so.2
probes: []  # This file has nothing to probe.
