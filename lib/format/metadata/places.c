/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/metadata/places.h"

#include <blkid.h>
#include <stdlib.h>
#include <string.h>

#include "core/log.h"
#include "format/metadata/pv_list.h"
#include "system/device/stack.h"
#include "system/device/sysfs.h"
#include "system/lvm/command.h"
#include "system/lvm/config.h"
#include "system/lvm/devices_option.h"

#define PV_NAME_KEY "\"pv_name\":\""

void lvwc_places_release(struct lvwc_places *places)
{
	free(places->items);
}

static int add(struct lvwc_places *places, const struct lvwc_device *place)
{
	struct lvwc_device *grown = reallocarray(places->items, places->count + 1, sizeof(*grown));

	if (!grown)
		return lvwc_fail_memory(places->ctx);
	places->items = grown;
	places->items[places->count++] = *place;
	return 0;
}

/* A damaged label counts, so that it gets reported. */
static bool has_label(struct lvwc_disk *disk, uint64_t start)
{
	uint8_t head[LVWC_LABEL_SPAN];
	struct lvwc_label label;
	const char *damage;

	return lvwc_disk_read(disk, start, head, sizeof(head)) == 0 &&
	       lvwc_label_parse(head, &label, &damage) != 0;
}

static int add_partitions(struct lvwc_places *places, const char *path, struct lvwc_disk *disk,
			  unsigned sector_size)
{
	blkid_probe probe = blkid_new_probe();
	blkid_partlist list = NULL;
	int rc = 0;

	if (!probe)
		return lvwc_fail_memory(places->ctx);
	if (blkid_probe_set_device(probe, disk->fd, 0, 0) == 0 &&
	    blkid_probe_set_sectorsize(probe, sector_size) == 0)
		list = blkid_probe_get_partitions(probe);
	for (int i = 0; list && rc == 0 && i < blkid_partlist_numof_partitions(list); i++) {
		blkid_partition partition = blkid_partlist_get_partition(list, i);
		const struct lvwc_device place = {
			.path = path,
			.partition = (unsigned)blkid_partition_get_partno(partition),
			.start_bytes = (uint64_t)blkid_partition_get_start(partition) * LVWC_SECTOR,
			.size_bytes = (uint64_t)blkid_partition_get_size(partition) * LVWC_SECTOR,
		};

		if (!blkid_partition_is_extended(partition) && has_label(disk, place.start_bytes))
			rc = add(places, &place);
	}
	blkid_free_probe(probe);
	return rc;
}

/* Adds an image file's labelled partitions, and the whole unless only they have a label. */
static int add_path(struct lvwc_places *places, const char *text, size_t length)
{
	LVWC_AUTO(lvwc_disk_release) struct lvwc_disk disk = { .fd = -1 };
	const char *path = dm_pool_strndup(places->pool, text, length);
	const size_t before = places->count;
	struct stat status;

	if (!path)
		return lvwc_fail_memory(places->ctx);
	if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
	    lvwc_disk_open(&disk, path, false) == 0) {
		/* A file does not tell the sector size in which its partition table counts. */
		LVWC_TRY(add_partitions(places, path, &disk, 512));
		if (places->count == before)
			LVWC_TRY(add_partitions(places, path, &disk, 4096));
	}
	if (places->count > before && !has_label(&disk, 0))
		return 0;
	return add(places, &(struct lvwc_device){ .path = path });
}

/* lvm's JSON is searched, not parsed: it leaves backslashes unescaped, and may have log/prefix. */
static int add_reported(struct lvwc_places *places, const char *report)
{
	for (const char *at = strstr(report, PV_NAME_KEY); at; at = strstr(at, PV_NAME_KEY)) {
		const char *end = strstr(at += strlen(PV_NAME_KEY), "\"}");

		if (end && *at == '/') /* not "[unknown]" */
			LVWC_TRY(add_path(places, at, (size_t)(end - at)));
	}
	return 0;
}

