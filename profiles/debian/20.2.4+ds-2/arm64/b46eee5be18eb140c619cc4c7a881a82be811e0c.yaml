format: cephtrace-profile/1
build_id: b46eee5be18eb140c619cc4c7a881a82be811e0c
architecture: aarch64
file: ceph-mds
probes:
- name: mds.started
  group: mds_daemon
  sites:
  - {offset: 0x30c200, bytes: 3f2303d5, args: {req: x1, this: x0}}
  fields: {entity: [u8,req,0,60], client: [u64,req,0,61], tid: [u64,req,0,32], mds: [s32,this,0,1512],
    fsid: {data: [addr,this,0,4352,424], count: 16, max: 16},
    mds_op: [u32,req,0,334], inode: [u64,req,0,488],
    path: {data: [ptr,req,0,496], count: [u64,req,0,504], inline: 32, max: 4096},
    inode2: [u64,req,0,568],
    path2: {data: [ptr,req,0,576], count: [u64,req,0,584], inline: 32, max: 4096},
    retries: [u32,req,0,410], forwards: [u32,req,0,414], received_s: [u32,req,0,200], received_ns: [u32,req,0,204]}
- name: mds.early_reply
  group: mds_daemon
  sites:
  - {offset: 0x3c6f00, bytes: 3f2303d5, args: {mut: x1}}
  fields: {<<: &early_reply-1 {entity: [u8,mut,256], client: [s64,mut,264], tid: [u64,mut,272]},
    result: [u64,mut,856]}
- name: mds.unsafe
  group: mds_daemon
  sites:
  - {offset: 0x3c6f00, bytes: 3f2303d5, args: {mut: x1, this: x0}}
  fields: {<<: *early_reply-1, mds: [s32,this,120,1512],
    fsid: {data: [addr,this,120,4352,424], count: 16, max: 16},
    mds_op: [u32,mut,664,334], inode: [u64,mut,664,488],
    path: {data: [ptr,mut,664,496], count: [u64,mut,664,504], inline: 32, max: 4096}}
- name: mds.reply
  group: mds_daemon
  sites:
  - {offset: 0x23a9c0, bytes: 3f2303d5, args: {mdr: x1, r: [u32,x2]}}
  fields: {<<: &reply-2 {entity: [u8,mdr,0,256], client: [s64,mdr,0,264], tid: [u64,mdr,0,272]},
    result: [s32,r]}
- name: mds.forwarded
  group: mds_daemon
  sites:
  - {offset: 0x32cf2c, bytes: 3f2303d5, args: {mdr: x1, who: [u32,x2]}}
  fields: {<<: *reply-2, to: [s32,who]}
- name: mds.killed
  group: mds_daemon
  sites:
  - {offset: 0x30ce60, bytes: 3f2303d5, args: {mdr: x1}}
  fields: *reply-2
spans:
- {name: mds.request, start: [mds.started], end: [mds.early_reply, mds.reply, mds.forwarded], cancel: [mds.killed], key: [entity, client, tid], lone_ends: false}
- {name: mds.journal, start: [mds.unsafe], end: [mds.reply], cancel: [mds.killed], key: [entity, client, tid], lone_ends: false}
