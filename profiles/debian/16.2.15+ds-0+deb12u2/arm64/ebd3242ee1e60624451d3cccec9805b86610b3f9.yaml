format: cephtrace-profile/1
build_id: ebd3242ee1e60624451d3cccec9805b86610b3f9
architecture: aarch64
file: ceph-osd
ceph_version: "16.2.15"
constants:
  point_delayed: 4
  point_started: 8
  point_sent_to_peers: 16
  point_commit_sent: 32
  access_write: 20
  access_pg: 32
  access_cache: 64
  osd_pointer: 24140936
  tracker_flag: 3900
probes:
- name: client.start
  source: client
  group: client
  function: Objecter::_session_op_assign
  sites:
  - {offset: 0x88e0e0, bytes: "ff 03 02 d1 fd 7b 04 a9", args: {this: x0, op: x2}}
  fields: &probe1
    objecter: [ptr, this]
    op: [ptr, op]
    entity: [u8, this, 24, 176]
    client: [s64, this, 24, 184]
    incarnation: [s32, this, 148]
    fsid: {kind: bytes, data: [addr, this, 32, 372], count: 16, max: 16}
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
  - {offset: 0x8a2240, bytes: "ff 83 07 d1 e2 03 00 aa", args: {this: x0, m: x1}}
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
  - {offset: 0x89c020, bytes: "ff 03 02 d1 fd 7b 04 a9", args: {this: x0, op: x1, r: [u32, x2]}}
  fields:
    <<: *probe1
    cancel_result: [s32, r]
- name: client.map
  source: client
  group: client
  function: Objecter::handle_osd_map
  sites:
  - {offset: 0x89fda0, bytes: "fd 7b ba a9 fd 03 00 91", args: {this: x0}}
  fields:
    objecter: [ptr, this]
    last_tid: [u64, this, 136]
