/* What the fuzzers share. */
#pragma once

#include "schema/base/buffer.h"

#define REQUIRE(condition) ((condition) ? (void)0 : __builtin_trap())

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Makes a new file in memory, with these bytes, the descriptor FD. */
void harness_replace_fd(int fd, const void *bytes, size_t length);
/* Traps unless the file FD is UTF-8 with no control character but the line feed. */
void harness_require_text(int fd);
