/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * One run of stock lvs gives the rows, selected and sorted by its own rules, and our fields are
 * joined to them by UUID. Comparisons on our fields reach it as lists of the UUIDs that pass them.
 */
#include "report/lvs/merge.h"

#include <string.h>

#include "core/text.h"
#include "format/metadata/names.h"
#include "report/lvs/engine.h"
#include "report/lvs/selection.h"
#include "report/lvs/stock_types.h"

/* This field is asked for twice after a group such as lv_all, to mark where the group ends. */
#define END_MARK "vg_seqno"

struct merge {
	struct lvwc_ctx *ctx;
	struct lvwc_lvs_request *request;
	const struct lvwc_inventory *inventory;
	struct lvwc_stock_table table;
	struct lvwc_terms stock_columns;
	struct lvwc_terms stock_keys;
	size_t key_cells; /* how many cells after the UUID hold sort keys */
	struct lvwc_terms columns;
	struct lvwc_terms keys;
	struct lvwc_table_spec spec;
	struct lvwc_field passed;
};

/* Volumes without a cache all pass or all fail, so it is enough to list those that differ. */
static int write_as_uuids(struct merge *merge, const struct lvwc_comparison *comparison, FILE *out)
{
	const struct dm_list *caches = &merge->inventory->caches;
	const char *text =
		dm_pool_strndup(merge->request->pool, comparison->start, comparison->length);
	struct dm_list only_uncached = DM_LIST_HEAD_INIT(only_uncached);
	struct lvwc_row uncached = { 0 };
	char uuid[LVWC_ID_TEXT_SIZE];
	const struct lvwc_row *row;

	if (!text)
		return lvwc_fail_memory(merge->ctx);
	dm_list_add(&only_uncached, &uncached.list);
	LVWC_TRY(lvwc_engine_select(merge->request, text, &only_uncached));
	LVWC_TRY(lvwc_engine_select(merge->request, text, caches));
	fputs(uncached.selected ? "(lv_uuid!=\"-\"" : "(lv_uuid=\"-\"", out);
	dm_list_iterate_items(row, caches) {
		lvwc_id_format(row->lv->id, uuid);
		if (row->selected != uncached.selected)
			fprintf(out, "%s\"%s\"",
				uncached.selected ? ",lv_uuid!=" : "#lv_uuid=", uuid);
	}
	fputc(')', out);
	return 0;
}

static int rewrite_selection(struct merge *merge, char **selection)
{
	LVWC_AUTO(lvwc_stream_release) struct lvwc_stream out = { 0 };
	const char *cursor = merge->request->selection;
	const char *copied = cursor;
	struct lvwc_comparison comparison;

	LVWC_TRY(lvwc_stream_open(merge->ctx, &out));
	while (lvwc_selection_next(&cursor, &comparison)) {
		if (!lvwc_field_search(lvwc_cache_field, comparison.start, comparison.name_length))
			continue;
		fwrite(copied, 1, (size_t)(comparison.start - copied), out.file);
		LVWC_TRY(write_as_uuids(merge, &comparison, out.file));
		copied = cursor;
	}
	fputs(copied, out.file);
	return lvwc_stream_take(merge->ctx, &out, selection);
}

static bool is_group(const struct lvwc_term *term)
{
	const size_t length = strlen(term->name);

	return length >= 3 && strcasecmp(term->name + length - 3, "all") == 0;
}

static int ask_for(struct merge *merge, const char *name)
{
	return lvwc_terms_add(merge->ctx, &merge->stock_columns,
			      (struct lvwc_term){ .name = name });
}

/* Stock lvs is asked for the UUID, then its sort keys that outrank one of ours, then the columns.
 */
