/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * One run of stock lvs gives the rows, selected and sorted by its own rules, and our fields are
 * joined to them by UUID. Comparisons on our fields reach it as lists of the UUIDs that pass them.
 */
#include "lvs/merge.h"

#include <ctype.h>
#include <string.h>

#include "core/text.h"
#include "lvs/engine.h"
#include "lvs/selection.h"
#include "lvs/stock_table.h"
#include "lvs/volume_fields.h"

/* This field is asked for twice after a group such as lv_all, to mark where the group ends. */
#define END_MARK "vg_seqno"

struct merge {
	struct lvwc_lvs_request *request;
	const struct lvwc_inventory *inventory;
	struct dm_hash_table *caches; /* rows of the inventory, by UUID */
	struct lvwc_stock_table table;
	size_t key_cells; /* stock's sort keys before the last of ours; they follow the UUID */
	struct lvwc_terms columns;
	struct lvwc_terms keys;
	struct lvwc_field passed;
	struct dm_list rows;
};

static const char *uuid_of(const struct lvwc_row *row)
{
	const struct lvwc_field *field = lvwc_field_find("lv_uuid", strlen("lv_uuid"));
	struct lvwc_value value = { 0 };

	field->get(row, field->index, &value);
	return value.text;
}

static int index_caches(struct merge *merge)
{
	struct lvwc_row *row;

	merge->caches = dm_hash_create(dm_list_size(&merge->inventory->caches) + 1);
	if (!merge->caches)
		return lvwc_fail_memory(merge->request->ctx);
	dm_list_iterate_items(row, &merge->inventory->caches) {
		const char *uuid = uuid_of(row);

		if (!uuid || !dm_hash_insert(merge->caches, uuid, row))
			return lvwc_fail_memory(merge->request->ctx);
	}
	return 0;
}

/* Volumes without a cache all pass or all fail, so it is enough to list those that differ. */
static int write_as_uuids(struct merge *merge, const struct lvwc_comparison *comparison, FILE *out)
{
	struct lvwc_lvs_request *request = merge->request;
	const struct dm_list *caches = &merge->inventory->caches;
	const char *text = dm_pool_strndup(request->pool, comparison->start, comparison->length);
	LVWC_AUTO(lvwc_free_release) bool *passes = calloc(dm_list_size(caches) + 1, sizeof(bool));
	struct dm_list only_uncached = DM_LIST_HEAD_INIT(only_uncached);
	struct lvwc_row uncached = { 0 };
	const struct lvwc_row *row;
	size_t index = 1;

	if (!text || !passes)
		return lvwc_fail_memory(request->ctx);
	dm_list_add(&only_uncached, &uncached.list);
	LVWC_TRY(lvwc_engine_select(request, text, &only_uncached, passes));
	LVWC_TRY(lvwc_engine_select(request, text, caches, passes + 1));
	fprintf(out, "(lv_uuid%s\"-\"", passes[0] ? "!=" : "=");
	dm_list_iterate_items(row, caches)
		if (passes[index++] != passes[0])
			fprintf(out, "%s\"%s\"",
				passes[0] ? ",lv_uuid!=" : "#lv_uuid=", uuid_of(row));
	fputc(')', out);
	return 0;
}

static int rewrite_selection(struct merge *merge, char **selection)
{
	struct lvwc_ctx *ctx = merge->request->ctx;
	LVWC_AUTO(lvwc_stream_release) struct lvwc_stream out = { 0 };
	const char *cursor = merge->request->selection;
	const char *copied = cursor;
	struct lvwc_comparison comparison;

	LVWC_TRY(lvwc_stream_open(ctx, &out));
	while (lvwc_selection_next(&cursor, &comparison)) {
		if (!lvwc_cache_field_find(comparison.start, comparison.name_length))
			continue;
		fwrite(copied, 1, (size_t)(comparison.start - copied), out.file);
		LVWC_TRY(write_as_uuids(merge, &comparison, out.file));
		copied = cursor;
	}
	fputs(copied, out.file);
	return lvwc_stream_take(ctx, &out, selection);
}

static bool is_group(const struct lvwc_term *term)
{
	const size_t length = strlen(term->name);

	return length >= 3 && strcasecmp(term->name + length - 3, "all") == 0;
}

