/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Formats a status reading in Prometheus's text format. */
#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/quantity.h"
#include "core/text.h"
#include "status/findings.h"

static void print_family(FILE *out, const char *name, const char *help)
{
	fprintf(out, "# HELP %s %c%s.\n# TYPE %s %s\n", name, toupper(help[0]), help + 1, name,
		lvwc_ends_with(name, "_total") ? "counter" : "gauge");
}

/* One byte that is not UTF-8 makes the collector drop the whole file. LVM's names are ASCII. */
static void print_label(FILE *out, const char *before, const char *value)
{
	fprintf(out, "%s=\"", before);
	for (; *value; value++) {
		const unsigned char byte = (unsigned char)*value;

		if (byte == '"' || byte == '\\')
			fprintf(out, "\\%c", byte);
		else if (byte < ' ' || byte > '~')
			fprintf(out, "\\\\x%02x", byte);
		else
			fputc(byte, out);
	}
	fputc('"', out);
}

/* Prints a sample's name and labels. `label` is added to vg and lv, unless it is NULL. */
static void print_series(FILE *out, const char *name, const struct lvwc_cache_status *cache,
			 const char *label, const char *value)
{
	fputs(name, out);
	print_label(out, "{vg", cache->name.vg);
	print_label(out, ",lv", cache->name.lv);
	if (label)
		fprintf(out, ",%s=\"%s\"", label, value);
	fputs("} ", out);
}

static void print_field(FILE *out, const struct lvwc_status *status, const struct lvwc_field *field)
{
	bool announced = false;

	for (size_t i = 0; i < status->cache_count; i++) {
		const struct lvwc_cache_status *cache = status->caches[i];
		struct lvwc_value value = { 0 };

		if (!lvwc_field_of_cache(field, &cache->facts, &value))
			continue;
		if (!announced)
			print_family(out, field->metric, field->help);
		announced = true;
		print_series(out, field->metric, cache, NULL, NULL);
		if (field->unit == LVWC_FIELD_BLOCKS)
			value.number *= cache->facts.settings.block_size;
		if (field->unit == LVWC_FIELD_PERCENT)
			fprintf(out, "%s\n", lvwc_decimal((double)value.number / 100, 2).text);
		else
			fprintf(out, "%" PRIu64 "\n", value.number);
	}
}

static void print_states(FILE *out, const struct lvwc_status *status)
{
	print_family(out, "lvwc_info", "The mode of a running cache");
	for (size_t i = 0; i < status->cache_count; i++) {
		print_series(out, "lvwc_info", status->caches[i], "mode",
			     lvwc_cache_status_mode(status->caches[i]));
		fputs("1\n", out);
	}
	print_family(out, "lvwc_condition", "1 while a state that calls for action holds");
	for (size_t i = 0; i < status->cache_count; i++) {
		for (unsigned condition = 0; condition < LVWC_CONDITION_COUNT; condition++) {
			if (!status->asked_dimms && (condition == LVWC_CONDITION_DIMM_FAILED ||
						     condition == LVWC_CONDITION_DIMM_DEGRADED))
				continue;
			print_series(out, "lvwc_condition", status->caches[i], "condition",
				     lvwc_condition_code(condition));
			fputs(status->caches[i]->findings[condition].text ? "1\n" : "0\n", out);
		}
	}
}

int lvwc_status_metrics(struct lvwc_ctx *ctx, const struct lvwc_status *status, char **text)
{
	LVWC_AUTO(lvwc_stream_release) struct lvwc_stream out = { 0 };
	const struct lvwc_field *field;

	LVWC_TRY(lvwc_stream_open(ctx, &out));
	print_family(out.file, "lvwc_caches", "Caches that are running");
	fprintf(out.file, "lvwc_caches %zu\n", status->cache_count);
	print_family(out.file, "lvwc_collected_timestamp_seconds", "When these figures were read");
	fprintf(out.file, "lvwc_collected_timestamp_seconds %lld\n",
		(long long)status->time.tv_sec);
	if (status->cache_count > 0)
		print_states(out.file, status);
	for (size_t i = 0; (field = lvwc_cache_field(i)); i++)
		if (field->metric)
			print_field(out.file, status, field);
	return lvwc_stream_take(ctx, &out, text);
}

int lvwc_status_save_metrics(struct lvwc_ctx *ctx, const struct lvwc_status *status,
			     const char *path)
{
	LVWC_AUTO(lvwc_free_release) char *resolved = realpath(path, NULL);
	LVWC_AUTO(lvwc_free_release) char *temporary = NULL;
	LVWC_AUTO(lvwc_free_release) char *text = NULL;
	const char *target = resolved ? resolved : path;
	struct stat old;
	bool written;
	int fd;
	int rc;

	if (!path[0])
		return lvwc_fail(ctx, -EINVAL, "the name of the metrics file is empty");
	/* The rename would otherwise put a file in the place of a device, or of a link. */
	if (stat(path, &old) == 0 && !S_ISREG(old.st_mode))
		return lvwc_fail(ctx, -EINVAL,
				 "%s is not a regular file; name one, such as lvwc.prom in the "
				 "collector's folder",
				 path);
	LVWC_TRY(lvwc_status_metrics(ctx, status, &text));
	/* The collector reads only names that end in .prom. */
	if (dm_asprintf(&temporary, "%s.XXXXXX", target) < 0)
		return lvwc_fail_memory(ctx);
	fd = mkostemp(temporary, O_CLOEXEC);
	written = fd >= 0 && fchmod(fd, 0644) == 0 && dprintf(fd, "%s", text) >= 0;
	if (fd >= 0 && close(fd) == 0 && written && rename(temporary, target) == 0)
		return 0;
	rc = lvwc_fail_errno(ctx, "cannot write %s", path);
	if (fd >= 0)
		unlink(temporary);
	return rc;
}
