format: cephtrace-profile/1
build_id: e7bb2e7a5e27bab9fccf6f9796d54fb65ff24ee6
architecture: aarch64
file: ceph-osd
ceph_version: "18.2.7"
constants:
  point_delayed: 4
  point_started: 8
  point_sent_to_peers: 16
  point_commit_sent: 32
  access_write: 20
  access_pg: 32
  access_cache: 64
  osd_pointer: 28349272
  tracker_flag: 3956
probes:
- name: client.start
  source: client
  group: client
  function: Objecter::_session_op_assign
  sites:
  - {offset: 0x9f1ee4, bytes: "3f 23 03 d5 ff 43 02 d1", args: {this: x0, op: x2}}
  fields: &probe1
    objecter: [ptr, this]
    op: [ptr, op]
    entity: [u8, this, 24, 64]
    client: [s64, this, 24, 72]
    incarnation: [s32, this, 148]
    fsid: {kind: bytes, data: [addr, this, 32, 380], count: 16, max: 16}
    tid: [u64, op, 1144]
    attempts: [s32, op, 1152]
    proxied_entity: [u8, op, 1208]
    proxied_client: [s64, op, 1216]
    proxied_incarnation: [s32, op, 1232]
    proxied_tid: [u64, op, 1224]
    flags: [s32, op, 40]
    paused: [bool, op, 437]
    pool: [s64, op, 80]
    pg_count: [u32, op, 336]
    pg_pool: [u64, op, 312]
    pg_seed: [u32, op, 320]
    osd: [s32, op, 440]
    acting: {kind: array, data: [ptr, op, 376], end: [ptr, op, 384], stride: 4, max: 32, fields: {
      value: [s32, item, 0]}}
    object: {kind: bytes, data: [ptr, op, 48], count: [u64, op, 56], inline: 32, max: 2048}
    namespace: {kind: bytes, data: [ptr, op, 120], count: [u64, op, 128], inline: 32, max: 2048}
    snapshot: [u64, op, 792]
    ops: {kind: array, data: [ptr, op, 464], count: [u64, op, 472], stride: 152, max: 32, fields: {
      code: [u16, item, 0],
      offset: [u64, item, 6],
      length: [u64, item, 14],
      call: {kind: case, when: code, in: [5121], fields: {
        class_length: [u8, item, 6],
        method_length: [u8, item, 7],
        input: {kind: list, data: [ptr, item, 80], end: [addr, item, 80], next: 0, max: 1, fields: {
          bytes: {kind: bytes, data: [ptr, item, 8, 32], skip: [u32, item, 16], count: [u32, item, 20], max: 510}}}}}}}
- name: client.reply
  source: client
  group: client
  function: Objecter::handle_osd_op_reply
  sites:
  - {offset: 0xa09120, bytes: "3f 23 03 d5 fd 7b ba a9", args: {this: x0, m: x1}}
  fields:
    objecter: [ptr, this]
    tid: [u64, m, 32]
    attempt: [s32, m, 452]
    result: [s32, m, 400]
- name: client.finish
  source: client
  group: client
  function: Objecter::_finish_op
  sites:
  - {offset: 0xa01ca0, bytes: "3f 23 03 d5 ff 43 02 d1", args: {this: x0, op: x1, r: [u32, x2]}}
  fields:
    <<: *probe1
    cancel_result: [s32, r]
- name: client.map
  source: client
  group: client
  function: Objecter::handle_osd_map
  sites:
  - {offset: 0xa06000, bytes: "3f 23 03 d5 fd 7b ba a9", args: {this: x0}}
  fields:
    objecter: [ptr, this]
    last_tid: [u64, this, 136]
