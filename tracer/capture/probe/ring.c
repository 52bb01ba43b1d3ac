#include "tracer/capture/probe/ring.h"

#include <errno.h>
#include <linux/bpf.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "schema/hit/hit.h"

/* The position is stored rarely, since each store costs the probed threads a cache miss. */
#define RELEASE_STEP_BYTES 16384
/* A record's writer may be preempted before it is done. */
#define WAIT_FOR_WRITER_US 100
#define MAX_WAITS 10000

/* The kernel maps the data twice in a row. Only one record's worth of the second copy is needed. */
static size_t mapped_bytes(size_t size_bytes)
{
	return (size_t)getpagesize() + size_bytes +
	       min_u64(size_bytes, HIT_MAX_BYTES + BPF_RINGBUF_HDR_SZ);
}

bool ring_init(struct ring *ring, int map_fd, size_t size_bytes, struct error *err)
{
	size_t page = (size_t)getpagesize();
	void *consumer = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, map_fd, 0);
	void *producer;

	*ring = (struct ring){ .size_bytes = size_bytes };
	if (consumer == MAP_FAILED)
		return error_errno(err, errno, "cannot map the ring buffer");
	ring->consumer = consumer;
	producer = mmap(NULL, mapped_bytes(size_bytes), PROT_READ, MAP_SHARED, map_fd, (off_t)page);
	if (producer == MAP_FAILED)
		return error_errno(err, errno, "cannot map the ring buffer");
	ring->producer = producer;
	ring->data = (const uint8_t *)producer + page;
	/* Edge-triggered, so that only a wake-up from BPF ends a wait, and not each record. */
	ring->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (ring->epoll_fd < 0 ||
	    epoll_ctl(ring->epoll_fd, EPOLL_CTL_ADD, map_fd,
		      &(struct epoll_event){ .events = EPOLLIN | EPOLLET }) != 0)
		return error_errno(err, errno, "cannot watch the ring buffer");
	return true;
}

void ring_release(struct ring *ring)
{
	size_t page = (size_t)getpagesize();

	if (ring->consumer)
		munmap(ring->consumer, page);
	if (!ring->producer)
		return;
	munmap((void *)ring->producer, mapped_bytes(ring->size_bytes));
	close(ring->epoll_fd);
}

void ring_wait(const struct ring *ring, int max_ms)
{
	struct epoll_event event;

	if (ring_used_bytes(ring) < ring->size_bytes / RING_WAKEUPS)
		epoll_wait(ring->epoll_fd, &event, 1, max_ms);
}

size_t ring_used_bytes(const struct ring *ring)
{
	return __atomic_load_n(ring->producer, __ATOMIC_ACQUIRE) - *ring->consumer;
}

bool ring_drain(struct ring *ring, size_t used_bytes, ring_handler handle, void *context,
		struct error *err)
{
	uint64_t position = *ring->consumer, released = position, end = position + used_bytes;
	unsigned waits = 0;
	bool ok = true;

	while (ok && position < end && waits < MAX_WAITS) {
		const uint8_t *record = ring->data + (position & (ring->size_bytes - 1));
		uint32_t word = __atomic_load_n((const uint32_t *)record, __ATOMIC_ACQUIRE);
		uint32_t length =
			word & ~(uint32_t)(BPF_RINGBUF_BUSY_BIT | BPF_RINGBUF_DISCARD_BIT);

		if (word & BPF_RINGBUF_BUSY_BIT) {
			usleep(WAIT_FOR_WRITER_US);
			waits++;
			continue;
		}
		if (!(word & BPF_RINGBUF_DISCARD_BIT))
			ok = handle(context, record + BPF_RINGBUF_HDR_SZ, length, err);
		position += (BPF_RINGBUF_HDR_SZ + length + 7) & ~7u;
		if (position - released >= min_u64(RELEASE_STEP_BYTES, ring->size_bytes / 8)) {
			__atomic_store_n(ring->consumer, position, __ATOMIC_RELEASE);
			released = position;
		}
	}
	__atomic_store_n(ring->consumer, position, __ATOMIC_RELEASE);
	return ok;
}
