# The work of BlueStore's RocksDB, which is linked into ceph-osd. doc/background.md explains the
# rows. Each end here follows a start, so an end alone is work that began before the recording.
format: cephtrace-probes/1
order: 44
groups:
  rocksdb:
    source: osd
    use: background
    gives: RocksDB's compactions, flushes and write stalls, as spans
    costs: 2 hits for each of those
expected_with: {group: timeline}
marker: ["usage: ceph-osd", "ERROR: osd init failed: "]
probes:
  - name: rocksdb.compacting
    <<: &probe {group: rocksdb}
    function: rocksdb::CompactionJob::Run
    fields: &compaction
      job: this.job_id_
      column_family: this.compact_.compaction.cfd_.name_
      reason: this.compact_.compaction.compaction_reason_
      level: this.compact_.compaction.start_level_
      output_level: this.compact_.compaction.output_level_
  - name: rocksdb.compacted
    <<: *probe
    function: rocksdb::CompactionJob::Install
    fields:
      <<: *compaction
      bytes: [this.compaction_stats_.stats.bytes_written, this.compaction_stats_.bytes_written]
      took_us: [this.compaction_stats_.stats.micros, this.compaction_stats_.micros]

  - name: rocksdb.flushing
    <<: *probe
    function: rocksdb::FlushJob::WriteLevel0Table
    fields:
      <<: &flush {job: this.job_context_.job_id, column_family: this.cfd_.name_}
      reason: [this.flush_reason_, this.cfd_.flush_reason_]
  # WriteLevel0Table calls this once its file is written.
  - name: rocksdb.flushed
    <<: *probe
    function: rocksdb::FlushJob::GetFlushJobInfo
    fields:
      <<: *flush
      bytes: this.meta_.fd.file_size

  # These two surround the sleep or the wait itself. DBImpl::DelayWrite would also fire for the
  # writes that it lets through at once.
  - {name: rocksdb.stalled, <<: *probe, function: rocksdb::WriteThread::BeginWriteStall}
  - {name: rocksdb.resumed, <<: *probe, function: rocksdb::WriteThread::EndWriteStall}
spans:
  # The keys have more than is needed to pair the hits, so that a row shows those fields once.
  - name: rocksdb.compaction
    start: rocksdb.compacting
    end: rocksdb.compacted
    key: [job, column_family, reason, level, output_level]
  - {name: rocksdb.flush, start: rocksdb.flushing, end: rocksdb.flushed, key: [job, column_family]}
  - {name: rocksdb.stall, start: rocksdb.stalled, end: rocksdb.resumed}
