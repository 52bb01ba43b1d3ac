/* Prints rows. Live output and replay both come through here, so they print the same. */
#pragma once

#include "schema/base/scoped.h"
#include "schema/row/row.h"

enum print_format {
	PRINT_TEXT,
	PRINT_CSV,
	PRINT_JSONL,
	PRINT_RADOSTRACE_CSV, /* the columns of `radostrace -o` */
	PRINT_OSDTRACE,	      /* text, with digits in every column of a finished op of an OSD */
	PRINT_SIZE_SUMMARY,   /* text, with one table at the finish in place of OSDs' ops */
};

struct print_options {
	enum print_format format;
	bool timestamps; /* text: start each line with the op's start */
	/*
	 * Text prints finished ops, and lists the open ones on standard error at the finish.
	 * With this it prints the open ones like any other.
	 */
	bool in_flight;
	bool keeps_disk_reserve; /* fail rather than write into its reserve */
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
 * For a row that a filter kept from printer_write. An earlier row of its op may have passed, and
 * without this the text would list that op as unfinished.
 */
void printer_skip(struct printer *printer, const struct row *row);

/* An option_parser for an enum print_format: text, csv or jsonl. */
bool option_print_format(void *destination, const char *text, struct error *err);
/* The same for a bool that is set for json, and not for text. */
bool option_json(void *destination, const char *text, struct error *err);
