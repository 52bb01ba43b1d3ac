format: cephtrace-profile/2
build_id: 45942077dca8e1b0563f7a9c2d84be6f10c3a5d7
architecture: x86_64
file: ceph-osd
probes: []  # This file has nothing to probe.
lists:
- name: requests
  root: osd
  pointer: 0x1cce5a0
  steps:
  - {name: shard, kind: array, data: [ptr,osd,3520], end: [ptr,osd,3528], stride: 8}
  - {name: op, kind: linked, data: [ptr,shard,0,48], end: [addr,shard,0,48], next: 0, previous: 8, element: -24}
  fields: {request: [addr,op,0], type: [u16,op,264,40]}
- name: ops
  root: this
  steps:
  - {name: session, kind: tree, data: [ptr,this,16], end: [addr,this,8], count: [u64,this,40], left: 16, right: 24, parent: 8, element: 32}
  - {name: entry, kind: linked, data: [ptr,session,8,16], count: [u64,session,8,24], next: 0, element: 8}
  - {name: op, kind: pointer, data: [ptr,entry,8]}
  - {name: part, kind: array, data: [ptr,op,64], count: [u32,op,72], stride: 152}
  fields: {osd: [s32,session,0], code: [u16,part,0]}
- name: only_the_root
  root: this