- name: osd.done
  source: osd
  group: timeline
  function: OpRequest::_unregistered
  sites:
  - {offset: 0xff5804, bytes: "3f 23 03 d5 fd 7b bb a9", args: {this: x0}}
  fields:
    request: [ptr, this]
    received_s: [u32, this, 280, 200]
    received_ns: [u32, this, 280, 204]
    tracked: [s32, this, 148]
    points: [u8, this, 376]
    last_point: [u8, this, 377]
    dequeued_s: [u32, this, 392]
    dequeued_ns: [u32, this, 396]
    entity: [u8, this, 288]
    client: [s64, this, 296]
    incarnation: [s32, this, 312]
    tid: [u64, this, 304]
    type: [u16, this, 280, 40]
    sender: [u64, this, 280, 61]
    row: {kind: case, when: type, in: [42, 112, 108, 110], fields: {
      osd: [s64, this, 280, 232, 72, 72],
      fsid: {kind: bytes, data: [addr, this, 280, 232, 72, 176, 364], count: 16, max: 16},
      throttled_s: [u32, this, 280, 216],
      throttled_ns: [u32, this, 280, 220],
      all_read_s: [u32, this, 280, 224],
      all_read_ns: [u32, this, 280, 228],
      events: {kind: array, data: [ptr, this, 64], end: [ptr, this, 72], stride: 40, max: 200, fields: {
        seconds: [u32, item, 0],
        nanoseconds: [u32, item, 4],
        name: {kind: bytes, data: [ptr, item, 8], count: [u64, item, 16], inline: 32, max: 256}}}}}
    client_op: {kind: case, when: type, in: [42], fields: {
      connection: [ptr, this, 280, 232],
      message_tid: [u64, this, 280, 32],
      access: [u64, this, 248],
      flags: [u32, this, 280, 320],
      attempt: [s32, this, 280, 332],
      pool: [u64, this, 280, 464],
      seed: [u32, this, 280, 472],
      shard: [s8, this, 280, 480],
      encoded: [bool, this, 280, 521],
      decoded: {kind: case, when: encoded, in: [0], fields: {
        object: {kind: bytes, data: [ptr, this, 280, 336], count: [u64, this, 280, 344], inline: 32, max: 2048},
        namespace: {kind: bytes, data: [ptr, this, 280, 400], count: [u64, this, 280, 408], inline: 32, max: 2048},
        snapshot: [u64, this, 280, 368],
        object_hash: [u32, this, 280, 376],
        ops: {kind: array, data: [ptr, this, 280, 528], end: [ptr, this, 280, 536], stride: 152, max: 32, fields: {
          code: [u16, item, 0],
          flags: [u32, item, 2],
          offset: [u64, item, 6],
          length: [u64, item, 14],
          result: [s32, item, 144],
          output_bytes: [u32, item, 136],
          call: {kind: case, when: code, in: [5121], fields: {
            class_length: [u8, item, 6],
            method_length: [u8, item, 7],
            input: {kind: list, data: [ptr, item, 80], end: [addr, item, 80], next: 0, max: 1, fields: {
              bytes: {kind: bytes, data: [ptr, item, 8, 32], skip: [u32, item, 16], count: [u32, item, 20], max: 510}}}}}}}}}}}
    replica_write: {kind: case, when: type, in: [112], fields: {
      data_bytes: [u32, this, 280, 54],
      pool: [u64, this, 280, 352],
      seed: [u32, this, 280, 360],
      encoded: [bool, this, 280, 408],
      decoded: {kind: case, when: encoded, in: [0], fields: {
        object: {kind: bytes, data: [ptr, this, 280, 424], count: [u64, this, 280, 432], inline: 32, max: 2048},
        namespace: {kind: bytes, data: [ptr, this, 280, 488], count: [u64, this, 280, 496], inline: 32, max: 2048},
        snapshot: [u64, this, 280, 456]}}}}
    shard_write: {kind: case, when: type, in: [108], fields: {
      front_bytes: [u32, this, 280, 46],
      data_bytes: [u32, this, 280, 54],
      pool: [u64, this, 280, 312],
      seed: [u32, this, 280, 320],
      shard: [s8, this, 280, 328],
      backend_tid: [u64, this, 280, 352],
      version: [u64, this, 280, 1640],
      entity: [u8, this, 280, 360],
      client: [s64, this, 280, 368],
      incarnation: [s32, this, 280, 384],
      tid: [u64, this, 280, 376],
      object: {kind: bytes, data: [ptr, this, 280, 392], count: [u64, this, 280, 400], inline: 32, max: 2048},
      namespace: {kind: bytes, data: [ptr, this, 280, 456], count: [u64, this, 280, 464], inline: 32, max: 2048},
      snapshot: [u64, this, 280, 424]}}
    shard_read: {kind: case, when: type, in: [110], fields: {
      pool: [u64, this, 280, 312],
      seed: [u32, this, 280, 320],
      shard: [s8, this, 280, 328],
      backend_tid: [u64, this, 280, 352],
      reads: {kind: array, data: [addr, this, 280, 384, 32], count: [u64, this, 280, 400], stride: 152, max: 1, fields: {
        object: {kind: bytes, data: [ptr, item, 0], count: [u64, item, 8], inline: 32, max: 2048},
        namespace: {kind: bytes, data: [ptr, item, 64], count: [u64, item, 72], inline: 32, max: 2048},
        snapshot: [u64, item, 32],
        extents: {kind: list, data: [ptr, item, 128], end: [addr, item, 128], next: 0, max: 32, fields: {
          offset: [u64, item, 16],
          length: [u64, item, 24]}}}}}}
    shard_write_reply: {kind: case, when: type, in: [109], fields: {
      osd: [s64, this, 280, 232, 72, 72],
      pool: [u64, this, 280, 312],
      seed: [u32, this, 280, 320],
      shard: [s8, this, 280, 348],
      backend_tid: [u64, this, 280, 352]}}
    shard_read_reply: {kind: case, when: type, in: [111], fields: {
      osd: [s64, this, 280, 232, 72, 72],
      pool: [u64, this, 280, 312],
      seed: [u32, this, 280, 320],
      shard: [s8, this, 280, 348],
      backend_tid: [u64, this, 280, 352]}}