/* Stock lvs is asked for the UUID, then the sort keys that we must compare, then the columns. */
static int list_cells(struct merge *merge, char **text)
{
	const struct lvwc_lvs_request *request = merge->request;
	LVWC_AUTO(lvwc_stream_release) struct lvwc_stream out = { 0 };
	size_t last_of_ours = 0;

	LVWC_TRY(lvwc_stream_open(request->ctx, &out));
	fputs("lv_uuid", out.file);
	for (size_t i = 0; i < request->keys.count; i++)
		if (lvwc_term_is_cache_field(&request->keys.items[i]))
			last_of_ours = i;
	for (size_t i = 0; i < last_of_ours; i++) {
		if (lvwc_term_is_cache_field(&request->keys.items[i]))
			continue;
		fprintf(out.file, ",%s", request->keys.items[i].name);
		merge->key_cells++;
	}
	for (size_t i = 0; i < request->columns.count; i++) {
		const struct lvwc_term *term = &request->columns.items[i];

		if (!lvwc_term_is_cache_field(term))
			fprintf(out.file, ",%s%s", term->name,
				is_group(term) ? "," END_MARK "," END_MARK : "");
	}
	return lvwc_stream_take(request->ctx, &out, text);
}

static int list_stock_keys(const struct lvwc_lvs_request *request, char **text)
{
	LVWC_AUTO(lvwc_stream_release) struct lvwc_stream out = { 0 };
	bool any = false;
	int rc = lvwc_stream_open(request->ctx, &out);

	for (size_t i = 0; rc == 0 && i < request->keys.count; i++) {
		const struct lvwc_term *term = &request->keys.items[i];

		if (lvwc_term_is_cache_field(term))
			continue;
		fprintf(out.file, "%s%s%s", any ? "," : "", term->descending ? "-" : "",
			term->name);
		any = true;
	}
	if (rc == 0 && !any)
		fputs("vg_name,lv_name", out.file);
	return rc < 0 ? rc : lvwc_stream_take(request->ctx, &out, text);
}

static bool get_rank(const struct lvwc_row *row, unsigned index, struct lvwc_value *value)
{
	value->number = row->ranks[index];
	return true;
}

/*
 * Stock has sorted by all of its keys, so its first n+1 keys order the rows as rank n does, which
 * rises wherever one of them changes. The last rank is the row's place, and settles the rest.
 */
