#include "symgen/dwarf/code/fragments.h"

void fragments_note_holders(struct instance *instance, const struct holder *holders)
{
	const struct holder *holder = holders;
	Dwarf_Die *call = &instance->die;
	uint64_t hash = 0;

	for (size_t level = 0; holder && level < INSTANCE_MAX_HOLDERS; level++) {
		uint64_t position = die_number(call, DW_AT_call_line, 0) << 32 |
				    die_number(call, DW_AT_call_column, 0);

		hash = hash_key_mix((struct hash_key){
			hash, position, name_word_hash(die_name(holder->die) ?: "") });
		instance->holders[level] = (struct instance_holder){ hash, holder->is_split_off };
		call = holder->die;
		holder = holder->next;
	}
}

/* Whether the call that is in a split-off part also lies in what that part was split from. */
static bool is_fragment(const struct instance_list *list, const struct instance *instance)
{
	for (size_t level = 0; instance->is_unmarked && level < INSTANCE_MAX_HOLDERS; level++) {
		const struct instance_holder *own = &instance->holders[level];

		for (size_t i = 0; own->is_split_off && i < list->count; i++) {
			const struct instance_holder *other = &list->items[i].holders[level];

			if (other->calls_hash == own->calls_hash && !other->is_split_off)
				return true;
		}
	}
	return false;
}

void fragments_remove(struct instance_list *list)
{
	size_t kept = 0;

	for (size_t i = 0; i < list->count; i++)
		list->items[i].is_fragment = is_fragment(list, &list->items[i]);
	for (size_t i = 0; i < list->count; i++) {
		if (!list->items[i].is_fragment)
			list->items[kept++] = list->items[i];
	}
	list->count = kept;
}
