/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/lvs/request.h"

#include <string.h>
#include <strings.h>

#include "core/devmapper_log.h"
#include "format/metadata/label_scan.h"
#include "report/lvs/selection.h"
#include "report/lvs/volume_fields.h"
#include "system/lvm/config.h"
#include "system/lvm/config_load.h"
#include "system/lvm/installed.h"

#define BLANKS " \t\r\n"
#define MAX_CACHE_FIELDS 64

#define OVERVIEW_COLUMNS                                                                           \
	"lv_name,vg_name,lv_size,writecache_mode,writecache_high_watermark,"                       \
	"writecache_low_watermark,writecache_used_blocks,writecache_writeback_jobs,"               \
	"writecache_writeback_blocks"
#define VERBOSE_COLUMNS                                                                            \
	"writecache_total_blocks,writecache_block_size,writecache_cleaner,writecache_error,"       \
	"writecache_cache_size,writecache_used_percent,writecache_health"

/* These are the default columns of stock lvs, indexed by --segments and then by --verbose. */
static const struct {
	const char *path;
	const char *fallback;
} stock_columns[2][2] = {
	{ { "report/lvs_cols", "lv_name,vg_name,lv_attr,lv_size,pool_lv,origin,data_percent,"
			       "metadata_percent,move_pv,mirror_log,copy_percent,convert_lv" },
	  { "report/lvs_cols_verbose",
	    "lv_name,vg_name,seg_count,lv_attr,lv_size,lv_major,lv_minor,lv_kernel_major,"
	    "lv_kernel_minor,pool_lv,origin,data_percent,metadata_percent,move_pv,copy_percent,"
	    "mirror_log,convert_lv,lv_uuid,lv_profile" } },
	{ { "report/segs_cols", "lv_name,vg_name,lv_attr,stripes,segtype,seg_size" },
	  { "report/segs_cols_verbose",
	    "lv_name,vg_name,lv_attr,seg_start,seg_size,stripes,segtype,stripesize,chunksize" } },
};

bool lvwc_term_is_cache_field(const struct lvwc_term *term)
{
	return term->field && lvwc_starts_with(term->field->id, LVWC_FIELD_PREFIX);
}

int lvwc_terms_add(struct lvwc_ctx *ctx, struct lvwc_terms *terms, struct lvwc_term term)
{
	if (terms->count == LVWC_COUNT(terms->items))
		return lvwc_fail(ctx, -EINVAL, "a report takes at most %d fields",
				 LVWC_REPORT_MAX_FIELDS);
	terms->items[terms->count++] = term;
	return 0;
}

int lvwc_terms_add_field(struct lvwc_ctx *ctx, struct lvwc_terms *terms,
			 const struct lvwc_field *field)
{
	return lvwc_terms_add(ctx, terms, (struct lvwc_term){ field->id, field, false });
}

bool lvwc_terms_have(const struct lvwc_terms *terms, const char *name, size_t length)
{
	for (size_t i = 0; i < terms->count; i++)
		if (lvwc_field_is_named(terms->items[i].name, name, length))
			return true;
	return false;
}

const char *lvwc_terms_join(struct dm_pool *pool, const struct lvwc_terms *terms)
{
	size_t size = 1;
	char *text;

	for (size_t i = 0; i < terms->count; i++)
		size += strlen(",-") + strlen(terms->items[i].name);
	text = dm_pool_zalloc(pool, size);
	for (size_t i = 0; text && i < terms->count; i++)
		lvwc_append(text, size, "%s%s%s", i ? "," : "",
			    terms->items[i].descending ? "-" : "", terms->items[i].name);
	return text;
}

static void note_needs(struct lvwc_lvs_request *request, const struct lvwc_terms *terms)
{
	for (size_t i = 0; i < terms->count; i++) {
		const struct lvwc_field *field = terms->items[i].field;

		if (!field && !request->unknown)
			request->unknown = terms->items[i].name;
		request->needs_stock |= !field || field->images_only;
		request->has_own_field |= field && !field->in_stock;
		request->per_segment |= field && field->per_segment;
		request->wants_health |= field && field->from_health;
	}
}