/* With a stamp, a report that drew no complaint is kept. */
static int run_pvs(struct lvwc_ctx *ctx, const char *const *args, const char *stamp, char **report)
{
	LVWC_AUTO(lvwc_free_release) char *errors = NULL;
	int rc = lvwc_stock_capture(ctx, args, report, &errors);

	if (rc == 0 && *errors)
		lvwc_verbose(ctx, "lvm pvs said:\n%s", errors);
	else if (rc == 0 && strstr(*report, PV_NAME_KEY))
		lvwc_pv_list_keep(stamp, *report);
	if (rc == 0 || rc == -EINVAL || rc == -EINTR)
		return rc;
	return lvwc_fail(ctx, rc, "cannot list the PVs: %s", lvwc_ctx_error(ctx));
}

/* With a column from the label alone, pvs parses no metadata, and leaves out the duplicates. */
static int add_by_label(struct lvwc_places *places)
{
	static const char *const args[] = { "pvs",     "--nohints", "--reportformat", "json", "-o",
					    "pv_name", "-O",        "pv_name",        NULL };
	LVWC_AUTO(lvwc_free_release) char *report = NULL;
	char complaint[LVWC_MESSAGE_SIZE];

	lvwc_format(complaint, sizeof(complaint), "%s", lvwc_ctx_error(places->ctx));
	LVWC_TRY(run_pvs(places->ctx, args, "", &report));
	lvwc_warn(places->ctx, "%s; going by their labels", complaint);
	return add_reported(places, report);
}

/* Only with --all does pvs have rows for the duplicates. With --readonly it takes no lock. */
static int add_visible(struct lvwc_places *places)
{
	static const char order[] = "pv_duplicate,pv_name";
	static const char labelled[] = "pv_duplicate=1 || pv_uuid=~\"[0-9a-zA-Z]\"";
	static const char *const args[] = { "pvs",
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
					    order,
					    "-S",
					    labelled,
					    NULL };
	const struct lvwc_words stamp =
		places->for_report ? lvwc_pv_list_stamp(places->ctx) : (struct lvwc_words){ "" };
	LVWC_AUTO(lvwc_free_release) char *report = lvwc_pv_list_recall(stamp.text);
	int rc = report ? 0 : run_pvs(places->ctx, args, stamp.text, &report);

	/* One VG that lvm cannot read fails the command, and only its PVs are then left out. */
	if (rc == -EIO && report && strstr(report, "\"pv\": ["))
		rc = add_by_label(places);
	return rc < 0 ? rc : add_reported(places, report);
}

int lvwc_places_find(struct lvwc_places *places)
{
	struct lvwc_device_list list = { .rest = places->ctx->options[LVWC_OPTION_DEVICES] };

	if (!list.rest)
		return add_visible(places);
	while (lvwc_device_list_next(&list))
		LVWC_TRY(add_path(places, list.path, strlen(list.path)));
	return places->count ? 0 : lvwc_fail(places->ctx, -EINVAL, "--devices names no device");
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

const char *lvwc_leg_of(struct lvwc_ctx *ctx, const struct lvwc_pv_on_disk *on_disk)
{
	const struct lvwc_device *device = &on_disk->device;

	/* An image file has the number 0, and so no holders. */
	lvwc_foreach_device(holder, LVWC_HOLDERS_OF, device->number) {
		if (lvwc_starts_with(lvwc_sysfs_string(holder.device, "dm/uuid").text, "mpath-"))
			return "a multipath device";
		if (lvwc_starts_with(lvwc_stack_name(holder.device).text, "/dev/md"))
			return "an md array";
	}
	/* The label on a stopped array's leg has the array's size, which is never the leg's. */
	if (on_disk->label.device_size != device->size_bytes &&
	    lvwc_config_bool(ctx, "devices/md_component_detection", true) &&
	    has_md_superblock(device->path))
		return "an md array";
	return NULL;
}
