/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/files/records.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "core/log.h"
#include "format/segment/empty_proof.h"
#include "format/segment/layers.h"
#include "system/device/stack.h"
#include "system/lvm/config.h"
#include "system/lvm/devices_option.h"

#define FOLDER "lvwc-records"
#define FIRST_LINE "lvwc lost ranges 1"

void lvwc_tally_release(struct lvwc_tally *tally)
{
	lvwc_ranges_release(&tally->ranges);
}

struct lvwc_record_key lvwc_record_key(const struct lvwc_lv *lv)
{
	struct lvwc_record_key key;

	lvwc_format(key.text, sizeof(key.text), "%s%s", lv->vg->id, lv->id);
	return key;
}

struct lvwc_path lvwc_records_folder(struct lvwc_ctx *ctx)
{
	struct lvwc_device_list images = { .rest = ctx->options[LVWC_OPTION_DEVICES] };
	char archive[PATH_MAX];

	if (lvwc_device_list_has_image(ctx) && lvwc_device_list_next(&images))
		return lvwc_path("%s/" FOLDER, dirname(images.path));
	if (lvwc_config_folder(ctx, "backup/archive_dir", "archive", archive, sizeof(archive)))
		return lvwc_path("%s/" FOLDER, archive);
	return (struct lvwc_path){ "" };
}

/* Opens the file that finish_file() puts in the place of `path`. */
static FILE *begin_file(const char *folder, const char *path)
{
	lvwc_make_folder(folder);
	errno = ENOENT;
	return folder[0] ? fopen(lvwc_path("%s.new", path).text, "we") : NULL;
}

static bool finish_file(FILE *file, const char *path, bool durably)
{
	const struct lvwc_path temporary = lvwc_path("%s.new", path);
	int cause;

	if (fflush(file) == 0 && !ferror(file) && (!durably || fsync(fileno(file)) == 0) &&
	    rename(temporary.text, path) == 0)
		return true;
	cause = errno;
	unlink(temporary.text);
	errno = cause;
	return false;
}

static bool sync_folder(const char *path)
{
	LVWC_AUTO(lvwc_fd_release) int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd >= 0 && fsync(fd) == 0;
}

int lvwc_record_write(const struct lvwc_lv *lv, const struct lvwc_tally *tally,
		      struct lvwc_path *path)
{
	const struct lvwc_path folder = lvwc_records_folder(lv->vg->ctx);
	LVWC_AUTO(lvwc_file_release) FILE *file = NULL;
	unsigned number = 0;

	do
		*path = lvwc_path("%s/%s-%" PRId64 "-%u.lost", folder.text,
				  lvwc_record_key(lv).text, tally->time, number++);
	while (access(path->text, F_OK) == 0);
	if ((file = begin_file(folder.text, path->text))) {
		fprintf(file, FIRST_LINE "\nvolume %s\ntime %" PRId64 "\ncomplete %" PRId64 "\n",
			lvwc_full_name(lvwc_lv_as_named(lv)), tally->time, tally->complete_time);
		if (tally->doubt[0])
			fprintf(file, "doubt %.*s\n", (int)strcspn(tally->doubt, "\n"),
				tally->doubt);
		for (size_t i = 0; i < tally->ranges.count; i++)
			fprintf(file, "range %" PRIu64 " %" PRIu64 "\n",
				tally->ranges.items[i].start, tally->ranges.items[i].size);
		fputs("end\n", file);
	}
	if (file && finish_file(file, path->text, true) && sync_folder(folder.text) &&
	    sync_folder(lvwc_path("%s/..", folder.text).text))
		return 0;
	return lvwc_fail_errno(lv->vg->ctx, "cannot write %s", path->text);
}

static bool parse_range(char *words, struct lvwc_span *range)
{
	return lvwc_next_number(&words, &range->start) && words &&
	       lvwc_parse_u64(words, &range->size) && (range->start | range->size) <= INT64_MAX &&
	       (range->start | range->size) % LVWC_SECTOR == 0;
}

static int read_record(struct lvwc_ctx *ctx, const char *path, struct lvwc_tally *tally)
{
	LVWC_AUTO(lvwc_file_release) FILE *file = fopen(path, "re");
	char line[sizeof(tally->doubt) + 16];
	struct lvwc_span range;

	if (!file)
		return lvwc_fail_errno(ctx, "cannot read %s", path);
	for (bool is_sound = fgets(line, sizeof(line), file) && strcmp(line, FIRST_LINE "\n") == 0;
	     is_sound && fgets(line, sizeof(line), file);) {
		char *value = line;
		const char *key;

		line[strcspn(line, "\n")] = '\0';
		key = strsep(&value, " ");
		if (strcmp(key, "end") == 0)
			return 0;
		if (!value)
			break;
		if (strcmp(key, "time") == 0)
			tally->time = strtoll(value, NULL, 10);
		else if (strcmp(key, "complete") == 0)
			tally->complete_time = strtoll(value, NULL, 10);
		else if (strcmp(key, "doubt") == 0)
			lvwc_format(tally->doubt, sizeof(tally->doubt), "%s", value);
		else if (strcmp(key, "range") == 0 && (is_sound = parse_range(value, &range)))
			LVWC_TRY(lvwc_ranges_add(ctx, &tally->ranges, range.start, range.size));
	}
	lvwc_format(tally->doubt, sizeof(tally->doubt), "its record is damaged");
	return 0;
}

