/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ui/status_view.h"

#include <inttypes.h>
#include <string.h>

#define LABEL_WIDTH 21
#define DEVICES_SIZE 900
#define FADE 0.75

static uint64_t value_of(const struct lvwc_cache_status *cache, const char *key)
{
	uint64_t value = 0;

	(void)lvwc_cache_status_value(cache, key, &value);
	return value;
}

static struct lvwc_text size_of(const struct lvwc_cache_status *cache, const char *key)
{
	return lvwc_format_size(value_of(cache, key) * value_of(cache, "block_size"));
}

static double percent(uint64_t part, uint64_t whole)
{
	return part < whole ? 100 * (double)part / (double)whole : whole ? 100 : 0;
}

double status_fill_level(const struct lvwc_cache_status *cache)
{
	return percent(value_of(cache, "used_blocks"), value_of(cache, "total_blocks"));
}

struct fill_marks status_marks(const struct lvwc_cache_status *cache)
{
	return (struct fill_marks){ (unsigned)value_of(cache, "high_watermark"),
				    (unsigned)value_of(cache, "low_watermark") };
}

static enum screen_style style_of(const struct lvwc_finding *finding)
{
	if (!finding)
		return SCREEN_GOOD;
	return finding->severity == LVWC_SEVERITY_CRITICAL ? SCREEN_CRITICAL : SCREEN_WARNING;
}

static const char *without_findings(const struct lvwc_cache_status *cache)
{
	return strcmp(lvwc_cache_status_health(cache), "ok") == 0 ? "healthy" : "health unknown";
}

static void draw_title(struct screen *screen, const struct lvwc_cache_status *cache)
{
	static const char *const states[] = {
		[SCREEN_WARNING] = "WARNING", [SCREEN_CRITICAL] = "CRITICAL"
	};
	const struct lvwc_finding *gravest = lvwc_cache_status_finding(cache, 0);
	const char *volume = lvwc_cache_status_volume(cache);
	const char *state = gravest ? states[style_of(gravest)] : without_findings(cache);
	char about[128];

	snprintf(about, sizeof(about), "%s%s mode, %s cache in blocks of %s",
		 lvwc_cache_status_is_other(cache) ? "not LVM's, " : "",
		 lvwc_cache_status_mode(cache), size_of(cache, "total_blocks").text,
		 lvwc_format_size(value_of(cache, "block_size")).text);
	if (screen->terminal &&
	    strlen(volume) + strlen(about) + strlen(state) + 5 > screen->columns) {
		screen_paragraph(screen, SCREEN_BOLD, "", "%s", volume);
		screen_paragraph(screen, SCREEN_PLAIN, "  ", "%s, %s", about, state);
		return;
	}
	screen_put(screen, SCREEN_BOLD, "%s", volume);
	screen_put(screen, SCREEN_PLAIN, ": %s, ", about);
	screen_put(screen, style_of(gravest), "%s", state);
	screen_end_line(screen);
}

static void draw_findings(struct screen *screen, const struct lvwc_cache_status *cache)
{
	const struct lvwc_finding *finding;

	for (size_t i = 0; (finding = lvwc_cache_status_finding(cache, i)); i++) {
		screen_paragraph(screen, style_of(finding), "  ! ", "%s", finding->text);
		screen_paragraph(screen, SCREEN_PLAIN, "    ", "%s", finding->remedy);
	}
}

#define draw_row(screen, label, ...)                                                               \
	screen_paragraph(screen, SCREEN_PLAIN, padded(label).text, __VA_ARGS__)

static struct lvwc_text padded(const char *label)
{
	struct lvwc_text out;

	snprintf(out.text, sizeof(out.text), "  %-*s", LABEL_WIDTH - 2, label);
	return out;
}

static void list_device(const char *path, void *list)
{
	const size_t length = strlen(list);

	snprintf((char *)list + length, DEVICES_SIZE - length, "%s%s", length ? ", " : "", path);
}

static void draw_devices(struct screen *screen, const struct lvwc_cache_status *cache)
{
	char origin[DEVICES_SIZE] = "";
	char own[DEVICES_SIZE] = "";

	lvwc_cache_status_devices(cache, LVWC_SIDE_ORIGIN, list_device, origin);
	lvwc_cache_status_devices(cache, LVWC_SIDE_CACHE, list_device, own);
	draw_row(screen, "Devices", "cache on %s, origin on %s", own, origin);
	if (value_of(cache, "array_sides"))
		draw_row(screen, "md array above", "%" PRIu64 " of %" PRIu64 " sides are whole",
			 value_of(cache, "array_whole_sides"), value_of(cache, "array_sides"));
	if (!value_of(cache, "health_known"))
		draw_row(screen, "Memory's health", "unknown");
}