- name: osd.queued
  source: osd
  group: in_flight
  function: OSD::enqueue_op
  sites:
  - {offset: 0x6545e0, bytes: "3f 23 03 d5 ff 43 04 d1", args: {op: x2, this: x0}}
  fields:
    request: [ptr, op, 0]
    received_s: [u32, op, 0, 280, 200]
    received_ns: [u32, op, 0, 280, 204]
    tracked: [s32, op, 0, 148]
    entity: [u8, op, 0, 288]
    client: [s64, op, 0, 296]
    incarnation: [s32, op, 0, 312]
    tid: [u64, op, 0, 304]
    type: [u16, op, 0, 280, 40]
    sender: [u64, op, 0, 280, 61]
    row: {kind: case, when: type, in: [42, 112, 108, 110], fields: {
      osd: [s32, this, 2104],
      fsid: {kind: bytes, data: [addr, this, 600, 380], count: 16, max: 16},
      throttled_s: [u32, op, 0, 280, 216],
      throttled_ns: [u32, op, 0, 280, 220],
      all_read_s: [u32, op, 0, 280, 224],
      all_read_ns: [u32, op, 0, 280, 228]}}
    client_op: {kind: case, when: type, in: [42], fields: {
      flags: [u32, op, 0, 280, 320],
      attempt: [s32, op, 0, 280, 332],
      pool: [u64, op, 0, 280, 464],
      seed: [u32, op, 0, 280, 472],
      shard: [s8, op, 0, 280, 480]}}
    replica_write: {kind: case, when: type, in: [112], fields: {
      data_bytes: [u32, op, 0, 280, 54],
      pool: [u64, op, 0, 280, 352],
      seed: [u32, op, 0, 280, 360]}}
    shard_write: {kind: case, when: type, in: [108], fields: {
      pool: [u64, op, 0, 280, 312],
      seed: [u32, op, 0, 280, 320],
      shard: [s8, op, 0, 280, 328],
      backend_tid: [u64, op, 0, 280, 352],
      version: [u64, op, 0, 280, 1640],
      entity: [u8, op, 0, 280, 360],
      client: [s64, op, 0, 280, 368],
      incarnation: [s32, op, 0, 280, 384],
      tid: [u64, op, 0, 280, 376]}}
    shard_read: {kind: case, when: type, in: [110], fields: {
      pool: [u64, op, 0, 280, 312],
      seed: [u32, op, 0, 280, 320],
      shard: [s8, op, 0, 280, 328],
      backend_tid: [u64, op, 0, 280, 352]}}
