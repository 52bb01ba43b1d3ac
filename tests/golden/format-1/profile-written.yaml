format: cephtrace-profile/1
build_id: 45942077dca8e1b0563f7a9c2d84be6f10c3a5d7
architecture: x86_64
file: librados.so.2.0.0
ceph_version: "18.2.7"
constants:
  op_size: 152
  no_pool: -1
probes:
- name: client.start
  function: Objecter::_session_op_assign
  sites:
  - {offset: 0x1234f4, bytes: "41574156", args: {this: rdi, op: rdx, r: 0, x: [u32,rsp,8]}}
  - {offset: 0x2abc10, bytes: "55", args: {op: [ptr,rbp,-72], r: -2, pg@8: [s32,rsi], "&s": [addr,rsp,16]}}
  fields: {objecter: [ptr,this], tid: [u64,op,1040], client: [s64,this,32,1352], result: [s32,r],
    flags: [u3@5,op,12], bias: [s4,op,13], paused: [bool,op,14], weight: [f32,op,16],
    load: [f64,op,24], target: [addr,op,40], seed: [u32,pg@8], lost: [u8,optimized_out,0],
    state: {kind: scalar, value: [u32,op,8], names: {IDLE: 0, "ON": 1, FAILED: 255}},
    object: {data: [ptr,op,48], count: [u64,op,56], inline: 32, max: 2048},
    fsid: {data: [addr,this,16,200], count: 16, max: 16},
    reason: {kind: cstring, data: [ptr,"&s",0], max: 64},
    acting: {data: [ptr,op,336], end: [ptr,op,344], stride: 4, max: 32, fields: {osd: [s32,item,0]}},
    stamps: {data: [addr,op,600], count: 3, stride: 8, max: 3, fields: {ns: [u64,item,0]}},
    ops: {data: [ptr,op,400], count: [u64,op,408], stride: 152, max: 32, fields: {code: [u16,item,0],
      call: {when: code, in: [5121,5122], fields: {
        input: {data: [ptr,item,48], end: [addr,item,48], next: 0, max: 1, fields: {
          bytes: {data: [ptr,item,8,32], skip: [u32,item,16], count: [u32,item,20], max: 510}}}}}}},
    waiters: {data: [u64,x], next: -16, max: 255, fields: {}}}
- name: my-probe
  group: extra
  function: "ceph::buffer::list::operator[](unsigned int) const"
  sites:
  - {offset: 0x40, bytes: 4889e54157415641554154534883ec18}
- name: begin
  function: lock
  sites:
  - {offset: 0x80, bytes: "4157", args: {m: rdi}}
  fields: {<<: &begin-1 {id: [u64,m,0],
      owner: {data: [ptr,m,8], count: [u64,m,16], max: 32},
      depth: [u8,m,24]},
    deep: {when: depth, in: 2, fields: {
      next: {data: [ptr,m,32], next: 0, max: 2, fields: {}}}}}
- name: cache.done
  group: user
  function: unlock
  sites:
  - {offset: 0x90, bytes: "4157", args: {m: rdi}}
  fields: {<<: *begin-1,
    waits: {data: [addr,m,40], count: 2, stride: 4, max: 2, fields: {}}}
- name: osd.idle
  function: idle
  sites:
  - {offset: 0xa0, bytes: "90", semaphore: 0x4010}
spans:
- {name: held, start: [begin], end: [cache.done], key: [id, owner], lone_ends: false}
- {name: between, start: [cache.done], end: [begin]}