void status_draw_since(struct screen *screen)
{
	int64_t earliest;
	int64_t latest;

	if (!lvwc_counted_since(&earliest, &latest))
		screen_paragraph(screen, SCREEN_FAINT, "",
				 "Hits and waits count from when the table was last loaded.");
	else if (latest - earliest <= 1)
		screen_paragraph(screen, SCREEN_FAINT, "",
				 "Hits and waits count since %s, when the table was loaded.",
				 screen_date(earliest).text);
	else
		screen_paragraph(
			screen, SCREEN_FAINT, "",
			"Hits and waits count from when each table was loaded, between %s and %s.",
			screen_date(earliest).text, screen_date(latest).text);
}

static void draw_totals(struct screen *screen, const struct lvwc_cache_status *cache)
{
	const uint64_t write_hits = value_of(cache, "write_hits");
	const uint64_t read = value_of(cache, "read_blocks");
	uint64_t written;

	if (!lvwc_cache_status_value(cache, "written_blocks", &written)) {
		draw_row(screen, "Hits and waits", "not counted before Linux 5.15");
		return;
	}
	if (written)
		draw_row(screen, "Write hits", "%.0f%% of %s", percent(write_hits, written),
			 size_of(cache, "written_blocks").text);
	else
		draw_row(screen, "Write hits", "nothing written yet");
	if (value_of(cache, "bypassed_blocks"))
		draw_row(screen, "Past the cache", "%s written straight to the origin",
			 size_of(cache, "bypassed_blocks").text);
	if (read)
		draw_row(screen, "Read hits", "%.0f%% of %s",
			 percent(value_of(cache, "read_hits"), read),
			 size_of(cache, "read_blocks").text);
	else
		draw_row(screen, "Read hits", "nothing read yet");
}

static void draw_passes(struct screen *screen, const struct lvwc_cache_status *cache)
{
	bool is_running = value_of(cache, "pass_running");

	if (is_running || value_of(cache, "passes"))
		draw_row(screen, "Sorted passes", "%" PRIu64 " done%s", value_of(cache, "passes"),
			 is_running ? ", and one is running" : "");
}

static void draw_waits(struct screen *screen, const struct lvwc_cache_status *cache)
{
	uint64_t waits;
	double rate;

	if (!lvwc_cache_status_value(cache, "writer_waits", &waits))
		return;
	if (waits == 0)
		draw_row(screen, "Writers waited", "never");
	else if (lvwc_cache_status_rate(cache, LVWC_RATE_WRITER_WAITS, &rate))
		draw_row(screen, "Writers waited", "%" PRIu64 " times, now %.0f a second", waits,
			 rate);
	else
		draw_row(screen, "Writers waited", "%" PRIu64 " time%s for a free block", waits,
			 waits == 1 ? "" : "s");
}

enum figure {
	REQUESTS,
	LATENCY,
	THROUGHPUT,
	MEAN_SIZE,
	HITS,
	FIGURE_COUNT
};
#define NO_RATE (-1)

static const struct {
	const char *label;
	int rates[FIGURE_COUNT];
} flows[STATUS_FLOWS] = {
	{ "Writes",
	  { LVWC_RATE_WRITES, LVWC_RATE_WRITE_LATENCY, LVWC_RATE_WRITE_BYTES, NO_RATE,
	    LVWC_RATE_WRITE_HIT_RATIO } },
	{ "  at the origin",
	  { LVWC_RATE_ORIGIN_WRITES, LVWC_RATE_ORIGIN_WRITE_LATENCY, LVWC_RATE_ORIGIN_WRITE_BYTES,
	    NO_RATE, NO_RATE } },
	{ "Reads",
	  { LVWC_RATE_READS, LVWC_RATE_READ_LATENCY, LVWC_RATE_READ_BYTES, NO_RATE,
	    LVWC_RATE_READ_HIT_RATIO } },
	{ "  at the origin",
	  { LVWC_RATE_ORIGIN_READS, LVWC_RATE_ORIGIN_READ_LATENCY, LVWC_RATE_ORIGIN_READ_BYTES,
	    NO_RATE, NO_RATE } },
};

static struct lvwc_text format_rate(const struct lvwc_cache_status *cache, int rate,
				    enum figure figure)
{
	struct lvwc_text out = { "-" };
	double value;

	if (!lvwc_cache_status_rate(cache, rate, &value))
		return out;
	if (figure == THROUGHPUT)
		snprintf(out.text, sizeof(out.text), "%.16s/s",
			 lvwc_format_size((uint64_t)value).text);
	else if (figure == HITS)
		snprintf(out.text, sizeof(out.text), "%.0f%%", 100 * value);
	else
		snprintf(out.text, sizeof(out.text), "%.0f/s", value);
	return out;
}

