/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Formats a status reading in Prometheus's text format. */
#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stddef.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/quantity.h"
#include "core/text.h"
#include "report/status/findings.h"

static void print_family(FILE *out, const char *name, const char *help)
{
	fprintf(out, "# HELP %s %c%s.\n# TYPE %s %s\n", name, toupper(help[0]), help + 1, name,
		lvwc_ends_with(name, "_total") ? "counter" : "gauge");
}

/* One byte that is not UTF-8 makes the collector drop the whole file. LVM's names are ASCII. */
static void print_label(FILE *out, char before, const char *key, const char *value)
{
	fprintf(out, "%c%s=\"", before, key);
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

/* Prints the caches of LVM's, or the others, whose metrics have names and labels of their own. */
struct printer {
	FILE *out;
	struct lvwc_cache_status *const *caches;
	size_t count;
	char family[64];
};

#define LABELS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static void begin_family(struct printer *printer, const char *metric, const char *help)
{
	lvwc_format(printer->family, sizeof(printer->family), "lvwc_%s%s",
		    printer->caches[0]->is_other ? "other_" : "", metric + strlen("lvwc_"));
	print_family(printer->out, printer->family, help);
}

/* `labels` has the key and the value of each that is added to the cache's own, or is NULL. */
static void print_sample(const struct printer *printer, const struct lvwc_cache_status *cache,
			 const char *const *labels, const char *value)
{
	fputs(printer->family, printer->out);
	print_label(printer->out, '{', cache->is_other ? "dm_name" : "vg", cache->name.vg);
	if (!cache->is_other)
		print_label(printer->out, ',', "lv", cache->name.lv);
	for (; labels && *labels; labels += 2)
		print_label(printer->out, ',', labels[0], labels[1]);
	fprintf(printer->out, "} %s\n", value);
}

static void print_field(struct printer *printer, const struct lvwc_field *field)
{
	bool announced = false;

	for (size_t i = 0; i < printer->count; i++) {
		const struct lvwc_cache_status *cache = printer->caches[i];
		struct lvwc_value value = { 0 };
		struct lvwc_text number;

		if (!lvwc_field_of_cache(field, &cache->facts, &value))
			continue;
		if (!announced)
			begin_family(printer, field->metric, field->help);
		announced = true;
		if (field->unit == LVWC_FIELD_BLOCKS)
			value.number *= cache->facts.settings.block_size;
		if (field->unit == LVWC_FIELD_PERCENT)
			number = lvwc_decimal((double)value.number / 100, 2);
		else
			lvwc_format(number.text, sizeof(number.text), "%" PRIu64, value.number);
		print_sample(printer, cache, NULL, number.text);
	}
}

/* clang-format off */
#define IO_COUNTER(name, member, per_unit, help)                                                   \
	{                                                                                          \
		"lvwc_" name "_total", help, offsetof(struct lvwc_activity, member), per_unit      \
	}
/* clang-format on */

/* These are the block layer's, and last as long as the devices. */
static const struct io_counter {
	const char *metric;
	const char *help;
	size_t offset;
	unsigned per_unit;
} io_counters[] = {
	IO_COUNTER("reads", volume.reads, 1, "Reads of the volume"),
	IO_COUNTER("read_seconds", volume.read_ms, 1000, "Time that reads of the volume took"),
	IO_COUNTER("writes", volume.writes, 1, "Writes and flushes to the volume"),
	IO_COUNTER("write_seconds", volume.write_ms, 1000,
		   "Time that writes and flushes to the volume took"),
	IO_COUNTER("origin_reads", origin.reads, 1, "Reads of the origin"),
	IO_COUNTER("origin_read_seconds", origin.read_ms, 1000,
		   "Time that reads of the origin took"),
	IO_COUNTER("origin_writes", origin.writes, 1, "Writes and flushes to the origin"),
	IO_COUNTER("origin_write_seconds", origin.write_ms, 1000,
		   "Time that writes and flushes to the origin took"),
};

static void print_io_counter(struct printer *printer, const struct io_counter *counter)
{
	begin_family(printer, counter->metric, counter->help);
	for (size_t i = 0; i < printer->count; i++) {
		const struct lvwc_cache_status *cache = printer->caches[i];
		uint64_t count;

		memcpy(&count, (const char *)&cache->totals + counter->offset, sizeof(count));
		if (cache->totals.has_io)
			print_sample(printer, cache, NULL,
				     lvwc_decimal((double)count / counter->per_unit, 3).text);
	}
}

static void print_lost_devices(const struct printer *printer, const struct lvwc_cache_status *cache)
{
	for (enum lvwc_side side = LVWC_SIDE_ORIGIN; side <= LVWC_SIDE_CACHE; side++) {
		const struct lvwc_outage *outage = &cache->hardware.outages[side];

		for (size_t i = 0; i < outage->count; i++)
			print_sample(printer, cache,
				     LABELS("side", side == LVWC_SIDE_CACHE ? "cache" : "origin",
					    "device", outage->lost[i].path, "state",
					    outage->lost[i].state, "redundant",
					    outage->is_dead ? "no" : "yes"),
				     "1");
	}
}

static void print_conditions(const struct printer *printer, const struct lvwc_cache_status *cache,
			     bool asked_dimms)
{
	for (unsigned condition = 0; condition < LVWC_CONDITION_COUNT; condition++) {
		const bool holds = cache->findings[condition].text;
		const bool is_of_dimms = condition == LVWC_CONDITION_DIMM_FAILED ||
					 condition == LVWC_CONDITION_DIMM_DEGRADED;

		if (holds || !is_of_dimms || (asked_dimms && !cache->facts.health_unknown))
			print_sample(printer, cache,
				     LABELS("condition", lvwc_condition_code(condition)),
				     holds ? "1" : "0");
	}
}

static void print_caches(FILE *out, const struct lvwc_status *status, size_t first, size_t count)
{
	struct printer printer = { .out = out, .caches = status->caches + first, .count = count };
	const struct lvwc_field *field;

	begin_family(&printer, "lvwc_info", "The mode of a running cache");
	for (size_t i = 0; i < count; i++)
		print_sample(&printer, printer.caches[i],
			     LABELS("mode", lvwc_cache_status_mode(printer.caches[i])), "1");
	begin_family(&printer, "lvwc_condition", "1 while a state that calls for action holds");
	for (size_t i = 0; i < count; i++)
		print_conditions(&printer, printer.caches[i], status->asked_dimms);
	begin_family(&printer, "lvwc_device_lost",
		     "A device beneath one side that is gone or offline");
	for (size_t i = 0; i < count; i++)
		print_lost_devices(&printer, printer.caches[i]);
	for (size_t i = 0; (field = lvwc_cache_field(i)); i++)
		if (field->metric)
			print_field(&printer, field);
	for (size_t i = 0; i < LVWC_COUNT(io_counters); i++)
		print_io_counter(&printer, &io_counters[i]);
}

int lvwc_status_metrics(struct lvwc_ctx *ctx, const struct lvwc_status *status, char **text)
{
	LVWC_AUTO(lvwc_stream_release) struct lvwc_stream out = { 0 };

	LVWC_TRY(lvwc_stream_open(ctx, &out));
	print_family(out.file, "lvwc_caches", "Caches that are running");
	fprintf(out.file, "lvwc_caches %zu\n", status->cache_count);
	print_family(out.file, "lvwc_other_caches", "Running caches that LVM did not make");
	fprintf(out.file, "lvwc_other_caches %zu\n", status->other_count);
	print_family(out.file, "lvwc_collected_timestamp_seconds", "When these figures were read");
	fprintf(out.file, "lvwc_collected_timestamp_seconds %lld\n",
		(long long)status->time.tv_sec);
	if (status->cache_count > 0)
		print_caches(out.file, status, 0, status->cache_count);
	if (status->other_count > 0)
		print_caches(out.file, status, status->cache_count, status->other_count);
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