- name: osd.answered
  source: osd
  group: errors
  function: "OSDService::reply_op_error(OpRequestRef, int, eversion_t, version_t, std::vector<pg_log_op_return_item_t, std::allocator<pg_log_op_return_item_t>>)"
  sites:
  - {offset: 0x618de0, bytes: "3f 23 03 d5 ff 83 02 d1", args: {op@0: [u64, x1, 0], err: [u32, x2]}}
  fields:
    request: [ptr, op@0]
    received_s: [u32, op@0, 280, 200]
    received_ns: [u32, op@0, 280, 204]
    result: [s32, err]
- name: osd.logged
  source: osd
  group: errors
  function: PrimaryLogPG::record_write_error
  sites:
  - {offset: 0x772160, bytes: "3f 23 03 d5 fd 7b ba a9", args: {op@0: [u64, x1, 0], r: [u32, x4]}}
  fields:
    request: [ptr, op@0]
    received_s: [u32, op@0, 280, 200]
    received_ns: [u32, op@0, 280, 204]
    result: [s32, r]
- name: osd.proxied
  source: osd
  group: errors
  function: PrimaryLogPG::do_proxy_read
  sites:
  - {offset: 0x7615a0, bytes: "3f 23 03 d5 fd 7b ba a9", args: {op@0: [u64, x1, 0]}}
  fields: &probe9
    request: [ptr, op@0]
    received_s: [u32, op@0, 280, 200]
    received_ns: [u32, op@0, 280, 204]
- name: osd.proxied_chunks
  source: osd
  group: errors
  function: PrimaryLogPG::do_proxy_chunked_read
  sites:
  - {offset: 0x763a08, bytes: "3f 23 03 d5 fd 7b ba a9", args: {op@0: [u64, x1, 0]}}
  fields:
    <<: *probe9
- name: osd.redirected
  source: osd
  group: errors
  function: PrimaryLogPG::do_cache_redirect
  sites:
  - {offset: 0x761044, bytes: "3f 23 03 d5 ff 03 05 d1", args: {op@0: [u64, x1, 0]}}
  fields:
    <<: *probe9
- name: osd.reply
  source: osd
  group: results
  function: MOSDOpReply::encode_payload
  sites:
  - {offset: 0x687180, bytes: "3f 23 03 d5 ff 83 02 d1", args: {this: x0}}
  fields:
    connection: [ptr, this, 232]
    message_tid: [u64, this, 32]
    attempt: [s32, this, 452]
    result: [s32, this, 400]
- name: osd.shards
  source: osd
  group: ec
  function: "OSDService::send_message_osd_cluster( std::vector<std::pair<int, Message*>, std::allocator<std::pair<int, Message*>>>&, epoch_t)"
  sites:
  - {offset: 0x63d2a4, bytes: "3f 23 03 d5 ff 43 03 d1", args: {this: x0, messages: x1}}
  fields:
    osd: [s32, this, 32]
    messages: {kind: array, data: [ptr, messages, 0], end: [ptr, messages, 8], stride: 16, max: 32, fields: {
      osd: [s32, item, 0],
      type: [u16, item, 8, 40],
      write: {kind: case, when: type, in: [108], fields: {
        pool: [u64, item, 8, 312],
        seed: [u32, item, 8, 320],
        shard: [s8, item, 8, 328],
        backend_tid: [u64, item, 8, 352],
        version: [u64, item, 8, 1640],
        entity: [u8, item, 8, 360],
        client: [s64, item, 8, 368],
        incarnation: [s32, item, 8, 384],
        tid: [u64, item, 8, 376]}},
      read: {kind: case, when: type, in: [110], fields: {
        pool: [u64, item, 8, 312],
        seed: [u32, item, 8, 320],
        shard: [s8, item, 8, 328],
        backend_tid: [u64, item, 8, 352],
        reads: {kind: array, data: [addr, item, 8, 384, 32], count: [u64, item, 8, 400], stride: 152, max: 1, fields: {
          object_hash: [u32, item, 40]}}}}}}
