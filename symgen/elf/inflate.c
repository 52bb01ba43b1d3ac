#include "symgen/elf/inflate.h"

#include <errno.h>
#include <libdeflate.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <zstd.h>

#include "schema/base/clock.h"
#include "schema/cli/log.h"

#define MAX_WORKERS 4
#define POLL_NS 50000000
#define FAULT_STEP_BYTES (8 << 20)
/* Since Linux 5.14. An older kernel refuses it, which does no harm. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

struct inflate_job {
	const char *file_bytes;
	const struct packed_section *sections;
	size_t count;
	atomic_size_t next;
	_Atomic(const struct packed_section *) damaged;
};

static bool inflate_one(const char *file_bytes, const struct packed_section *section)
{
	const char *from = file_bytes + section->file_offset;
	struct libdeflate_decompressor *inflater;
	bool ok;

	if (section->method == COMPRESSED_BY_ZSTD)
		return ZSTD_decompress(section->destination, section->size_bytes, from,
				       section->file_bytes) == section->size_bytes;
	inflater = libdeflate_alloc_decompressor();
	ok = inflater &&
	     libdeflate_zlib_decompress(inflater, from, section->file_bytes, section->destination,
					section->size_bytes, NULL) == LIBDEFLATE_SUCCESS;
	libdeflate_free_decompressor(inflater);
	return ok;
}

static void *work(void *context)
{
	struct inflate_job *job = context;

	for (size_t i; (i = job->next++) < job->count;) {
		if (job->sections[i].method && !inflate_one(job->file_bytes, &job->sections[i]))
			job->damaged = &job->sections[i];
	}
	return NULL;
}

static size_t worker_count(void)
{
	cpu_set_t allowed;

	return sched_getaffinity(0, sizeof(allowed), &allowed) == 0
		       ? min_u64(CPU_COUNT(&allowed), MAX_WORKERS)
		       : MAX_WORKERS;
}

/* While waiting, it drops the compressed pages, which would otherwise count as memory in use. */
static void wait_for(pthread_t worker, const struct elf_file *file, const struct inflate_job *job)
{
	for (;;) {
		uint64_t until_ns = clock_ns(CLOCK_REALTIME) + POLL_NS;
		struct timespec until = { until_ns / NS_PER_S, until_ns % NS_PER_S };

		if (pthread_timedjoin_np(worker, NULL, &until) != ETIMEDOUT)
			return;
		madvise((void *)job->file_bytes, file->size_bytes, MADV_DONTNEED);
		log_progress("inflating %s", file->path);
	}
}

/*
 * The largest section is one stream, and takes longest. Its page faults can cost as much as
 * inflating it, so this thread takes them ahead of the worker.
 */
static void fault_in(const struct packed_section *section)
{
	size_t before = (uintptr_t)section->destination % (size_t)getpagesize();

	for (size_t done = 0; section->method && done < section->size_bytes;
	     done += FAULT_STEP_BYTES)
		madvise(section->destination - before + done,
			min_u64(FAULT_STEP_BYTES, section->size_bytes - done), MADV_POPULATE_WRITE);
}

static int largest_first(const void *left, const void *right)
{
	const struct packed_section *a = left, *b = right;

	return COMPARE(b->file_bytes, a->file_bytes);
}

bool inflate_sections(const struct elf_file *file, struct packed_section *sections, size_t count,
		      struct error *err)
{
	struct inflate_job job = { .sections = sections, .count = count };
	pthread_t workers[MAX_WORKERS];
	size_t started = 0;

	qsort(sections, count, sizeof(*sections), largest_first);
	for (size_t i = 0; i < count; i++) {
		if (sections[i].method <= COMPRESSED_BY_ZSTD)
			continue;
		error_set(err, "cannot inflate %s of %s: method %u is neither zlib nor zstd",
			  sections[i].name, file->path, sections[i].method);
		return error_remedy(err, "Try a copy made by: objcopy --decompress-debug-sections");
	}
	job.file_bytes = mmap(NULL, file->size_bytes, PROT_READ, MAP_PRIVATE, file->fd, 0);
	if (job.file_bytes == MAP_FAILED)
		return error_errno(err, errno, "cannot map %s", file->path);
	while (started < worker_count() && !pthread_create(&workers[started], NULL, work, &job))
		started++;
	if (started > 1)
		fault_in(&sections[0]);
	if (!started)
		work(&job);
	while (started)
		wait_for(workers[--started], file, &job);
	munmap((void *)job.file_bytes, file->size_bytes);
	if (!job.damaged)
		return true;
	error_set(err, "cannot inflate %s of %s: it is damaged", job.damaged->name, file->path);
	return error_remedy(err, "Copy or unpack it again.");
}
