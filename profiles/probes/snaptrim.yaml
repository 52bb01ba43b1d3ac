# Trimming the clones of deleted snapshots, on the primary. doc/background.md explains the rows.
format: cephtrace-probes/1
order: 42
groups:
  snaptrim:
    source: osd
    use: background
    gives: when each PG trimmed the clones of a deleted snapshot, as spans
    costs: 2 hits for each batch of clones
expected_with: {group: timeline}
marker: ["usage: ceph-osd", "ERROR: osd init failed: "]
probes:
  # A batch begins with the search for its clones, which tombstones can make the slowest part.
  - name: snaptrim.begun
    <<: &probe {group: snaptrim}
    function: PrimaryLogPG::AwaitAsyncWork::react
    fields:
      pool: this.pContext_.pContext_.(PrimaryLogPG::SnapTrimmer).pg.pg_id.pgid.m_pool
      seed: this.pContext_.pContext_.(PrimaryLogPG::SnapTrimmer).pg.pg_id.pgid.m_seed
      snapshot: this.pContext_.snap_to_trim

  # The sleep before the next batch, which may be of no length.
  - name: snaptrim.committed
    <<: *probe
    function: PrimaryLogPG::WaitTrimTimer::WaitTrimTimer
    fields:
      pool: ctx.pContext_.pContext_.(PrimaryLogPG::SnapTrimmer).pg.pg_id.pgid.m_pool
      seed: ctx.pContext_.pContext_.(PrimaryLogPG::SnapTrimmer).pg.pg_id.pgid.m_seed
  # The snapshot has no more clones in this PG, or the PG may not go on trimming.
  - name: snaptrim.stopped
    <<: *probe
    function: PrimaryLogPG::NotTrimming::NotTrimming
    fields:
      pool: ctx.pContext_.(PrimaryLogPG::SnapTrimmer).pg.pg_id.pgid.m_pool
      seed: ctx.pContext_.(PrimaryLogPG::SnapTrimmer).pg.pg_id.pgid.m_seed
spans:
  # A batch that finds its first object locked has no end: WaitRWLock's constructor is inlined, and
  # its destructor runs in a client's op. The next try makes that span's end unknown.
  - name: snaptrim
    start: snaptrim.begun
    end: [snaptrim.committed, snaptrim.stopped]
    key: [pool, seed]
    lone_ends: false
