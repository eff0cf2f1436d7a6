/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "metadata/visible_pvs.h"

#include <blkid.h>
#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "core/files.h"
#include "core/log.h"
#include "device/sysfs.h"
#include "lvm/command.h"
#include "lvm/config.h"

/* lvm's JSON is searched, not parsed: it leaves backslashes unescaped, and may have log/prefix. */
static int collect(struct lvwc_ctx *ctx, struct dm_pool *pool, const char *report,
		   const char ***paths, size_t *count)
{
	static const char before[] = "\"pv_name\":\"";

	for (const char *at = strstr(report, before); at; at = strstr(at, before)) {
		const char *end = strstr(at += strlen(before), "\"}");
		const char **grown;

		if (!end || *at != '/') /* "[unknown]" */
			continue;
		grown = reallocarray(*paths, *count + 1, sizeof(*grown));
		if (!grown)
			return lvwc_fail_memory(ctx);
		*paths = grown;
		grown[*count] = dm_pool_strndup(pool, at, (size_t)(end - at));
		if (!grown[(*count)++])
			return lvwc_fail_memory(ctx);
	}
	return 0;
}

static int run_pvs(struct lvwc_ctx *ctx, const char *const *args, char **report)
{
	LVWC_AUTO(lvwc_free_release) char *errors = NULL;
	int rc = lvwc_stock_capture(ctx, args, report, &errors);

	if (rc == 0 && *errors)
		lvwc_verbose(ctx, "lvm pvs said:\n%s", errors);
	if (rc == 0 || rc == -EINVAL || rc == -EINTR)
		return rc;
	return lvwc_fail(ctx, rc, "cannot list the PVs: %s", lvwc_ctx_error(ctx));
}

/* With a column from the label alone, pvs parses no metadata, and leaves out the duplicates. */
static int collect_by_label(struct lvwc_ctx *ctx, struct dm_pool *pool, const char ***paths,
			    size_t *count)
{
	static const char *const args[] = { "pvs",     "--nohints", "--reportformat", "json", "-o",
					    "pv_name", "-O",        "pv_name",        NULL };
	LVWC_AUTO(lvwc_free_release) char *report = NULL;
	char complaint[LVWC_MESSAGE_SIZE];
	int rc;

	lvwc_format(complaint, sizeof(complaint), "%s", lvwc_ctx_error(ctx));
	rc = run_pvs(ctx, args, &report);
	if (rc < 0)
		return rc;
	lvwc_warn(ctx, "%s; going by their labels", complaint);
	return collect(ctx, pool, report, paths, count);
}

/* Only with --all does pvs have rows for the duplicates. With --readonly it takes no lock. */
int lvwc_visible_pvs(struct lvwc_ctx *ctx, struct dm_pool *pool, const char ***paths, size_t *count)
{
	static const char labelled[] = "pv_duplicate=1 || pv_uuid=~\"[0-9a-zA-Z]\"";
	static const char *const args[] = {
		"pvs",
		"--all",
		"--readonly",
		"--foreign",
		"--shared",
		"--nohints",
		"--reportformat",
		"json",
		"-o",
		"pv_name",
		"-O",
		"pv_duplicate,pv_name",
		"-S",
		labelled,
		NULL,
	};
	LVWC_AUTO(lvwc_free_release) char *report = NULL;
	int rc = run_pvs(ctx, args, &report);

	/* One VG that lvm cannot read fails the command, and only its PVs are then left out. */
	if (rc == -EIO && report && strstr(report, "\"pv\": ["))
		rc = collect_by_label(ctx, pool, paths, count);
	return rc < 0 ? rc : collect(ctx, pool, report, paths, count);
}

static void folder_release(DIR **folder)
{
	if (*folder)
		closedir(*folder);
}

/* The next block device in a folder of sysfs, or NULL. */
static const char *next_device(DIR *folder, dev_t *number)
{
	const struct dirent *entry;

	while (folder && (entry = readdir(folder))) {
		char path[PATH_MAX];
		char text[32];
		char *minor;

		lvwc_format(path, sizeof(path), "/sys/class/block/%s/dev", entry->d_name);
		if (lvwc_read_text(path, text, sizeof(text)) < 0 || !(minor = strchr(text, ':')))
			continue;
		*number = makedev(strtoul(text, NULL, 10), strtoul(minor + 1, NULL, 10));
		return entry->d_name;
	}
	return NULL;
}

static DIR *open_relatives(dev_t number, const char *kind)
{
	char path[PATH_MAX];

	lvwc_format(path, sizeof(path), "/sys/dev/block/%u:%u/%s", major(number), minor(number),
		    kind);
	return opendir(path);
}

static bool has_dm_uuid(dev_t number, const char *prefix)
{
	char uuid[16];

	return lvwc_sysfs_text(number, "dm/uuid", uuid, sizeof(uuid)) == 0 &&
	       lvwc_starts_with(uuid, prefix);
}

static bool has_md_superblock(const char *path)
{
	char type[] = "linux_raid_member";
	blkid_probe probe = blkid_new_probe_from_filename(path);
	bool found;

	if (!probe)
		return false;
	blkid_probe_filter_superblocks_type(probe, BLKID_FLTR_ONLYIN, (char *[]){ type, NULL });
	found = blkid_do_probe(probe) == 0;
	blkid_free_probe(probe);
	return found;
}

static bool is_held_by(dev_t number, const char *name_prefix, const char *uuid_prefix)
{
	LVWC_AUTO(folder_release) DIR *holders = open_relatives(number, "holders");
	const char *name;
	dev_t holder;

	while ((name = next_device(holders, &holder)))
		if (lvwc_starts_with(name, name_prefix) &&
		    (!uuid_prefix || has_dm_uuid(holder, uuid_prefix)))
			return true;
	return false;
}

const char *lvwc_leg_of(struct lvwc_ctx *ctx, const struct lvwc_pv_on_disk *on_disk)
{
	const struct lvwc_device *device = &on_disk->device;

	if (device->number && is_held_by(device->number, "dm-", "mpath-"))
		return "a multipath device";
	if (device->number && is_held_by(device->number, "md", NULL))
		return "an md array";
	/* The label on a stopped array's leg has the array's size, which is never the leg's. */
	if (on_disk->label.device_size != device->size_bytes &&
	    lvwc_config_bool(ctx, "devices/md_component_detection", true) &&
	    has_md_superblock(device->path))
		return "an md array";
	return NULL;
}