- name: osd.done
  source: osd
  group: timeline
  function: OpRequest::_unregistered
  sites:
  - {offset: 0xea87c0, bytes: "fd 7b bb a9 fd 03 00 91", args: {this: x0}}
  fields:
    request: [ptr, this]
    received_s: [u32, this, 232, 200]
    received_ns: [u32, this, 232, 204]
    tracked: [s32, this, 148]
    points: [u8, this, 328]
    last_point: [u8, this, 329]
    dequeued_s: [u32, this, 344]
    dequeued_ns: [u32, this, 348]
    entity: [u8, this, 240]
    client: [s64, this, 248]
    incarnation: [s32, this, 264]
    tid: [u64, this, 256]
    type: [u16, this, 232, 40]
    sender: [u64, this, 232, 61]
    row: {kind: case, when: type, in: [42, 112, 108, 110], fields: {
      osd: [s64, this, 232, 232, 72, 184],
      fsid: {kind: bytes, data: [addr, this, 232, 232, 72, 288, 356], count: 16, max: 16},
      throttled_s: [u32, this, 232, 216],
      throttled_ns: [u32, this, 232, 220],
      all_read_s: [u32, this, 232, 224],
      all_read_ns: [u32, this, 232, 228],
      events: {kind: array, data: [ptr, this, 64], end: [ptr, this, 72], stride: 40, max: 200, fields: {
        seconds: [u32, item, 0],
        nanoseconds: [u32, item, 4],
        name: {kind: bytes, data: [ptr, item, 8], count: [u64, item, 16], inline: 32, max: 256}}}}}
    client_op: {kind: case, when: type, in: [42], fields: {
      connection: [ptr, this, 232, 232],
      message_tid: [u64, this, 232, 32],
      access: [u64, this, 200],
      flags: [u32, this, 232, 320],
      attempt: [s32, this, 232, 332],
      pool: [u64, this, 232, 464],
      seed: [u32, this, 232, 472],
      shard: [s8, this, 232, 480],
      encoded: [bool, this, 232, 521],
      decoded: {kind: case, when: encoded, in: [0], fields: {
        object: {kind: bytes, data: [ptr, this, 232, 336], count: [u64, this, 232, 344], inline: 32, max: 2048},
        namespace: {kind: bytes, data: [ptr, this, 232, 400], count: [u64, this, 232, 408], inline: 32, max: 2048},
        snapshot: [u64, this, 232, 368],
        object_hash: [u32, this, 232, 376],
        ops: {kind: array, data: [ptr, this, 232, 528], end: [ptr, this, 232, 536], stride: 152, max: 32, fields: {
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
      data_bytes: [u32, this, 232, 54],
      pool: [u64, this, 232, 352],
      seed: [u32, this, 232, 360],
      encoded: [bool, this, 232, 408],
      decoded: {kind: case, when: encoded, in: [0], fields: {
        object: {kind: bytes, data: [ptr, this, 232, 424], count: [u64, this, 232, 432], inline: 32, max: 2048},
        namespace: {kind: bytes, data: [ptr, this, 232, 488], count: [u64, this, 232, 496], inline: 32, max: 2048},
        snapshot: [u64, this, 232, 456]}}}}
    shard_write: {kind: case, when: type, in: [108], fields: {
      front_bytes: [u32, this, 232, 46],
      data_bytes: [u32, this, 232, 54],
      pool: [u64, this, 232, 312],
      seed: [u32, this, 232, 320],
      shard: [s8, this, 232, 328],
      backend_tid: [u64, this, 232, 352],
      version: [u64, this, 232, 1568],
      entity: [u8, this, 232, 360],
      client: [s64, this, 232, 368],
      incarnation: [s32, this, 232, 384],
      tid: [u64, this, 232, 376],
      object: {kind: bytes, data: [ptr, this, 232, 392], count: [u64, this, 232, 400], inline: 32, max: 2048},
      namespace: {kind: bytes, data: [ptr, this, 232, 456], count: [u64, this, 232, 464], inline: 32, max: 2048},
      snapshot: [u64, this, 232, 424]}}
    shard_read: {kind: case, when: type, in: [110], fields: {
      pool: [u64, this, 232, 312],
      seed: [u32, this, 232, 320],
      shard: [s8, this, 232, 328],
      backend_tid: [u64, this, 232, 352],
      reads: {kind: array, data: [addr, this, 232, 384, 32], count: [u64, this, 232, 400], stride: 152, max: 1, fields: {
        object: {kind: bytes, data: [ptr, item, 0], count: [u64, item, 8], inline: 32, max: 2048},
        namespace: {kind: bytes, data: [ptr, item, 64], count: [u64, item, 72], inline: 32, max: 2048},
        snapshot: [u64, item, 32],
        extents: {kind: list, data: [ptr, item, 128], end: [addr, item, 128], next: 0, max: 32, fields: {
          offset: [u64, item, 16],
          length: [u64, item, 24]}}}}}}
    shard_write_reply: {kind: case, when: type, in: [109], fields: {
      osd: [s64, this, 232, 232, 72, 184],
      pool: [u64, this, 232, 312],
      seed: [u32, this, 232, 320],
      shard: [s8, this, 232, 348],
      backend_tid: [u64, this, 232, 352]}}
    shard_read_reply: {kind: case, when: type, in: [111], fields: {
      osd: [s64, this, 232, 232, 72, 184],
      pool: [u64, this, 232, 312],
      seed: [u32, this, 232, 320],
      shard: [s8, this, 232, 348],
      backend_tid: [u64, this, 232, 352]}}
- name: osd.queued
  source: osd
  group: in_flight
  function: OSD::enqueue_op
  sites:
  - {offset: 0x5a35a0, bytes: "ff 83 03 d1 fd 7b 08 a9", args: {op: x2, this: x0}}
  fields:
    request: [ptr, op, 0]
    received_s: [u32, op, 0, 232, 200]
    received_ns: [u32, op, 0, 232, 204]
    tracked: [s32, op, 0, 148]
    entity: [u8, op, 0, 240]
    client: [s64, op, 0, 248]
    incarnation: [s32, op, 0, 264]
    tid: [u64, op, 0, 256]
    type: [u16, op, 0, 232, 40]
    sender: [u64, op, 0, 232, 61]
    row: {kind: case, when: type, in: [42, 112, 108, 110], fields: {
      osd: [s32, this, 2040],
      fsid: {kind: bytes, data: [addr, this, 600, 372], count: 16, max: 16},
      throttled_s: [u32, op, 0, 232, 216],
      throttled_ns: [u32, op, 0, 232, 220],
      all_read_s: [u32, op, 0, 232, 224],
      all_read_ns: [u32, op, 0, 232, 228]}}
    client_op: {kind: case, when: type, in: [42], fields: {
      flags: [u32, op, 0, 232, 320],
      attempt: [s32, op, 0, 232, 332],
      pool: [u64, op, 0, 232, 464],
      seed: [u32, op, 0, 232, 472],
      shard: [s8, op, 0, 232, 480]}}
    replica_write: {kind: case, when: type, in: [112], fields: {
      data_bytes: [u32, op, 0, 232, 54],
      pool: [u64, op, 0, 232, 352],
      seed: [u32, op, 0, 232, 360]}}
    shard_write: {kind: case, when: type, in: [108], fields: {
      pool: [u64, op, 0, 232, 312],
      seed: [u32, op, 0, 232, 320],
      shard: [s8, op, 0, 232, 328],
      backend_tid: [u64, op, 0, 232, 352],
      version: [u64, op, 0, 232, 1568],
      entity: [u8, op, 0, 232, 360],
      client: [s64, op, 0, 232, 368],
      incarnation: [s32, op, 0, 232, 384],
      tid: [u64, op, 0, 232, 376]}}
    shard_read: {kind: case, when: type, in: [110], fields: {
      pool: [u64, op, 0, 232, 312],
      seed: [u32, op, 0, 232, 320],
      shard: [s8, op, 0, 232, 328],
      backend_tid: [u64, op, 0, 232, 352]}}
- name: osd.answered
  source: osd
  group: errors
  function: "OSDService::reply_op_error(OpRequestRef, int, eversion_t, version_t, std::vector<pg_log_op_return_item_t, std::allocator<pg_log_op_return_item_t>>)"
  sites:
  - {offset: 0x573460, bytes: "ff 83 02 d1 47 8c 00 f0", args: {op@0: [u64, x1, 0], err: [u32, x2]}}
  fields:
    request: [ptr, op@0]
    received_s: [u32, op@0, 232, 200]
    received_ns: [u32, op@0, 232, 204]
    result: [s32, err]
- name: osd.logged
  source: osd
  group: errors
  function: PrimaryLogPG::record_write_error
  sites:
  - {offset: 0x6b0160, bytes: "fd 7b ba a9 fd 03 00 91", args: {op@0: [u64, x1, 0], r: [u32, x4]}}
  fields:
    request: [ptr, op@0]
    received_s: [u32, op@0, 232, 200]
    received_ns: [u32, op@0, 232, 204]
    result: [s32, r]
- name: osd.proxied
  source: osd
  group: errors
  function: PrimaryLogPG::do_proxy_read
  sites:
  - {offset: 0x6a0fb4, bytes: "fd 7b ba a9 fd 03 00 91", args: {op@0: [u64, x1, 0]}}
  fields: &probe9
    request: [ptr, op@0]
    received_s: [u32, op@0, 232, 200]
    received_ns: [u32, op@0, 232, 204]
- name: osd.proxied_chunks
  source: osd
  group: errors
  function: PrimaryLogPG::do_proxy_chunked_read
  sites:
  - {offset: 0x6a3110, bytes: "fd 7b ba a9 fd 03 00 91", args: {op@0: [u64, x1, 0]}}
  fields:
    <<: *probe9
- name: osd.redirected
  source: osd
  group: errors
  function: PrimaryLogPG::do_cache_redirect
  sites:
  - {offset: 0x6a0b50, bytes: "ff c3 05 d1 fd 7b 11 a9", args: {op@0: [u64, x1, 0]}}
  fields:
    <<: *probe9
- name: osd.reply
  source: osd
  group: results
  function: MOSDOpReply::encode_payload
  sites:
  - {offset: 0x5d6cb0, bytes: "ff 83 02 d1 fd 7b 05 a9", args: {this: x0}}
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
  - {offset: 0x58f904, bytes: "ff 03 02 d1 63 8b 00 f0", args: {this: x0, messages: x1}}
  fields:
    osd: [s32, this, 24]
    messages: {kind: array, data: [ptr, messages, 0], end: [ptr, messages, 8], stride: 16, max: 32, fields: {
      osd: [s32, item, 0],
      type: [u16, item, 8, 40],
      write: {kind: case, when: type, in: [108], fields: {
        pool: [u64, item, 8, 312],
        seed: [u32, item, 8, 320],
        shard: [s8, item, 8, 328],
        backend_tid: [u64, item, 8, 352],
        version: [u64, item, 8, 1568],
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
  - {offset: 0x68f900, bytes: "ff c3 01 d1 22 00 80 52", args: {this: x0}}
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
  - {offset: 0xabf9e0, bytes: "ff 83 06 d1 e5 61 00 f0", args: {op@0: [u64, x3, 0], tls: x2}}
  fields:
    <<: *probe9
    type: [u16, op@0, 232, 40]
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
  - {offset: 0xa7a690, bytes: "ff 03 02 d1 fd 7b 04 a9", args: {txc: x1}}
  fields:
    context: [ptr, txc]
- name: osd.io_done
  source: osd
  group: store
  function: BlueStore::_txc_finish_io
  sites:
  - {offset: 0xabcde4, bytes: "ff 43 02 d1 fd 7b 04 a9", args: {txc: x1}}
  fields:
    context: [ptr, txc]
- name: osd.committed
  source: osd
  group: store
  function: BlueStore::_txc_committed_kv
  sites:
  - {offset: 0xa65e70, bytes: "ff 83 03 d1 fd 7b 08 a9", args: {txc: x1}}
  fields:
    context: [ptr, txc]
    sequencer: [ptr, txc, 16]
- name: osd.event
  source: osd
  group: untracked
  function: TrackedOp::mark_event
  sites:
  - {offset: 0x8745e0, bytes: "ff 83 02 d1 44 74 00 d0", args: {this: x0, event@8: x2, event@0: x1}}
  fields:
    request: [ptr, this]
    received_s: [u32, this, 232, 200]
    received_ns: [u32, this, 232, 204]
    tracked: [s32, this, 148]
    type: [u16, this, 232, 40]
    name: {kind: bytes, data: [ptr, event@8], count: [u64, event@0], max: 256}
- name: osd.timer
  source: osd
  group: timers
  function: BlueStore::log_latency
  sites:
  - {offset: 0xabed68, bytes: "6e ae 08 94 18 21 60 1e", args: {name: [addr, pc, 9125856], l: [addr, sp, 112]}}
  - {offset: 0xae8720, bytes: "ff 83 02 d1 fd 7b 04 a9", args: {name: x1, l: x3}}
  fields:
    name: {kind: cstring, data: [ptr, name], max: 64}
    duration_ns: [u64, l, 0]
- name: osd.lazy_timer
  source: osd
  group: timers
  function: BlueStore::log_latency_fn
  sites:
  - {offset: 0xae8980, bytes: "ff 03 03 d1 fd 7b 06 a9", args: {name: x1, l: x3}}
  fields:
    name: {kind: cstring, data: [ptr, name], max: 64}
    duration_ns: [u64, l, 0]
