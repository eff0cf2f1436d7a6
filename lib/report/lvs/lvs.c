/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the lvs report. Stock lvs is run only for what we cannot fill in ourselves. */
#include <ctype.h>
#include <string.h>

#include "core/json.h"
#include "core/text.h"
#include "report/lvs/engine.h"
#include "report/lvs/merge.h"
#include "report/lvs/volume_fields.h"

static bool has_stock_args(const struct lvwc_lvs_request *request)
{
	return request->options.stock_args && request->options.stock_args[0];
}

static void print_fields(FILE *out, const struct lvwc_field *(*field_at)(size_t))
{
	static const char *const types[] = {
		[LVWC_FIELD_NUMBER] = "number",    [LVWC_FIELD_FLAG] = "number",
		[LVWC_FIELD_SIZE] = "size",        [LVWC_FIELD_TEXT] = "string",
		[LVWC_FIELD_LIST] = "string list",
	};
	const struct lvwc_field *field;

	for (size_t i = 0; (field = field_at(i)); i++)
		fprintf(out, "    %-28s - %c%s%s. [%s]\n", field->id, toupper(field->help[0]),
			field->help + 1, field->unit == LVWC_FIELD_BLOCKS ? ", in blocks" : "",
			types[field->type]);
}

static int print_help(struct lvwc_ctx *ctx, char **text)
{
	LVWC_AUTO(lvwc_stream_release) struct lvwc_stream out = { 0 };

	LVWC_TRY(lvwc_stream_open(ctx, &out));
	fprintf(out.file, "  Writecache Fields\n  -----------------\n    %-28s - %s\n",
		LVWC_FIELD_PREFIX "all", "All fields in this section.");
	print_fields(out.file, lvwc_cache_field);
	fputs("\n  Stock Fields That Also Work On Image Files\n"
	      "  ------------------------------------------\n",
	      out.file);
	print_fields(out.file, lvwc_volume_field);
	fputs("\n  On block devices, so does every field that \"lvm lvs -o help\" lists.\n"
	      "  \"lvm lvs -S help\" lists the operators of a selection.\n",
	      out.file);
	return lvwc_stream_take(ctx, &out, text);
}

static int check_for_images(const struct lvwc_lvs_request *request)
{
	if (has_stock_args(request))
		return lvwc_fail(request->ctx, -EINVAL,
				 "%s needs stock lvs, which cannot read image files",
				 request->options.stock_args[0]);
	if (!request->unknown)
		return 0;
	return lvwc_fail(request->ctx, -EINVAL,
			 "there is no field \"%s\" for image files; lvwc lvs -o help lists them",
			 request->unknown);
}

static bool needs_stock(const struct lvwc_lvs_request *request,
			const struct lvwc_inventory *inventory)
{
	return !request->on_images && (has_stock_args(request) || request->needs_stock ||
				       (inventory->differs_from_stock && !request->caches_only));
}

/* Rows that are equal in every sort key are ordered by VG and LV name. */
static int print_own_rows(struct lvwc_lvs_request *request, const struct dm_list *rows, char **text)
{
	static const char *const names[] = { "vg_name", "lv_name" };
	const struct lvwc_table_spec spec = { &request->columns, &request->keys,
					      request->selection };

	for (size_t i = 0; i < LVWC_COUNT(names); i++) {
		const size_t length = strlen(names[i]);

		if (!lvwc_terms_have(&request->keys, names[i], length))
			LVWC_TRY(lvwc_terms_add_field(request->ctx, &request->keys,
						      lvwc_field_find(names[i], length)));
	}
	return lvwc_engine_print(request, &spec, rows, text);
}

int lvwc_report_lvs(struct lvwc_ctx *ctx, const struct lvwc_report_options *options, char **text)
{
	LVWC_AUTO(lvwc_request_release) struct lvwc_lvs_request *request = NULL;
	LVWC_AUTO(lvwc_inventory_release) struct lvwc_inventory inventory = { 0 };

	*text = NULL;
	LVWC_TRY(lvwc_request_new(ctx, options, &request));
	if (request->wants_help)
		return print_help(ctx, text);
	if (request->on_images)
		LVWC_TRY(check_for_images(request));
	LVWC_TRY(lvwc_inventory_read(request, &inventory));
	if (needs_stock(request, &inventory))
		LVWC_TRY(lvwc_merge_with_stock(request, &inventory, text));
	else
		LVWC_TRY(print_own_rows(request, &inventory.rows, text));
	if (request->layout.json_name && *text) {
		LVWC_AUTO(lvwc_free_release) char *raw = *text;

		if (!(*text = lvwc_valid_utf8(raw)))
			return lvwc_fail_memory(ctx);
	}
	return inventory.failure ? lvwc_fail(ctx, inventory.failure, "%s", inventory.failures) : 0;
}

bool lvwc_report_is_ours(struct lvwc_ctx *ctx, const struct lvwc_report_options *options)
{
	LVWC_AUTO(lvwc_request_release) struct lvwc_lvs_request *request = NULL;

	/* A request that cannot be parsed counts as ours, so that the user sees our error. */
	return lvwc_request_new(ctx, options, &request) < 0 || request->on_images ||
	       request->caches_only || request->wants_help || request->has_own_field;
}

bool lvwc_report_mentions_field(const char *text)
{
	/* A name may follow its option directly, as in -owritecache_mode. */
	for (const char *at = text; (at = strcasestr(at, "writecache")); at++) {
		const struct lvwc_field *field;
		size_t length = 0;

		while (isalnum((unsigned char)at[length]) || at[length] == '_')
			length++;
		field = lvwc_field_search(lvwc_cache_field, at, length);
		if (field ? !field->in_stock
			  : lvwc_field_is_named(LVWC_FIELD_PREFIX "all", at, length))
			return true;
	}
	return false;
}

const char *lvwc_report_field_name(size_t index)
{
	const struct lvwc_field *field;
	size_t cache_fields = 0;

	while (lvwc_cache_field(cache_fields))
		cache_fields++;
	field = index < cache_fields ? lvwc_cache_field(index)
				     : lvwc_volume_field(index - cache_fields);
	return field ? field->id : NULL;
}
