# Scrubs, on the primary and on the other OSDs of a PG. doc/background.md explains the rows.
format: cephtrace-probes/1
order: 30
groups:
  scrub:
    source: osd
    use: background
    gives: when each PG was scrubbed, as spans
    costs: a few hits a PG, and for each chunk of its objects
expected_with: {group: timeline}
marker: ["usage: ceph-osd", "ERROR: osd init failed: "]
probes:
  # The replicas have granted their reservations. A scrub that they reject never gets here.
  - name: scrub.begun
    <<: &probe {group: scrub}
    function: PgScrubber::on_init
    fields: &work
      <<: &pg {pool: this.m_pg_id.pgid.m_pool, seed: this.m_pg_id.pgid.m_seed}
      deep: this.m_is_deep
  - {name: scrub.finished, <<: *probe, function: PgScrubber::scrub_finish, fields: *pg}

  - {name: scrub.asked, <<: *probe, function: PgScrubber::get_replicas_maps, fields: *work}
  - {name: scrub.compared, <<: *probe, function: PgScrubber::maps_compare_n_cleanup, fields: *pg}
  # The pause before each chunk. A chunk that is still open here was preempted by a client's op.
  - name: scrub.preempted
    <<: *probe
    function: [PgScrubber::add_delayed_scheduling, Scrub::PendingTimer::PendingTimer]
    fields:
      pool:
        - this.m_pg_id.pgid.m_pool
        - ctx.pContext_.pContext_.pContext_.pContext_.(Scrub::ScrubMachine).m_pg_id.pgid.m_pool
      seed:
        - this.m_pg_id.pgid.m_seed
        - ctx.pContext_.pContext_.pContext_.pContext_.(Scrub::ScrubMachine).m_pg_id.pgid.m_seed

  - {name: scrub.reading, <<: *probe, function: PgScrubber::on_replica_init, fields: *work}
  - {name: scrub.answered, <<: *probe, function: PgScrubber::prep_replica_map_msg, fields: *pg}

  # Every scrub ends here, on any OSD, so a span that is still open here was aborted.
  - {name: scrub.stopped, <<: *probe, function: PgScrubber::reset_internal_state, fields: *pg}
spans:
  - name: scrub
    start: scrub.begun
    end: scrub.finished
    cancel: scrub.stopped
    <<: &by_pg {key: [pool, seed], lone_ends: false}
  - name: scrub.chunk
    start: scrub.asked
    end: scrub.compared
    cancel: [scrub.preempted, scrub.stopped]
    <<: *by_pg
  - name: scrub.replica
    start: scrub.reading
    end: scrub.answered
    cancel: scrub.stopped
    <<: *by_pg
