#include "tracer/report/sections/longest.h"

static uint64_t length_us(const struct request *request)
{
	return duration_or_zero(request_head(request)->latency_us);
}

void longest_offer(struct longest *longest, struct request *request, const struct op_record *head)
{
	uint64_t latency_us = duration_or_zero(head->latency_us);
	size_t place;

	if (longest->count == longest->most && latency_us <= longest->least_us) {
		request_destroy(request);
		return;
	}
	if (longest->count == longest->most)
		request_destroy(longest->requests[--longest->count]);
	place = longest->count;
	*APPEND(longest->requests, longest->count) = request;
	for (; place && length_us(longest->requests[place - 1]) < latency_us; place--)
		longest->requests[place] = longest->requests[place - 1];
	longest->requests[place] = request;
	longest->least_us = length_us(longest->requests[longest->count - 1]);
}

void longest_release(struct longest *longest)
{
	for (size_t i = 0; i < longest->count; i++)
		request_destroy(longest->requests[i]);
	free(longest->requests);
}
