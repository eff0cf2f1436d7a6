/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/metadata/pv_list.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "core/text.h"
#include "format/metadata/checksum.h"
#include "system/device/sysfs.h"
#include "system/lvm/config.h"
#include "system/lvm/devices_file.h"

#define LIST_PATH LVWC_RUN_DIR "/pvs"
/* Whatever makes, removes or discovers a PV writes one of these. */
#define HINTS "/run/lvm/hints"
#define NEW_HINTS "/run/lvm/newhints"
#define NO_HINTS "/run/lvm/nohints"

static bool lvm_would_use_hints(struct lvwc_ctx *ctx)
{
	LVWC_AUTO(lvwc_fd_release) int hints = open(HINTS, O_RDONLY | O_CLOEXEC);

	/* A command holds the lock while it changes the PVs. */
	return hints >= 0 && flock(hints, LOCK_SH | LOCK_NB) == 0 && access(NO_HINTS, F_OK) < 0 &&
	       !ctx->options[LVWC_OPTION_NOHINTS] && !ctx->options[LVWC_OPTION_DEVICESFILE] &&
	       strcmp(lvwc_config_string(ctx, "devices/hints", "all"), "none") != 0 &&
	       !lvwc_config_bool(ctx, "global/use_lvmlockd", false);
}

static void note_file(FILE *out, const char *path)
{
	struct stat status = { 0 };

	(void)stat(path, &status);
	fprintf(out, "%s %ju %jd %jd.%ld\n", path, (uintmax_t)status.st_ino,
		(intmax_t)status.st_size, (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

static int note_line(const char *line, void *out)
{
	return fputs(line, out) >= 0;
}

static void note_section(FILE *out, const struct dm_config_tree *tree)
{
	const struct dm_config_node *section = lvwc_config_find(tree, "devices");

	if (section)
		dm_config_write_one_node(section, note_line, out);
}

static void note_config(FILE *out, const struct lvwc_config *config)
{
	for (size_t i = 0; i < config->file_count; i++)
		note_section(out, config->files[i]);
	for (size_t i = 0; i < LVWC_COUNT(config->overrides); i++)
		note_section(out, config->overrides[i]);
}

/* LVs come and go all the time, and lvm does not look for PVs in them unless it is told to. */
static bool note_devices(FILE *out, bool with_lvs)
{
	LVWC_AUTO(lvwc_file_release) FILE *table = fopen("/proc/partitions", "re");
	char line[256];

	while (table && fgets(line, sizeof(line), table)) {
		char *rest;
		const unsigned long driver = strtoul(line, &rest, 10);
		const dev_t device = makedev(driver, strtoul(rest, NULL, 10));
		struct lvwc_attribute uuid = { "" };

		if (strstr(line, " dm-"))
			uuid = lvwc_sysfs_string(device, "dm/uuid");
		if (with_lvs || !lvwc_starts_with(uuid.text, "LVM-"))
			fprintf(out, "%s%s%s", uuid.text, lvwc_sysfs_string(device, "diskseq").text,
				line);
	}
	return table;
}

struct lvwc_words lvwc_pv_list_stamp(struct lvwc_ctx *ctx)
{
	LVWC_AUTO(lvwc_stream_release) struct lvwc_stream out = { 0 };
	LVWC_AUTO(lvwc_free_release) char *text = NULL;
	const struct lvwc_words none = { "" };

	if (lvwc_stream_open(ctx, &out) < 0)
		return none;
	note_file(out.file, HINTS);
	note_file(out.file, NEW_HINTS);
	note_file(out.file, LVWC_LVM_PATH);
	note_file(out.file, lvwc_devices_file_path(ctx).text);
	note_config(out.file, ctx->config.data);
	/* In this order, a command that has begun to change the PVs cannot be missed. */
	if (!lvm_would_use_hints(ctx) ||
	    !note_devices(out.file, lvwc_config_bool(ctx, "devices/scan_lvs", false)) ||
	    lvwc_stream_take(ctx, &out, &text) < 0)
		return none;
	return lvwc_words("%zu %08x\n", out.size, (unsigned)lvwc_crc(text, out.size));
}

/* Gives all of a text file, which the caller frees, or NULL. */
static char *read_file(const char *path)
{
	LVWC_AUTO(lvwc_file_release) FILE *file = fopen(path, "re");
	char *text = NULL;
	size_t size = 0;

	if (file && getdelim(&text, &size, '\0', file) > 0)
		return text;
	free(text);
	return NULL;
}

char *lvwc_pv_list_recall(const char *stamp)
{
	LVWC_AUTO(lvwc_free_release) char *text = stamp[0] ? read_file(LIST_PATH) : NULL;

	return text && lvwc_starts_with(text, stamp) ? strdup(text + strlen(stamp)) : NULL;
}

/* A PV that could not be read for a moment must not stay hidden from us while lvm sees it. */
static bool has_every_hinted_pv(const char *list)
{
	static const char opening[] = "\nscan:";
	LVWC_AUTO(lvwc_free_release) char *hints = read_file(HINTS);

	for (const char *at = hints; at && (at = strstr(at, opening));) {
		at += strlen(opening);
		if (!strstr(list, lvwc_path("\"%.*s\"", (int)strcspn(at, " "), at).text))
			return false;
	}
	return true;
}

void lvwc_pv_list_keep(const char *stamp, const char *list)
{
	char temporary[] = LIST_PATH "-XXXXXX";
	LVWC_AUTO(lvwc_fd_release) int fd = -1;

	if (!stamp[0] || !has_every_hinted_pv(list))
		return;
	mkdir(LVWC_RUN_DIR, 0755);
	fd = mkostemp(temporary, O_CLOEXEC);
	if (fd >= 0 && (dprintf(fd, "%s%s", stamp, list) < 0 || rename(temporary, LIST_PATH) < 0))
		unlink(temporary);
}