void status_means_add(struct status_means *means, const struct lvwc_cache_status *cache)
{
	for (size_t flow = 0; flow < STATUS_FLOWS; flow++) {
		double requests;
		double bytes;
		double latency;

		if (!lvwc_cache_status_rate(cache, flows[flow].rates[REQUESTS], &requests) ||
		    !lvwc_cache_status_rate(cache, flows[flow].rates[THROUGHPUT], &bytes) ||
		    !lvwc_cache_status_rate(cache, flows[flow].rates[LATENCY], &latency) ||
		    requests == 0)
			continue;
		means->requests[flow] = means->requests[flow] * FADE + requests;
		means->bytes[flow] = means->bytes[flow] * FADE + bytes;
		means->microseconds[flow] = means->microseconds[flow] * FADE + latency * requests;
	}
}

static struct lvwc_text format_mean(const struct status_means *means, size_t flow,
				    enum figure figure)
{
	const double requests = means->requests[flow];
	struct lvwc_text out = { "-" };
	double ms;

	if (requests == 0)
		return out;
	if (figure == MEAN_SIZE)
		return lvwc_format_size((uint64_t)(means->bytes[flow] / requests + 0.5));
	ms = means->microseconds[flow] / requests / 1000;
	snprintf(out.text, sizeof(out.text), "%.*f ms", ms < 1 ? 2 : ms < 100, ms);
	return out;
}

static void draw_rates(struct screen *screen, const struct lvwc_cache_status *cache,
		       const struct status_means *means)
{
	static const struct {
		const char *heading;
		int width;
	} columns[FIGURE_COUNT] = { { "requests", 10 },
				    { "latency", 11 },
				    { "throughput", 14 },
				    { "mean size", 12 },
				    { "hits", 7 } };
	const unsigned start = LABEL_WIDTH - 2;
	unsigned shown = 0;

	/* A narrow window loses whole columns, from the right. */
	for (unsigned end = start; shown < FIGURE_COUNT; shown++)
		if ((end += (unsigned)columns[shown].width) >= screen->columns && screen->terminal)
			break;
	screen_pad_to(screen, start);
	for (unsigned i = 0; i < shown; i++)
		screen_put(screen, SCREEN_FAINT, "%*s", columns[i].width, columns[i].heading);
	screen_end_line(screen);
	for (size_t flow = 0; flow < LVWC_COUNT(flows); flow++) {
		screen_put(screen, SCREEN_PLAIN, "  %-*s", (int)start - 2, flows[flow].label);
		for (unsigned i = 0; i < shown && (i != HITS || flows[flow].rates[i] != NO_RATE);
		     i++)
			screen_put(screen, SCREEN_PLAIN, "%*s", columns[i].width,
				   i == MEAN_SIZE || i == LATENCY
					   ? format_mean(means, flow, i).text
					   : format_rate(cache, flows[flow].rates[i], i).text);
		screen_end_line(screen);
	}
}

void status_draw_cache(struct screen *screen, const struct lvwc_cache_status *cache,
		       const struct status_means *means)
{
	const uint64_t used = value_of(cache, "used_blocks");

	draw_title(screen, cache);
	draw_findings(screen, cache);
	fill_draw_bar(screen, status_fill_level(cache), status_marks(cache));
	draw_devices(screen, cache);
	draw_row(screen, "Only in the cache", "%s (%" PRIu64 " block%s)",
		 size_of(cache, "used_blocks").text, used, used == 1 ? "" : "s");
	draw_row(screen, "In writeback", "%s", size_of(cache, "writeback_blocks").text);
	if (!means)
		draw_totals(screen, cache);
	draw_waits(screen, cache);
	draw_passes(screen, cache);
	if (!means)
		return;
	screen_end_line(screen);
	draw_rates(screen, cache, means);
}

void status_draw_brief(struct screen *screen, const struct lvwc_cache_status *cache)
{
	const struct lvwc_finding *gravest = lvwc_cache_status_finding(cache, 0);

	screen_put(screen, SCREEN_BOLD, "%-22s", lvwc_cache_status_volume(cache));
	screen_put(screen, SCREEN_PLAIN, " %5.1f%% %12s in %12s out  ", status_fill_level(cache),
		   format_rate(cache, LVWC_RATE_WRITE_BYTES, THROUGHPUT).text,
		   format_rate(cache, LVWC_RATE_ORIGIN_WRITE_BYTES, THROUGHPUT).text);
	screen_put(screen, style_of(gravest), "%s",
		   gravest ? gravest->code : without_findings(cache));
	if (lvwc_cache_status_is_other(cache))
		screen_put(screen, SCREEN_PLAIN, ", not LVM's");
	screen_end_line(screen);
}