int lvwc_records_read(const struct lvwc_lv *lv,
		      int (*visit)(const struct lvwc_tally *tally, const char *path, void *data),
		      void *data)
{
	struct lvwc_ctx *ctx = lv->vg->ctx;
	const struct lvwc_path folder = lvwc_records_folder(ctx);
	LVWC_AUTO(lvwc_free_release) struct dirent **entries = NULL;
	const int count = scandir(folder.text, &entries, NULL, versionsort);
	int rc = 0;

	if (count < 0 && errno != ENOENT)
		return lvwc_fail_errno(ctx, "cannot read %s", folder.text);
	for (int i = 0; i < count; i++) {
		LVWC_AUTO(lvwc_free_release) struct dirent *entry = entries[i];
		LVWC_AUTO(lvwc_tally_release)
		struct lvwc_tally tally = { .time = -1, .complete_time = -1 };
		const struct lvwc_path path = lvwc_path("%s/%s", folder.text, entry->d_name);

		if (rc != 0 || !strstr(entry->d_name, lv->id) ||
		    !lvwc_ends_with(entry->d_name, ".lost"))
			continue;
		if (!lvwc_starts_with(entry->d_name, lv->vg->id))
			lvwc_warn(
				ctx,
				"%s is left out: it is of a copy of %s, or from before that moved "
				"to its volume group",
				path.text, lvwc_full_name(lv));
		else if ((rc = read_record(ctx, path.text, &tally)) == 0)
			rc = visit(&tally, path.text, data);
	}
	return rc;
}

static struct lvwc_path note_path(struct lvwc_ctx *ctx, const char *key)
{
	return lvwc_path("%s/%s.complete", lvwc_records_folder(ctx).text, key);
}

/* The folder may have yet to be made, so this goes by the nearest one above it. */
static bool lies_on(struct lvwc_path folder, dev_t volume)
{
	struct stat status;

	while (stat(folder.text, &status) < 0) {
		char *slash = strrchr(folder.text, '/');

		if (!slash)
			return false;
		*slash = '\0';
	}
	return lvwc_stack_lies_on(status.st_dev, volume);
}

/* Without the note an older time holds, which is still true. So it is not synced, and may fail. */
void lvwc_note_complete(struct lvwc_ctx *ctx, const char *key, dev_t volume, int64_t time)
{
	const struct lvwc_path folder = lvwc_records_folder(ctx);
	const struct lvwc_path path = note_path(ctx, key);
	LVWC_AUTO(lvwc_file_release) FILE *file = NULL;

	/* On the volume itself, it would dirty the cache again, and be lost along with it. */
	if (lvwc_device_list_has_image(ctx) || lies_on(folder, volume))
		return;
	file = begin_file(folder.text, path.text);
	if (!file || fprintf(file, "%" PRId64 "\n", time) < 0 ||
	    !finish_file(file, path.text, false))
		lvwc_verbose(ctx, "cannot write %s: %s", path.text, strerror(errno));
}

int64_t lvwc_last_complete(const struct lvwc_lv *lv)
{
	int64_t last = lvwc_proof_time(lv);
	uint64_t time;
	char text[32];

	if (lvwc_lv_is_cached(lv) &&
	    lvwc_node_u64(lvwc_cached_origin(lv)->node, "creation_time", &time))
		last = LVWC_MAX(last, (int64_t)time);
	if (lvwc_read_text(note_path(lv->vg->ctx, lvwc_record_key(lv).text).text, text,
			   sizeof(text)) == 0 &&
	    lvwc_parse_u64(text, &time))
		last = LVWC_MAX(last, (int64_t)time);
	return last;
}

void lvwc_describe_complete(int64_t time, char *text, size_t size)
{
	const time_t seconds = (time_t)time;
	struct tm local;

	if (time < 0 || !localtime_r(&seconds, &local) ||
	    !strftime(text, size, "The origin is last known to have been complete at %F %T %z",
		      &local))
		lvwc_format(text, size, "It is not known when the origin was last complete");
}
