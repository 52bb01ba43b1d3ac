format: cephtrace-profile/1
build_id: 829c9ba143a6d3924f3603edd854c2414b412334
architecture: x86_64
file: ceph-mds
probes:
- name: mds.started
  group: mds_daemon
  sites:
  - {offset: 0x3aa874, bytes: "41574156", args: {req: rdx, this: rsi}}
  fields: {entity: [u8,req,0,60], client: [u64,req,0,61], tid: [u64,req,0,32], mds: [s32,this,0,1504],
    fsid: {data: [addr,this,0,4304,416], count: 16, max: 16},
    mds_op: [u32,req,0,334], inode: [u64,req,0,488],
    path: {data: [ptr,req,0,496], count: [u64,req,0,504], inline: 32, max: 4096},
    inode2: [u64,req,0,568],
    path2: {data: [ptr,req,0,576], count: [u64,req,0,584], inline: 32, max: 4096},
    retries: [u32,req,0,410], forwards: [u32,req,0,414], received_s: [u32,req,0,200], received_ns: [u32,req,0,204]}
- name: mds.early_reply
  group: mds_daemon
  sites:
  - {offset: 0x475770, bytes: f30f1efa, args: {mut: rsi}}
  fields: {<<: &early_reply-1 {entity: [u8,mut,240], client: [s64,mut,248], tid: [u64,mut,256]},
    result: [u64,mut,840]}
- name: mds.unsafe
  group: mds_daemon
  sites:
  - {offset: 0x475770, bytes: f30f1efa, args: {mut: rsi, this: rdi}}
  fields: {<<: *early_reply-1, mds: [s32,this,120,1504],
    fsid: {data: [addr,this,120,4304,416], count: 16, max: 16},
    mds_op: [u32,mut,648,334], inode: [u64,mut,648,488],
    path: {data: [ptr,mut,648,496], count: [u64,mut,648,504], inline: 32, max: 4096}}
- name: mds.reply
  group: mds_daemon
  sites:
  - {offset: 0x2bdf90, bytes: f30f1efa, args: {mdr: rsi, r: [u32,rdx]}}
  fields: {<<: &reply-2 {entity: [u8,mdr,0,240], client: [s64,mdr,0,248], tid: [u64,mdr,0,256]},
    result: [s32,r]}
- name: mds.forwarded
  group: mds_daemon
  sites:
  - {offset: 0x3cdbc4, bytes: "41564155", args: {mdr: rsi, who: [u32,rdx]}}
  fields: {<<: *reply-2, to: [s32,who]}
- name: mds.killed
  group: mds_daemon
  sites:
  - {offset: 0x3ab480, bytes: f30f1efa, args: {mdr: rsi}}
  fields: *reply-2
spans:
- {name: mds.request, start: [mds.started], end: [mds.early_reply, mds.reply, mds.forwarded], cancel: [mds.killed], key: [entity, client, tid], lone_ends: false}
- {name: mds.journal, start: [mds.unsafe], end: [mds.reply], cancel: [mds.killed], key: [entity, client, tid], lone_ends: false}