/* For a misspelt writecache field, stock lvs would only list its own 200 fields. */
static int refuse_near_miss(struct lvwc_lvs_request *request, const char *name)
{
	const char *keys[MAX_CACHE_FIELDS];
	const struct lvwc_field *field;
	const char *meant = NULL;
	size_t count = 0;

	for (; count < MAX_CACHE_FIELDS && (field = lvwc_cache_field(count)); count++) {
		keys[count] = lvwc_field_key(field);
		if (lvwc_field_is_named(keys[count], name, strlen(name)))
			meant = field->id;
	}
	if (strncasecmp(name, LVWC_FIELD_PREFIX, strlen(LVWC_FIELD_PREFIX)) == 0) {
		meant = lvwc_suggest(name + strlen(LVWC_FIELD_PREFIX), keys, count);
		if (!meant)
			return lvwc_fail(request->ctx, -EINVAL,
					 "there is no field \"%s\"; lvwc lvs -o help lists them",
					 name);
		meant -= strlen(LVWC_FIELD_PREFIX);
	}
	if (!meant)
		return 0;
	return lvwc_fail(request->ctx, -EINVAL, "there is no field \"%s\"; did you mean %s?", name,
			 meant);
}

static int add_name(struct lvwc_lvs_request *request, struct lvwc_terms *terms, const char *start,
		    size_t length, bool descending)
{
	struct lvwc_term term = { .field = lvwc_field_find(start, length),
				  .descending = descending };

	if (lvwc_field_is_named("help", start, length) || lvwc_field_is_named("?", start, length)) {
		request->wants_help = true;
		return 0;
	}
	if (terms == &request->columns &&
	    lvwc_field_is_named(LVWC_FIELD_PREFIX "all", start, length)) {
		for (size_t i = 0; lvwc_cache_field(i); i++)
			LVWC_TRY(lvwc_terms_add_field(request->ctx, terms, lvwc_cache_field(i)));
		return 0;
	}
	term.name = term.field ? term.field->id : dm_pool_strndup(request->pool, start, length);
	if (!term.name)
		return lvwc_fail_memory(request->ctx);
	if (!term.field)
		LVWC_TRY(refuse_near_miss(request, term.name));
	return lvwc_terms_add(request->ctx, terms, term);
}

/* Returns the next name in a list, or NULL. */
static const char *next_name(const char **cursor, size_t *length)
{
	const char *name = *cursor + strspn(*cursor, "," BLANKS);

	*length = strcspn(name, "," BLANKS);
	*cursor = name + *length;
	return *length ? name : NULL;
}

static int add_names(struct lvwc_lvs_request *request, struct lvwc_terms *terms, const char *list)
{
	const char *name;
	size_t length;

	while ((name = next_name(&list, &length))) {
		const bool sign = terms == &request->keys && length > 1 && strchr("+-", *name);

		LVWC_TRY(
			add_name(request, terms, name + sign, length - sign, sign && *name == '-'));
	}
	return 0;
}

static void remove_names(struct lvwc_terms *terms, const char *list)
{
	const char *name;
	size_t length;

	while ((name = next_name(&list, &length))) {
		size_t kept = 0;

		for (size_t i = 0; i < terms->count; i++)
			if (!lvwc_field_is_named(terms->items[i].name, name, length))
				terms->items[kept++] = terms->items[i];
		terms->count = kept;
	}
}

static bool by_segments(const struct lvwc_lvs_request *request)
{
	for (const char *const *arg = request->options.stock_args; arg && *arg; arg++)
		if (strcmp(*arg, "--segments") == 0)
			return true;
	return false;
}

static const char *default_columns(const struct lvwc_lvs_request *request)
{
	const bool verbose = request->options.verbose;
	const bool segments = by_segments(request);

	if (request->caches_only)
		return verbose ? OVERVIEW_COLUMNS "," VERBOSE_COLUMNS : OVERVIEW_COLUMNS;
	if (request->on_images)
		return "lv_name,vg_name,lv_size,pool_lv,origin";
	return lvwc_config_string(request->ctx, stock_columns[segments][verbose].path,
				  stock_columns[segments][verbose].fallback);
}