static int rank_rows(struct merge *merge)
{
	const struct lvwc_row *previous = NULL;
	struct lvwc_row *row;

	dm_list_iterate_items(row, &merge->table.rows) {
		bool changed = false;

		row->ranks = dm_pool_zalloc(row->pool, (merge->key_cells + 1) * sizeof(uint64_t));
		if (!row->ranks)
			return lvwc_fail_memory(merge->request->ctx);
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
		return lvwc_fail_memory(merge->request->ctx);
	lvwc_format(field->id, sizeof(field->id), "rank%u", index);
	field->get = get_rank;
	field->index = index;
	return lvwc_terms_add(merge->request->ctx, &merge->keys,
			      (struct lvwc_term){ .field = field });
}

static int choose_keys(struct merge *merge)
{
	const struct lvwc_terms *asked = &merge->request->keys;
	unsigned rank = 0;
	int rc = 0;

	for (size_t i = 0; rc == 0 && i < asked->count; i++) {
		if (lvwc_term_is_cache_field(&asked->items[i]))
			rc = lvwc_terms_add(merge->request->ctx, &merge->keys, asked->items[i]);
		else if (rank < merge->key_cells)
			rc = add_rank_key(merge, rank++);
	}
	return rc < 0 ? rc : add_rank_key(merge, rank);
}

static bool at_end_mark(const struct lvwc_stock_table *table, size_t cell)
{
	return cell + 1 >= table->field_count ||
	       (strcmp(table->fields[cell].id, END_MARK) == 0 &&
		strcmp(table->fields[cell + 1].id, END_MARK) == 0);
}

static int choose_columns(struct merge *merge)
{
	const struct lvwc_terms *asked = &merge->request->columns;
	const struct lvwc_stock_table *table = &merge->table;
	struct lvwc_ctx *ctx = merge->request->ctx;
	size_t cell = 1 + merge->key_cells;
	int rc = 0;

	for (size_t i = 0; rc == 0 && i < asked->count; i++) {
		const bool group = is_group(&asked->items[i]);

		if (lvwc_term_is_cache_field(&asked->items[i])) {
			rc = lvwc_terms_add(ctx, &merge->columns, asked->items[i]);
			continue;
		}
		while (rc == 0 && cell < table->field_count &&
		       !(group && at_end_mark(table, cell))) {
			rc = lvwc_terms_add(ctx, &merge->columns,
					    (struct lvwc_term){ .field = &table->fields[cell++] });
			if (!group)
				break;
		}
		cell += group ? 2 : 0;
	}
	return rc;
}

/* Adds our fields to stock's rows. The list of caches drops the rows that we did not list. */
static int join_rows(struct merge *merge)
{
	struct dm_hash_table *listed = NULL;
	struct lvwc_row *row;
	struct lvwc_row *next;
	bool complete = true;

	if (merge->request->caches_only) {
		listed = dm_hash_create(dm_list_size(&merge->inventory->rows) + 1);
		complete = listed != NULL;
		dm_list_iterate_items(row, &merge->inventory->rows) {
			const char *uuid = uuid_of(row);

			complete = complete && uuid && dm_hash_insert(listed, uuid, row);
		}
	}
	dm_list_iterate_items_safe(row, next, &merge->table.rows)
	{
		const struct lvwc_row *ours = dm_hash_lookup(merge->caches, row->cells[0]);

		row->cache = ours ? ours->cache : NULL;
		if (!listed || dm_hash_lookup(listed, row->cells[0]))
			dm_list_move(&merge->rows, &row->list);
	}
	if (listed)
		dm_hash_destroy(listed);
	return complete ? 0 : lvwc_fail_memory(merge->request->ctx);
}

static int ask_stock(struct merge *merge)
{
	LVWC_AUTO(lvwc_free_release) char *cells = NULL;
	LVWC_AUTO(lvwc_free_release) char *keys = NULL;
	LVWC_AUTO(lvwc_free_release) char *selection = NULL;

	LVWC_TRY(list_cells(merge, &cells));
	LVWC_TRY(list_stock_keys(merge->request, &keys));
	if (merge->request->selection)
		LVWC_TRY(rewrite_selection(merge, &selection));
	return lvwc_stock_table_read(merge->request, cells, keys, selection, &merge->table);
}

/* libdevmapper fills in a column named "selected" itself, so it needs a selection as well. */
static int repeat_selection(struct merge *merge, struct lvwc_table_spec *spec)
{
	for (size_t i = 0; i < merge->table.field_count; i++) {
		if (strcmp(merge->table.fields[i].id, "selected") != 0)
			continue;
		merge->passed = merge->table.fields[i];
		lvwc_format(merge->passed.id, sizeof(merge->passed.id), "passed");
		spec->selection = "passed=1";
		return lvwc_terms_add(merge->request->ctx, &merge->keys,
				      (struct lvwc_term){ .field = &merge->passed });
	}
	return 0;
}

static int print(struct merge *merge, char **text)
{
	struct lvwc_table_spec spec = { &merge->columns, &merge->keys, NULL };
	int rc;

	if ((rc = rank_rows(merge)) < 0 || (rc = join_rows(merge)) < 0 ||
	    (rc = choose_keys(merge)) < 0 || (rc = choose_columns(merge)) < 0 ||
	    (rc = repeat_selection(merge, &spec)) < 0)
		return rc;
	return lvwc_engine_print(merge->request, &spec, &merge->rows, text);
}

static void release(struct merge **merge)
{
	if (*merge && (*merge)->caches)
		dm_hash_destroy((*merge)->caches);
	free(*merge);
}

int lvwc_merge_with_stock(struct lvwc_lvs_request *request, const struct lvwc_inventory *inventory,
			  char **text)
{
	LVWC_AUTO(release) struct merge *merge = calloc(1, sizeof(*merge));
	int printed;
	int rc;

	if (!merge)
		return lvwc_fail_memory(request->ctx);
	merge->request = request;
	merge->inventory = inventory;
	dm_list_init(&merge->rows);
	dm_list_init(&merge->table.rows);
	rc = index_caches(merge);
	if (rc == 0)
		rc = ask_stock(merge);
	if (rc < 0 && dm_list_empty(&merge->table.rows))
		return rc;
	printed = print(merge, text);
	return printed < 0 ? printed : rc;
}
