#include "tracer/store/read/chunk_index.h"

#include <errno.h>
#include <zstd.h>

#include "schema/base/bit_set.h"
#include "tracer/store/codec/metadata_set.h"

#define FACTS_MAX_BYTES (64u << 20) /* over all parts */

struct account {
	struct trace_part part; /* first, so that a part leads back to its account */
	uint64_t chunks_read;
	struct metadata_set facts;
};

struct chunk_index {
	struct hash_map accounts; /* by recording and part */
	struct trace_part **parts;
	size_t part_count;
	struct bit_set chunks_read;
	ZSTD_DCtx *decompressor;
	struct buffer stored;
	size_t fact_bytes;
	struct arena listed_facts;
};

struct chunk_index *chunk_index_create(struct error *err)
{
	ZSTD_DCtx *decompressor = ZSTD_createDCtx();
	struct chunk_index *ledger;

	if (!decompressor) {
		error_errno(err, ENOMEM, "cannot start zstd");
		return NULL;
	}
	ledger = NEW(struct chunk_index);
	ledger->decompressor = decompressor;
	return ledger;
}

void chunk_index_destroy(struct chunk_index *ledger)
{
	if (!ledger)
		return;
	for (size_t i = 0; i < ledger->part_count; i++) {
		struct account *account = (struct account *)ledger->parts[i];

		metadata_set_release(&account->facts);
		free(account);
	}
	free(ledger->parts);
	hash_map_release(&ledger->accounts);
	bit_set_release(&ledger->chunks_read);
	ZSTD_freeDCtx(ledger->decompressor);
	buffer_release(&ledger->stored);
	arena_release(&ledger->listed_facts);
	free(ledger);
}

static struct account *account_of(struct chunk_index *ledger, const struct chunk *chunk)
{
	const struct chunk_header *label = &chunk->label;
	struct hash_key key = { label->recording, label->part, 0 };
	struct account *account = hash_map_get(&ledger->accounts, key);

	if (account)
		return account;
	account = NEW(struct account);
	account->part = (struct trace_part){
		.file = &chunk->source->file,
		.recording = label->recording,
		.number = label->part,
		.version = label->version,
	};
	hash_map_put(&ledger->accounts, key, account);
	*APPEND(ledger->parts, ledger->part_count) = &account->part;
	return account;
}

static struct hash_key identity(const struct chunk *chunk)
{
	return (struct hash_key){ chunk->label.recording, chunk->label.part,
				  chunk->label.sequence };
}

bool chunk_index_claim(struct chunk_index *ledger, const struct chunk *chunk)
{
	if (!bit_set_add(&ledger->chunks_read, identity(chunk)))
		return false;
	account_of(ledger, chunk)->chunks_read++;
	return true;
}

/* The label gives the size, so a frame cannot ask for more memory than the format allows. */
static bool decompress(struct chunk_index *ledger, const struct chunk *chunk, struct buffer *plain)
{
	size_t length = chunk->label.plain_bytes;

	if (!chunk->stored && !chunk_fetch(chunk, &ledger->stored))
		return false;
	if (ZSTD_decompressDCtx(ledger->decompressor, buffer_reserve(plain, length), length,
				chunk->stored ?: ledger->stored.bytes,
				chunk->label.stored_bytes) != length) {
		chunk_mark_corrupt(chunk);
		return false;
	}
	plain->length = length;
	return true;
}

static void take_facts(struct chunk_index *ledger, struct account *account,
		       const struct chunk *chunk)
{
	RELEASED_BY(buffer_release) struct buffer plain = { 0 };
	struct cursor cursor;

	account->part.facts_dropped |= ledger->fact_bytes > FACTS_MAX_BYTES;
	if (account->part.facts_dropped || !decompress(ledger, chunk, &plain))
		return;
	cursor = cursor_over(plain.bytes, plain.length);
	/* Rows declare their own columns, so the tables here are only for other readers. */
	if (chunk->label.kind != CHUNK_FACTS)
		section_take(&cursor);
	ledger->fact_bytes -= account->facts.total_bytes;
	if (!metadata_set_take(&account->facts, &cursor))
		chunk_mark_corrupt(chunk);
	ledger->fact_bytes += account->facts.total_bytes;
}

void chunk_index_enter(struct chunk_index *ledger, const struct chunk *chunk)
{
	const struct chunk_header *label = &chunk->label;
	struct account *account = account_of(ledger, chunk);
	struct trace_part *part = &account->part;
	bool has_facts = label->kind == CHUNK_DESCRIPTION || label->kind == CHUNK_FACTS ||
			 label->kind == CHUNK_CLOSING;

	part->chunks = max_u64(part->chunks, label->sequence + 1ull);
	if (!label->sequence)
		part->begun_us = label->first_us;
	part->lacks_reach |= chunk_header_has_rows(label) && !label->reach_us;
	part->closed |= label->kind == CHUNK_CLOSING;
	part->lost = max_u64(part->lost, label->lost);
	if (label->first_us && (!part->first_us || label->first_us < part->first_us))
		part->first_us = label->first_us;
	part->last_us = max_u64(part->last_us, label->last_us);

	if (chunk_header_has_rows(label) || !chunk_index_claim(ledger, chunk))
		return;
	part->foreign_rows += label->rows;
	if (has_facts)
		take_facts(ledger, account, chunk);
}

struct row_chunk *chunk_index_open_rows(struct chunk_index *ledger, const struct chunk *chunk,
					bool again, uint64_t wanted)
{
	RELEASED_BY(buffer_release) struct buffer plain = { 0 };
	struct row_chunk *rows;

	if ((!again && bit_set_has(&ledger->chunks_read, identity(chunk))) ||
	    !decompress(ledger, chunk, &plain))
		return NULL;
	rows = row_chunk_create(&chunk->label, &plain, wanted);
	if (chunk_index_claim(ledger, chunk) && row_chunk_is_foreign(rows))
		account_of(ledger, chunk)->part.foreign_rows += chunk->label.rows;
	return rows;
}

uint64_t chunk_index_part_last_us(struct chunk_index *ledger, const struct chunk *chunk)
{
	return account_of(ledger, chunk)->part.last_us;
}

void chunk_index_summarise(struct chunk_index *ledger, struct trace_summary *summary)
{
	arena_reset(&ledger->listed_facts);
	for (size_t i = 0; i < ledger->part_count; i++) {
		struct account *account = (struct account *)ledger->parts[i];

		account->part.missing_chunks = account->part.chunks - account->chunks_read;
		account->part.facts = metadata_set_list(&account->facts, &ledger->listed_facts);
		account->part.fact_count = account->facts.count;
	}
	summary->parts = (const struct trace_part **)ledger->parts;
	summary->part_count = ledger->part_count;
}
