/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lvs/request.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "core/devmapper_log.h"
#include "lvm/config.h"
#include "lvm/config_load.h"
#include "lvs/selection.h"
#include "lvs/volume_fields.h"
#include "metadata/label_scan.h"

#define BLANKS " \t\r\n"
#define MAX_CACHE_FIELDS 64

static const char overview_columns[] =
	"lv_name,vg_name,lv_size,writecache_mode,writecache_high_watermark,"
	"writecache_low_watermark,writecache_used_blocks,writecache_writeback_jobs,"
	"writecache_writeback_blocks";
static const char verbose_overview_extras[] =
	"writecache_total_blocks,writecache_block_size,writecache_cleaner,writecache_error";
static const char image_columns[] = "lv_name,vg_name,lv_size,pool_lv,origin";

/* Stock's defaults, by --segments and --verbose. */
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

const struct lvwc_term *lvwc_request_find(const struct lvwc_lvs_request *request,
					  bool (*test)(const struct lvwc_term *term))
{
	const struct lvwc_terms *lists[] = { &request->columns, &request->keys,
					     &request->selected };

	for (size_t list = 0; list < LVWC_COUNT(lists); list++)
		for (size_t i = 0; i < lists[list]->count; i++)
			if (test(&lists[list]->items[i]))
				return &lists[list]->items[i];
	return NULL;
}