static int choose_for_stock(struct merge *merge)
{
	const struct lvwc_terms *columns = &merge->request->columns;
	const struct lvwc_terms *keys = &merge->request->keys;

	for (size_t i = 0; i < keys->count; i++) {
		if (lvwc_term_is_cache_field(&keys->items[i]))
			merge->key_cells = merge->stock_keys.count;
		else
			LVWC_TRY(lvwc_terms_add(merge->ctx, &merge->stock_keys, keys->items[i]));
	}
	LVWC_TRY(ask_for(merge, "lv_uuid"));
	for (size_t i = 0; i < merge->key_cells; i++)
		LVWC_TRY(ask_for(merge, merge->stock_keys.items[i].name));
	for (size_t i = 0; i < columns->count; i++) {
		if (!lvwc_term_is_cache_field(&columns->items[i]))
			LVWC_TRY(ask_for(merge, columns->items[i].name));
		if (is_group(&columns->items[i]))
			LVWC_TRY(ask_for(merge, END_MARK "," END_MARK));
	}
	return 0;
}

static bool get_rank(const struct lvwc_row *row, unsigned index, struct lvwc_value *value)
{
	value->number = row->ranks[index];
	return true;
}

/*
 * Stock lvs has sorted the rows, so we number them instead of comparing its fields. Rank n goes up
 * whenever one of its first n+1 sort keys changes. The last rank is the row's position.
 */
static int rank_rows(struct merge *merge)
{
	const struct lvwc_row *previous = NULL;
	struct lvwc_row *row;

	dm_list_iterate_items(row, &merge->table.rows) {
		bool changed = false;

		row->ranks = dm_pool_zalloc(row->pool, (merge->key_cells + 1) * sizeof(uint64_t));
		if (!row->ranks)
			return lvwc_fail_memory(merge->ctx);
		for (size_t i = 0; previous && i <= merge->key_cells; i++) {
			changed |= i == merge->key_cells ||
				   strcmp(row->cells[1 + i], previous->cells[1 + i]) != 0;
			row->ranks[i] = previous->ranks[i] + changed;
		}
		previous = row;
	}
	return 0;
}

static int add_rank_key(struct merge *merge, unsigned index)
{
	struct lvwc_field *field = dm_pool_zalloc(merge->request->pool, sizeof(*field));

	if (!field)
		return lvwc_fail_memory(merge->ctx);
	lvwc_format(field->id, sizeof(field->id), "rank%u", index);
	field->get = get_rank;
	field->index = index;
	return lvwc_terms_add_field(merge->ctx, &merge->keys, field);
}

static int choose_keys(struct merge *merge)
{
	const struct lvwc_terms *asked = &merge->request->keys;
	unsigned rank = 0;

	for (size_t i = 0; i < asked->count; i++) {
		if (lvwc_term_is_cache_field(&asked->items[i]))
			LVWC_TRY(lvwc_terms_add(merge->ctx, &merge->keys, asked->items[i]));
		else if (rank < merge->key_cells)
			LVWC_TRY(add_rank_key(merge, rank++));
	}
	return add_rank_key(merge, rank);
}

static bool at_end_mark(const struct lvwc_stock_table *table, size_t cell)
{
	return cell + 1 >= table->field_count ||
	       (strcmp(table->fields[cell].id, END_MARK) == 0 &&
		strcmp(table->fields[cell + 1].id, END_MARK) == 0);
}

static int choose_columns(struct merge *merge)
{
	const struct lvwc_stock_table *table = &merge->table;
	struct lvwc_terms *columns = &merge->columns;
	size_t cell = 1 + merge->key_cells;

	for (size_t i = 0; i < merge->request->columns.count; i++) {
		const struct lvwc_term *term = &merge->request->columns.items[i];

		if (lvwc_term_is_cache_field(term)) {
			LVWC_TRY(lvwc_terms_add(merge->ctx, columns, *term));
		} else if (is_group(term)) {
			for (; !at_end_mark(table, cell); cell++)
				LVWC_TRY(lvwc_terms_add_field(merge->ctx, columns,
							      &table->fields[cell]));
			cell += 2;
		} else if (cell < table->field_count) {
			LVWC_TRY(lvwc_terms_add_field(merge->ctx, columns, &table->fields[cell++]));
		}
	}
	return 0;
}