static int read_columns(struct lvwc_lvs_request *request)
{
	const char *compacted = lvwc_config_string(request->ctx, "report/compact_output_cols", "");

	LVWC_TRY(add_names(request, &request->columns, default_columns(request)));
	for (const char *const *list = request->options.fields; list && *list; list++) {
		const char *text = *list + strspn(*list, BLANKS);

		if (*text == '-') {
			remove_names(&request->columns, text + 1);
		} else if (*text == '#') {
			compacted = "";
			LVWC_TRY(add_names(request, &request->compacted, text + 1));
		} else {
			if (*text != '+')
				request->columns.count = 0;
			LVWC_TRY(add_names(request, &request->columns, text + (*text == '+')));
		}
	}
	if (request->columns.count == 0 && !request->wants_help)
		return lvwc_fail(request->ctx, -EINVAL, "-o leaves no field to show");
	return add_names(request, &request->compacted, compacted);
}

static const char *given_or_configured(struct lvwc_ctx *ctx, const char *given, const char *path,
				       const char *fallback)
{
	return given ? given : lvwc_config_string(ctx, path, fallback);
}

static int read_keys(struct lvwc_lvs_request *request)
{
	const bool segments = by_segments(request);
	const char *path = segments ? "report/segs_sort" : "report/lvs_sort";
	const char *fallback = segments ? "vg_name,lv_name,seg_start" : "vg_name,lv_name";

	return add_names(request, &request->keys,
			 given_or_configured(request->ctx, request->options.sort, path, fallback));
}

static int read_selection(struct lvwc_lvs_request *request)
{
	const char *cursor = request->options.select;
	struct lvwc_terms *terms = &request->selected;
	struct lvwc_comparison found;

	if (!cursor || !cursor[strspn(cursor, BLANKS)] || strcmp(cursor, "all") == 0)
		return 0;
	if (strlen(cursor) > LVWC_SELECTION_MAX_BYTES ||
	    lvwc_selection_depth(cursor) > LVWC_SELECTION_MAX_DEPTH)
		return lvwc_fail(request->ctx, -EINVAL,
				 "a selection may have %d bytes and %d levels of parentheses",
				 LVWC_SELECTION_MAX_BYTES, LVWC_SELECTION_MAX_DEPTH);
	request->selection = cursor;
	while (lvwc_selection_next(&cursor, &found))
		if (!lvwc_terms_have(terms, found.start, found.name_length))
			LVWC_TRY(add_name(request, terms, found.start, found.name_length, false));
	return 0;
}

static uint32_t layout_flags(struct lvwc_ctx *ctx, const struct lvwc_report_options *options)
{
	uint32_t flags = 0;

	if (!options->nameprefixes &&
	    (options->aligned ||
	     (!options->separator && lvwc_config_bool(ctx, "report/aligned", true))))
		flags |= DM_REPORT_OUTPUT_ALIGNED;
	if ((!options->unbuffered || options->sort) &&
	    lvwc_config_bool(ctx, "report/buffered", true))
		flags |= DM_REPORT_OUTPUT_BUFFERED;
	if (options->nameprefixes || lvwc_config_bool(ctx, "report/prefixes", false))
		flags |= DM_REPORT_OUTPUT_FIELD_NAME_PREFIX;
	if (options->unquoted || !lvwc_config_bool(ctx, "report/quoted", true))
		flags |= DM_REPORT_OUTPUT_FIELD_UNQUOTED;
	if (options->rows || lvwc_config_bool(ctx, "report/columns_as_rows", false))
		flags |= DM_REPORT_OUTPUT_COLUMNS_AS_ROWS;
	return flags;
}

static int read_headings(struct lvwc_lvs_request *request)
{
	static const char *const names[][2] = { { "none", "0" },
						{ "abbrev", "1" },
						{ "full", "2" } };
	const char *given = request->options.headings;
	struct lvwc_ctx *ctx = request->ctx;
	size_t kind = 0;

	while (given && strcasecmp(given, names[kind][0]) != 0 &&
	       strcmp(given, names[kind][1]) != 0)
		if (++kind == LVWC_COUNT(names))
			return lvwc_fail(ctx, -EINVAL,
					 "--headings \"%s\" is not none, abbrev or full", given);
	/* Before 2.03.23, LVM reads the 2 as "yes". */
	if (!given && !request->options.noheadings &&
	    lvwc_config_bool(ctx, "report/headings", true))
		kind = 1 + (lvwc_config_int(ctx, "report/headings", 1) == 2 &&
			    lvwc_devmapper_is_at_least("1.02.197"));
	request->layout.flags |= kind ? DM_REPORT_OUTPUT_HEADINGS : 0;
	request->layout.full_headings = kind == 2;
	return 0;
}

