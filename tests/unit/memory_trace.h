/* Traces in files that live in memory, for the tests of the store. Any failure fails the test. */
#pragma once

#include "tests/unit/example_rows.h"
#include "tracer/store/read/reader.h"
#include "tracer/store/write/writer.h"

struct memory_file {
	int fd;
	char path[32];
};

struct memory_file memory_file_create(const void *bytes, size_t length);
/* A pipe that holds the bytes, which must fit, and then ends. */
struct memory_file memory_pipe_create(const void *bytes, size_t length);
void memory_file_close(struct memory_file *file);
struct buffer memory_file_contents(const struct memory_file *file);

struct trace_writer *writer_to(const struct memory_file *file);
void write_row(struct trace_writer *writer, const struct row *row);
void flush_at(struct trace_writer *writer, uint64_t now_us);
/* Also closes the writer. */
void finish_at(struct trace_writer *writer, uint64_t now_us);

struct trace_reader *reader_of(const struct memory_file *file, struct trace_read_options options);
/* NULL at the end. */
const struct row *read_row(struct trace_reader *reader);
/* Whether a reader that has ended found every part whole and closed. */
bool read_completely(struct trace_reader *reader);
