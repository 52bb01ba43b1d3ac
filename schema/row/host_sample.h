/*
 * The contents of a `host_sample`: what the machine did to one process during one period, which
 * starts at the row's time. A count or a duration is the increase within the period. A value is
 * unknown if the host does not offer it, and a limit is absent if there is none.
 */
#pragma once

#include "schema/row/row.h"

/* The values of `kind` in `threads`. */
#define THREAD_KINDS(KIND)                                                        \
	KIND(MESSENGER, "messenger")                                              \
	KIND(OP, "op")		 /* an OSD's op threads */                        \
	KIND(KV_SYNC, "kv_sync") /* the thread that commits BlueStore's writes */ \
	KIND(STORE, "store")	 /* BlueStore's other threads */                  \
	KIND(ROCKSDB, "rocksdb") /* compactions and flushes */                    \
	KIND(OTHER, "other")

#define THREAD_KIND_ID(id, name) THREADS_##id,
enum thread_kind {
	THREAD_KINDS(THREAD_KIND_ID) THREAD_KIND_COUNT
};
#undef THREAD_KIND_ID

/* The names in `measures`. doc/dev/row-details.md defines each. */
#define HOST_MEASURES(MEASURE)                                                                \
	/* The process was looked at `polls` times, and found stopped or frozen. */           \
	MEASURE(POLLS, "polls")                                                               \
	MEASURE(PAUSED_POLLS, "paused_polls")                                                 \
	/* The cgroup, or its ancestor, that limits its CPU */                                \
	MEASURE(CPU_LIMIT, "cpu_limit_us") /* for each second */                              \
	MEASURE(CPU_PERIODS, "cpu_periods")                                                   \
	MEASURE(THROTTLED_PERIODS, "throttled_periods")                                       \
	MEASURE(THROTTLED, "throttled_us")                                                    \
	/* Its memory */                                                                      \
	MEASURE(MAJOR_FAULTS, "major_faults")                                                 \
	MEASURE(RESIDENT, "resident_bytes")                                                   \
	MEASURE(SWAP, "swap_bytes")                                                           \
	MEASURE(MEMORY_LIMIT, "memory_limit_bytes")                                           \
	MEASURE(MEMORY_LIMIT_HITS, "memory_limit_hits")                                       \
	/* The time in which some task of its cgroup was stalled */                           \
	MEASURE(CPU_PRESSURE, "cpu_pressure_us")                                              \
	MEASURE(MEMORY_PRESSURE, "memory_pressure_us")                                        \
	MEASURE(IO_PRESSURE, "io_pressure_us")                                                \
	/* The CPUs that it may run on, summed */                                             \
	MEASURE(CPUS, "cpus")                                                                 \
	MEASURE(CPUS_BUSY, "cpus_busy_us")                                                    \
	MEASURE(CPUS_STOLEN, "cpus_stolen_us")                                                \
	/* The whole host */                                                                  \
	MEASURE(HOST_CPU_PRESSURE, "host_cpu_pressure_us")                                    \
	MEASURE(HOST_MEMORY_PRESSURE, "host_memory_pressure_us")                              \
	MEASURE(HOST_IO_PRESSURE, "host_io_pressure_us")                                      \
	/* All its TCP connections */                                                         \
	MEASURE(SEGMENTS, "segments")                                                         \
	MEASURE(RETRANSMITS, "retransmits")                                                   \
	MEASURE(UNREAD, "unread_bytes")                                                       \
	MEASURE(TCP_PERIOD, "tcp_period_us") /* if their counts cover more than the period */ \
	/* A librados client's own limits, and the time in which they held ops back */        \
	MEASURE(THROTTLE_OPS_LIMIT, "objecter_inflight_ops")                                  \
	MEASURE(THROTTLE_BYTES_LIMIT, "objecter_inflight_op_bytes")                           \
	MEASURE(THROTTLE_OPS_WAIT, "inflight_ops_wait_us")                                    \
	MEASURE(THROTTLE_BYTES_WAIT, "inflight_op_bytes_wait_us")

#define HOST_MEASURE_ID(id, name) HOST_##id,
enum host_measure {
	HOST_MEASURES(HOST_MEASURE_ID) HOST_MEASURE_COUNT
};
#undef HOST_MEASURE_ID

/* The values of `role` and of `class` in `devices`. */
#define DEVICE_ROLE_DATA "data"
#define DEVICE_ROLE_DB "db"
#define DEVICE_ROLE_WAL "wal"
#define DEVICE_CLASS_HDD "hdd"
#define DEVICE_CLASS_SSD "ssd"
#define DEVICE_CLASS_NVME "nvme"

static inline bool device_class_is_flash(const struct value *class)
{
	return value_is_text(class, DEVICE_CLASS_SSD) || value_is_text(class, DEVICE_CLASS_NVME);
}

extern const char *const thread_kind_names[THREAD_KIND_COUNT];
extern const char *const host_measure_names[HOST_MEASURE_COUNT];

/* The members of ROW's record for the threads of KIND, or NULL if it has none. */
const struct value *host_sample_threads(const struct row *row, enum thread_kind kind);
/* Sets all of MEASURES from ROW. Those that it does not list are unknown. */
void host_sample_measures(const struct row *row, struct value measures[HOST_MEASURE_COUNT]);
