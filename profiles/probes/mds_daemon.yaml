# Requests in an MDS. doc/background.md explains the rows.
format: cephtrace-probes/1
order: 70
groups:
  mds_daemon:
    use: on_request
    gives: each request in ceph-mds, as a span
    costs: a few hits a request
expected_with: {group: client, file: ceph-mds}
marker: ["usage: ceph-mds", "with the ceph-mds instance name"]
probes:
  # Once for each request that the MDS takes up, however often it then has to wait and try again.
  - name: mds.started
    <<: &probe {group: mds_daemon}
    function: MDCache::request_start
    fields:
      entity: req.header.src.type
      client: req.header.src.num
      tid: req.header.tid
      <<: &daemon
        mds: this.mds.whoami
        fsid: {path: this.mds.monc.monmap.fsid, as: bytes}
      mds_op: req.head.op
      inode: req.path.ino
      path: {path: req.path.path, max: 4096}
      inode2: req.path2.ino
      path2: {path: req.path2.path, max: 4096}
      retries: [req.head.ext_num_retry, req.head.num_retry]
      forwards: [req.head.ext_num_fwd, req.head.num_fwd]
      received_s: req.recv_stamp.tv.tv_sec
      received_ns: req.recv_stamp.tv.tv_nsec

  # Server::early_reply may send nothing. It is the only caller of this function, and calls it once
  # it has decided to reply.
  - name: mds.early_reply
    <<: *probe
    function: Locker::set_xlocks_done
    fields:
      <<: &early_id {entity: mut.reqid.name._type, client: mut.reqid.name._num, tid: mut.reqid.tid}
      # An early reply's result is always 0. This member is also 0 whenever there is one.
      result: mut.(MDRequestImpl).alloc_ino
  - name: mds.unsafe
    <<: *probe
    function: Locker::set_xlocks_done
    fields:
      <<: [*early_id, *daemon]
      mds_op: mut.(MDRequestImpl).client_request.head.op
      inode: mut.(MDRequestImpl).client_request.path.ino
      path: {path: mut.(MDRequestImpl).client_request.path.path, max: 4096}

  - name: mds.reply
    <<: *probe
    function: Server::respond_to_request
    fields:
      <<: &id {entity: mdr.reqid.name._type, client: mdr.reqid.name._num, tid: mdr.reqid.tid}
      result: r
  - name: mds.forwarded
    <<: *probe
    function: MDCache::request_forward
    fields: {<<: *id, to: who}
  # The only way for a client's request to end without a message: its session is gone.
  - {name: mds.killed, <<: *probe, function: MDCache::request_kill, fields: *id}
spans:
  - name: mds.request
    start: mds.started
    end: [mds.early_reply, mds.reply, mds.forwarded]
    <<: &by_id {key: [entity, client, tid], cancel: mds.killed, lone_ends: false}
  - name: mds.journal
    start: mds.unsafe
    end: mds.reply
    <<: *by_id