/* Adds our fields to the rows of stock lvs. The list of caches keeps only the rows that we list. */
static int join_rows(struct merge *merge)
{
	const bool caches_only = merge->request->caches_only;
	const struct dm_list *our_rows =
		caches_only ? &merge->inventory->rows : &merge->inventory->caches;
	struct dm_hash_table *by_uuid = dm_hash_create(dm_list_size(our_rows) + 1);
	char uuid[LVWC_ID_TEXT_SIZE];
	struct lvwc_row *row;
	struct lvwc_row *next;
	bool complete = true;

	if (!by_uuid)
		return lvwc_fail_memory(merge->ctx);
	dm_list_iterate_items(row, our_rows) {
		lvwc_id_format(row->lv->id, uuid);
		complete = complete && dm_hash_insert(by_uuid, uuid, row);
	}
	dm_list_iterate_items_safe(row, next, &merge->table.rows)
	{
		const struct lvwc_row *ours = dm_hash_lookup(by_uuid, row->cells[0]);

		if (ours)
			row->cache = ours->cache;
		else if (caches_only)
			dm_list_del(&row->list);
	}
	dm_hash_destroy(by_uuid);
	return complete ? 0 : lvwc_fail_memory(merge->ctx);
}

/* If stock lvs fails for some volumes, the table still has the others. */
static int ask_stock(struct merge *merge)
{
	LVWC_AUTO(lvwc_free_release) char *selection = NULL;
	struct lvwc_lvs_request *request = merge->request;
	struct lvwc_stock_query query = { .keys = "vg_name,lv_name" };

	LVWC_TRY(choose_for_stock(merge));
	if (request->selection)
		LVWC_TRY(rewrite_selection(merge, &selection));
	query.selection = selection;
	query.fields = lvwc_terms_join(request->pool, &merge->stock_columns);
	if (merge->stock_keys.count)
		query.keys = lvwc_terms_join(request->pool, &merge->stock_keys);
	if (!query.fields || !query.keys)
		return lvwc_fail_memory(merge->ctx);
	return request->layout.typed ? lvwc_stock_types_read(request, &query, &merge->table)
				     : lvwc_stock_table_read(request, &query, &merge->table);
}

/* libdevmapper fills in a column named "selected" itself, so it needs a selection as well. */
static int repeat_selection(struct merge *merge)
{
	for (size_t i = 0; i < merge->table.field_count; i++) {
		if (strcmp(merge->table.fields[i].id, "selected") != 0)
			continue;
		merge->passed = merge->table.fields[i];
		lvwc_format(merge->passed.id, sizeof(merge->passed.id), "passed");
		merge->passed.type = LVWC_FIELD_TEXT;
		merge->spec.selection = "passed=1";
		return lvwc_terms_add_field(merge->ctx, &merge->keys, &merge->passed);
	}
	return 0;
}

static void merge_release(struct merge **merge)
{
	if (*merge)
		json_object_put((*merge)->table.json);
}

int lvwc_merge_with_stock(struct lvwc_lvs_request *request, const struct lvwc_inventory *inventory,
			  char **text)
{
	LVWC_AUTO(merge_release)
	struct merge *merge = dm_pool_zalloc(request->pool, sizeof(*merge));
	int rc;

	if (!merge)
		return lvwc_fail_memory(request->ctx);
	merge->ctx = request->ctx;
	merge->request = request;
	merge->inventory = inventory;
	merge->spec = (struct lvwc_table_spec){ &merge->columns, &merge->keys, NULL };
	dm_list_init(&merge->table.rows);
	rc = ask_stock(merge);
	if (rc < 0 && dm_list_empty(&merge->table.rows))
		return rc;

	LVWC_TRY(rank_rows(merge));
	LVWC_TRY(join_rows(merge));
	LVWC_TRY(choose_keys(merge));
	LVWC_TRY(choose_columns(merge));
	LVWC_TRY(repeat_selection(merge));
	LVWC_TRY(lvwc_engine_print(request, &merge->spec, &merge->table.rows, text));
	return rc;
}
