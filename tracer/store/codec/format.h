/* The numbers of the trace format that writer and reader share. See doc/dev/trace-format.md. */
#pragma once

#define TRACE_FORMAT_VERSION 1

/* A reader skips kinds that it does not know. */
enum chunk_kind {
	CHUNK_DESCRIPTION = 1,
	CHUNK_ROWS = 2,
	CHUNK_LATE_ROWS = 3, /* rows with a serial, and those that started long before the others */
	CHUNK_METADATA = 4,  /* the entries that changed */
	CHUNK_HEARTBEAT = 5,
	CHUNK_CLOSING = 6, /* has the same payload as CHUNK_DESCRIPTION */
};

/* A chunk that exceeds a limit is damaged. The writer stays far below the CHUNK_ limits. */
#define CHUNK_MAX_PLAIN_BYTES (16u << 20)
#define CHUNK_MAX_STORED_BYTES (17u << 20)
#define CHUNK_MAX_TEXT_BYTES (16u << 20) /* of its dictionaries, with the prefixes spelled out */
#define CHUNK_MAX_ENTRIES (1u << 20)	 /* of its dictionaries */
#define CHUNK_MAX_RECORDS (1u << 20)	 /* of its lists */
#define CHUNK_MAX_ROWS 65536u
#define CHUNK_MAX_METADATA 8192u
#define TABLE_MAX_COLUMNS 1024u
#define COLUMN_MAX_MEMBERS 64u
#define LIST_MAX_RECORDS 4096u
#define TEXT_MAX_BYTES 65536u
#define METADATA_MAX_ITEMS 1024u
