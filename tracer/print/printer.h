/* Prints rows. Live output and replay share this code, so their output is the same. */
#pragma once

#include "schema/base/scoped.h"
#include "schema/row/row.h"

enum print_format {
	PRINT_TEXT,
	PRINT_CSV,
	PRINT_JSONL,
	PRINT_RADOSTRACE_CSV, /* the columns of `radostrace -o` */
	PRINT_OSDTRACE,	      /* text, but an OSD's finished op has no "unknown" marks */
	PRINT_SIZE_SUMMARY,   /* text, but OSD ops become one table at the end */
};

struct print_options {
	enum print_format format;
	bool timestamps; /* text: start each line with the op's start */
	bool is_classic; /* text: as the classic tools print it, without errors' names */
	/*
	 * By default the text has the finished ops, and the open ones are listed on standard error
	 * at the end. With this flag, open ops are printed like any other.
	 */
	bool in_flight;
	bool keeps_disk_reserve; /* fail rather than write into the disk's reserve */
};

struct printer;

/* The descriptor stays the caller's. NAME is for messages. */
struct printer *printer_create(int fd, const char *name, const struct print_options *options);
void printer_destroy(struct printer *printer);
DEFINE_SCOPED(printer, printer_destroy)

/* Output is buffered until a flush. If its reader has gone, these fail with the code EPIPE. */
bool printer_write(struct printer *printer, const struct row *row, struct error *err);
bool printer_flush(struct printer *printer, struct error *err);
bool printer_finish(struct printer *printer, struct error *err);

/*
 * Call this for each row that a filter rejects. An earlier row of the same op may have passed, and
 * the text would otherwise list that op as unfinished.
 */
void printer_skip(struct printer *printer, const struct row *row);

/* An option_parser for an enum print_format: text, csv or jsonl. */
bool option_print_format(void *destination, const char *text, struct error *err);
/* An option_parser for a bool: true for json, false for text. */
bool option_json(void *destination, const char *text, struct error *err);
