/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "metadata/visible_pvs.h"

#include <blkid.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/log.h"
#include "device/stack.h"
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

	lvwc_format(complaint, sizeof(complaint), "%s", lvwc_ctx_error(ctx));
	LVWC_TRY(run_pvs(ctx, args, &report));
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

static bool is_multipath(dev_t device, void *data)
{
	char uuid[16];

	(void)data;
	return lvwc_sysfs_text(device, "dm/uuid", uuid, sizeof(uuid)) == 0 &&
	       lvwc_starts_with(uuid, "mpath-");
}

static bool is_md_array(dev_t device, void *data)
{
	char node[PATH_MAX];

	(void)data;
	return lvwc_stack_node(device, node, sizeof(node)) && lvwc_starts_with(node, "/dev/md");
}

const char *lvwc_leg_of(struct lvwc_ctx *ctx, const struct lvwc_pv_on_disk *on_disk)
{
	const struct lvwc_device *device = &on_disk->device;

	if (device->number && lvwc_stack_each_holder(device->number, is_multipath, NULL))
		return "a multipath device";
	if (device->number && lvwc_stack_each_holder(device->number, is_md_array, NULL))
		return "an md array";
	/* The label on a stopped array's leg has the array's size, which is never the leg's. */
	if (on_disk->label.device_size != device->size_bytes &&
	    lvwc_config_bool(ctx, "devices/md_component_detection", true) &&
	    has_md_superblock(device->path))
		return "an md array";
	return NULL;
}