/* For a misspelt writecache field, stock lvs would only list its own 200 fields. */
static int refuse_near_miss(struct lvwc_lvs_request *request, const char *name)
{
	const char *ids[MAX_CACHE_FIELDS];
	const char *keys[MAX_CACHE_FIELDS];
	const struct lvwc_field *field;
	const char *meant = NULL;
	size_t count = 0;

	for (; count < MAX_CACHE_FIELDS && (field = lvwc_cache_field(count)); count++) {
		ids[count] = field->id;
		keys[count] = lvwc_field_key(field);
		if (lvwc_field_is_named(keys[count], name, strlen(name)))
			meant = ids[count];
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
	int rc = 0;

	if (lvwc_field_is_named("help", start, length) || lvwc_field_is_named("?", start, length)) {
		request->wants_help = true;
		return 0;
	}
	if (terms == &request->columns &&
	    lvwc_field_is_named(LVWC_FIELD_PREFIX "all", start, length)) {
		for (size_t i = 0; rc == 0 && (term.field = lvwc_cache_field(i)); i++) {
			term.name = term.field->id;
			rc = lvwc_terms_add(request->ctx, terms, term);
		}
		return rc;
	}
	term.name = term.field ? term.field->id : dm_pool_strndup(request->pool, start, length);
	if (!term.name)
		return lvwc_fail_memory(request->ctx);
	rc = term.field ? 0 : refuse_near_miss(request, term.name);
	return rc < 0 ? rc : lvwc_terms_add(request->ctx, terms, term);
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
	int rc = 0;

	while (rc == 0 && (name = next_name(&list, &length))) {
		const bool sign = terms == &request->keys && length > 1 && strchr("+-", *name);

		rc = add_name(request, terms, name + sign, length - sign, sign && *name == '-');
	}
	return rc;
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

static int add_default_columns(struct lvwc_lvs_request *request)
{
	const bool verbose = request->options.verbose;
	const bool segments = by_segments(request);
	int rc;

	if (!request->caches_only)
		return add_names(
			request, &request->columns,
			request->on_images
				? image_columns
				: lvwc_config_string(request->ctx,
						     stock_columns[segments][verbose].path,
						     stock_columns[segments][verbose].fallback));
	rc = add_names(request, &request->columns, overview_columns);
	return rc < 0 || !verbose ? rc
				  : add_names(request, &request->columns, verbose_overview_extras);
}

static int read_columns(struct lvwc_lvs_request *request)
{
	const char *compacted = lvwc_config_string(request->ctx, "report/compact_output_cols", "");
	int rc = add_default_columns(request);

	for (const char *const *list = request->options.fields; rc == 0 && list && *list; list++) {
		const char *text = *list + strspn(*list, BLANKS);

		if (*text == '-') {
			remove_names(&request->columns, text + 1);
		} else if (*text == '#') {
			compacted = "";
			rc = add_names(request, &request->compacted, text + 1);
		} else {
			if (*text != '+')
				request->columns.count = 0;
			rc = add_names(request, &request->columns, text + (*text == '+'));
		}
	}
	if (rc == 0 && request->columns.count == 0 && !request->wants_help)
		return lvwc_fail(request->ctx, -EINVAL, "-o leaves no field to show");
	return rc < 0 ? rc : add_names(request, &request->compacted, compacted);
}

static int read_keys(struct lvwc_lvs_request *request)
{
	const char *keys = request->options.sort;

	if (!keys && by_segments(request))
		keys = lvwc_config_string(request->ctx, "report/segs_sort",
					  "vg_name,lv_name,seg_start");
	if (!keys)
		keys = lvwc_config_string(request->ctx, "report/lvs_sort", "vg_name,lv_name");
	return add_names(request, &request->keys, keys);
}

static int read_selection(struct lvwc_lvs_request *request)
{
	const char *cursor = request->options.select;
	struct lvwc_terms *terms = &request->selected;
	struct lvwc_comparison comparison;
	int rc = 0;

	if (!cursor || !cursor[strspn(cursor, BLANKS)] || strcmp(cursor, "all") == 0)
		return 0;
	if (strlen(cursor) > LVWC_SELECTION_MAX_BYTES ||
	    lvwc_selection_depth(cursor) > LVWC_SELECTION_MAX_DEPTH)
		return lvwc_fail(request->ctx, -EINVAL,
				 "a selection may have %d bytes and %d levels of parentheses",
				 LVWC_SELECTION_MAX_BYTES, LVWC_SELECTION_MAX_DEPTH);
	request->selection = cursor;
	while (rc == 0 && lvwc_selection_next(&cursor, &comparison)) {
		bool known = false;

		for (size_t i = 0; i < terms->count; i++)
			known |= lvwc_field_is_named(terms->items[i].name, comparison.start,
						     comparison.name_length);
		if (!known)
			rc = add_name(request, terms, comparison.start, comparison.name_length,
				      false);
	}
	return rc;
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
	if (!options->noheadings && lvwc_config_bool(ctx, "report/headings", true))
		flags |= DM_REPORT_OUTPUT_HEADINGS;
	if (options->nameprefixes || lvwc_config_bool(ctx, "report/prefixes", false))
		flags |= DM_REPORT_OUTPUT_FIELD_NAME_PREFIX;
	if (options->unquoted || !lvwc_config_bool(ctx, "report/quoted", true))
		flags |= DM_REPORT_OUTPUT_FIELD_UNQUOTED;
	if (options->rows || lvwc_config_bool(ctx, "report/columns_as_rows", false))
		flags |= DM_REPORT_OUTPUT_COLUMNS_AS_ROWS;
	return flags;
}

static const char *given_or_configured(struct lvwc_ctx *ctx, const char *given, const char *path,
				       const char *fallback)
{
	return given ? given : lvwc_config_string(ctx, path, fallback);
}

static int read_layout(struct lvwc_lvs_request *request)
{
	struct lvwc_ctx *ctx = request->ctx;
	const struct lvwc_report_options *options = &request->options;
	const char *units = given_or_configured(ctx, options->units, "global/units", "r");
	const char *format =
		given_or_configured(ctx, options->format, "report/output_format", "basic");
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
	if (strcasecmp(format, "json") == 0)
		layout->json_name = by_segments(request) ? "seg" : "lv";
	else if (strcasecmp(format, "basic") != 0)
		return lvwc_fail(ctx, -EINVAL, "--reportformat \"%s\" is neither basic nor json",
				 format);
	return 0;
}

int lvwc_request_new(struct lvwc_ctx *ctx, const struct lvwc_report_options *options,
		     struct lvwc_lvs_request **out)
{
	LVWC_AUTO(lvwc_request_release)
	struct lvwc_lvs_request *request = calloc(1, sizeof(*request));
	int rc;

	lvwc_devmapper_quiet();
	if (!request || !(request->pool = dm_pool_create("lvwc report", 16 * LVWC_KIB)))
		return lvwc_fail_memory(ctx);
	request->ctx = ctx;
	rc = lvwc_copy_options(ctx, &request->options, sizeof(request->options), options);
	if (rc == 0)
		rc = lvwc_config_load(ctx);
	if (rc < 0)
		return rc;
	request->on_images = lvwc_scan_is_images(ctx);
	request->caches_only = !request->options.as_stock && !by_segments(request) &&
			       !(request->options.fields && request->options.fields[0]);
	if ((rc = read_columns(request)) < 0 || (rc = read_keys(request)) < 0 ||
	    (rc = read_selection(request)) < 0 || (rc = read_layout(request)) < 0)
		return rc;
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