static int read_format(struct lvwc_lvs_request *request)
{
	struct lvwc_ctx *ctx = request->ctx;
	struct lvwc_layout *layout = &request->layout;
	const char *format =
		given_or_configured(ctx, request->options.format, "report/output_format", "basic");

	layout->typed = strcasecmp(format, "json_std") == 0;
	if (layout->typed && !lvwc_devmapper_is_at_least("1.02.187"))
		return lvwc_fail(ctx, -EINVAL,
				 "the report format json_std needs LVM 2.03.17 or later; use json");
	if (layout->typed || strcasecmp(format, "json") == 0)
		layout->json_name = by_segments(request) ? "seg" : "lv";
	else if (strcasecmp(format, "basic") != 0)
		return lvwc_fail(ctx, -EINVAL,
				 "the report format \"%s\" is not basic, json or json_std", format);
	return 0;
}

static int read_layout(struct lvwc_lvs_request *request)
{
	struct lvwc_ctx *ctx = request->ctx;
	const struct lvwc_report_options *options = &request->options;
	const char *units = given_or_configured(ctx, options->units, "global/units", "r");
	struct lvwc_layout *layout = &request->layout;

	*layout = (struct lvwc_layout){
		.flags = layout_flags(ctx, options),
		.separator = given_or_configured(ctx, options->separator, "report/separator", " "),
		.list_separator = lvwc_config_string(ctx, "report/list_item_separator", ","),
		.line_prefix = lvwc_config_string(ctx, "log/prefix", "  "),
		.compact_all = lvwc_config_bool(ctx, "report/compact_output", false),
		.si_units = lvwc_config_bool(ctx, "global/si_unit_consistency", true),
		.suffix = !options->nosuffix && lvwc_config_bool(ctx, "global/suffix", true),
	};
	layout->unit_factor = dm_units_to_factor(units, &layout->unit_type, 1, NULL);
	if (!layout->unit_factor)
		return lvwc_fail(ctx, -EINVAL,
				 "--units \"%s\" is not one of r, h, b, s, k, m, g, t, p and e, or "
				 "of their capitals",
				 units);
	/* With these, the unit varies from size to size, so it must be shown. */
	if (strchr("rRhH", layout->unit_type))
		layout->suffix = true;
	LVWC_TRY(read_headings(request));
	return read_format(request);
}

int lvwc_request_new(struct lvwc_ctx *ctx, const struct lvwc_report_options *options,
		     struct lvwc_lvs_request **out)
{
	LVWC_AUTO(lvwc_request_release)
	struct lvwc_lvs_request *request = calloc(1, sizeof(*request));

	lvwc_devmapper_quiet();
	if (!request || !(request->pool = dm_pool_create("lvwc report", 16 * LVWC_KIB)))
		return lvwc_fail_memory(ctx);
	request->ctx = ctx;
	LVWC_TRY(lvwc_copy_options(ctx, &request->options, sizeof(request->options), options));
	LVWC_TRY(lvwc_config_load(ctx));
	request->on_images = lvwc_scan_is_images(ctx);
	request->caches_only = !request->options.as_stock && !by_segments(request) &&
			       !(request->options.fields && request->options.fields[0]);
	LVWC_TRY(read_columns(request));
	LVWC_TRY(read_keys(request));
	LVWC_TRY(read_selection(request));
	LVWC_TRY(read_layout(request));
	note_needs(request, &request->columns);
	note_needs(request, &request->keys);
	note_needs(request, &request->selected);
	*out = request;
	request = NULL;
	return 0;
}

void lvwc_request_release(struct lvwc_lvs_request **request)
{
	if (*request && (*request)->pool)
		dm_pool_destroy((*request)->pool);
	free(*request);
	*request = NULL;
}