- name: osd.reading
  source: osd
  group: ec
  function: PrimaryLogPG::OpContext::start_async_reads
  sites:
  - {offset: 0x750920, bytes: "3f 23 03 d5 ff c3 01 d1", args: {this: x0}}
  fields:
    entity: [u8, this, 8]
    client: [s64, this, 16]
    incarnation: [s32, this, 32]
    tid: [u64, this, 24]
    object_hash: [u32, this, 1480, 40]
- name: osd.submit
  source: osd
  group: store
  function: BlueStore::queue_transactions
  sites:
  - {offset: 0xbb0490, bytes: "3f 23 03 d5 ff 43 07 d1", args: {op@0: [u64, x3, 0], tls: x2}}
  fields:
    <<: *probe9
    type: [u16, op@0, 280, 40]
    replica_write: {kind: case, when: type, in: [112], fields: {
      transaction: {kind: list, data: [ptr, tls, 0, 424], end: [addr, tls, 0, 424], next: 0, max: 4, fields: {
        bytes: {kind: bytes, data: [ptr, item, 8, 32], skip: [u32, item, 16], count: [u32, item, 20], max: 2304}}}}}
    shard_write: {kind: case, when: type, in: [108], fields: {
      transaction: {kind: list, data: [ptr, tls, 0, 160], end: [addr, tls, 0, 160], next: 0, max: 4, fields: {
        bytes: {kind: bytes, data: [ptr, item, 8, 32], skip: [u32, item, 16], count: [u32, item, 20], max: 2304}}}}}
- name: osd.io_submitted
  source: osd
  group: store
  function: BlueStore::_txc_aio_submit
  sites:
  - {offset: 0xb72ea0, bytes: "3f 23 03 d5 ff 43 02 d1", args: {txc: x1}}
  fields:
    context: [ptr, txc]
- name: osd.io_done
  source: osd
  group: store
  function: BlueStore::_txc_finish_io
  sites:
  - {offset: 0xbadd40, bytes: "3f 23 03 d5 ff 83 02 d1", args: {txc: x1}}
  fields:
    context: [ptr, txc]
- name: osd.committed
  source: osd
  group: store
  function: BlueStore::_txc_committed_kv
  sites:
  - {offset: 0xbacd10, bytes: "3f 23 03 d5 ff c3 02 d1", args: {txc: x1}}
  fields:
    context: [ptr, txc]
    sequencer: [ptr, txc, 16]
- name: osd.event
  source: osd
  group: untracked
  function: TrackedOp::mark_event
  sites:
  - {offset: 0x9d4d40, bytes: "3f 23 03 d5 ff 03 04 d1", args: {this: x0, event@8: x2, event@0: x1}}
  fields:
    request: [ptr, this]
    received_s: [u32, this, 280, 200]
    received_ns: [u32, this, 280, 204]
    tracked: [s32, this, 148]
    type: [u16, this, 280, 40]
    name: {kind: bytes, data: [ptr, event@8], count: [u64, event@0], max: 256}
- name: osd.timer
  source: osd
  group: timers
  function: BlueStore::log_latency
  sites:
  - {offset: 0xbae770, bytes: "54 55 06 94 f8 21 60 1e", args: {name: [addr, pc, 11621224], l: [u64, sp, 80]}}
  - {offset: 0xbeca40, bytes: "3f 23 03 d5 ff c3 02 d1", args: {name: x1, l: x3}}
  fields:
    name: {kind: cstring, data: [ptr, name], max: 64}
    duration_ns: [u64, l, 0]
- name: osd.lazy_timer
  source: osd
  group: timers
  function: BlueStore::log_latency_fn
  sites:
  - {offset: 0xbeeda0, bytes: "3f 23 03 d5 ff 83 03 d1", args: {name: x1, l: x3}}
  fields:
    name: {kind: cstring, data: [ptr, name], max: 64}
    duration_ns: [u64, l, 0]
