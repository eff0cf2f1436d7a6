/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Each device is examined once. What it holds in the clear and no other device maps, a partition
 * or an LV, is read at its offset and examined likewise. Whatever is neither recognised nor blank
 * leaves a doubt, and so does what cannot be read.
 */
#include "probe/hidden_pv/search.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "format/contents/signatures.h"
#include "format/metadata/area.h"
#include "format/metadata/checksum.h"
#include "format/metadata/import.h"
#include "probe/hidden_pv/containers.h"
#include "probe/hidden_pv/interior.h"
#include "probe/hidden_pv/memory.h"
#include "probe/hidden_pv/upper_devices.h"
#include "system/device/presence.h"
#include "system/device/stack.h"
#include "system/device/sysfs.h"
#include "system/lvm/devices_option.h"
#include "system/lvm/syntax.h"

#define MOST_PARTS 4096 /* bounds the work on tables and VGs that contain themselves */
#define MOST_DEPTH 8
#define NEEDED_DESCRIPTORS 48 /* A walk keeps a folder of sysfs open for each layer. */

struct other_pv {
	char id[LVWC_ID_SIZE];
	struct place place;
	struct other_pv *next;
};

struct other_vg {
	struct lvwc_vg *vg;
	uint32_t crc;
	bool examined; /* or it is our own VG, which need not be */
	struct other_vg *next;
};

static void examine(struct search *search, const struct place *place);

static void note_in_sight(struct search *search, const struct place *place, const uint8_t *head)
{
	const char *hider = search->vg->ctx->options[LVWC_OPTION_DEVICES]
				    ? "--devices"
				    : "a filter, scan_lvs or the devices file of LVM";
	struct lvwc_label label;
	const char *damage;

	if (lvwc_label_parse(head, &label, &damage) < 0)
		lvwc_note_closed(search, LVWC_PV_INSIDE, place, "whose label is damaged",
				 "repair that as pvck(8) describes");
	else
		lvwc_note_place(
			search, LVWC_PV_IN_SIGHT,
			TEXT(search, "%s, which is there but hidden by %s", place->path, hider),
			"make it visible");
}

static int read_head(const struct place *place, uint8_t head[LVWC_CONTAINER_HEAD_BYTES])
{
	LVWC_AUTO(lvwc_disk_release) struct lvwc_disk disk = { .fd = -1 };

	LVWC_TRY(lvwc_open_place(place, &disk));
	return lvwc_disk_read(&disk, 0, head, LVWC_MIN(LVWC_CONTAINER_HEAD_BYTES, place->reach));
}

/* The caller fills in the part's offset within `whole`, its size, reach, name and remedy. */
static void examine_part(struct search *search, const struct place *whole, struct place part)
{
	bool readable = part.offset < whole->reach;

	if (!readable && whole->reach == whole->size) /* it lies past the end */
		return;
	part.reach = readable ? LVWC_MIN(part.reach, whole->reach - part.offset) : 0;
	part.offset += whole->offset;
	part.path = whole->path;
	part.number = whole->number;
	part.depth = whole->depth + 1;
	part.is_guess |= whole->is_guess;
	if (whole->name) {
		part.name = whole->name;
		part.remedy = whole->remedy;
	}
	/* A part that is a device too is examined as one. */
	if (readable && part.number && lvwc_offset_is_mapped(part.number, part.offset))
		return;
	if (readable && part.depth <= MOST_DEPTH && ++search->parts <= MOST_PARTS)
		examine(search, &part);
	else if (part.size >= search->bytes)
		lvwc_note_place(search, LVWC_PV_PERHAPS_INSIDE, part.name, part.remedy);
}

/* Gives whether there is a table. */
static bool examine_partitions(struct search *search, const struct place *place, blkid_probe probe,
			       bool is_guess)
{
	blkid_partlist list = blkid_probe_get_partitions(probe);
	int count = list ? blkid_partlist_numof_partitions(list) : 0;

	for (int i = 0; i < count; i++) {
		blkid_partition partition = blkid_partlist_get_partition(list, i);
		struct place part = {
			.offset = (uint64_t)blkid_partition_get_start(partition) * LVWC_SECTOR,
			.size = (uint64_t)blkid_partition_get_size(partition) * LVWC_SECTOR,
			.is_guess = is_guess,
			.remedy = place->number ? "add its partitions with partx or kpartx"
						: "name that file in --devices, or use losetup -P",
		};

		if (blkid_partition_is_extended(partition) || part.offset == 0)
			continue;
		part.reach = part.size;
		part.name = TEXT(search, "a partition of %s%s", place->path,
				 place->number ? " that the kernel has not read" : "");
		examine_part(search, place, part);
	}
	/* Of a GPT whose disk is cut short, libblkid believes only the protective MBR. */
	if (!list || !blkid_partlist_get_table(list) ||
	    strcmp(blkid_parttable_get_type(blkid_partlist_get_table(list)), "PMBR") == 0)
		return false;
	lvwc_examine_gap(search, place, LVWC_MIB);
	for (int i = 0; i < count; i++) {
		blkid_partition partition = blkid_partlist_get_partition(list, i);

		lvwc_examine_gap(search, place,
				 LVWC_SECTOR * (uint64_t)(blkid_partition_get_start(partition) +
							  blkid_partition_get_size(partition)));
	}
	return true;
}

/* Adds the VG whose metadata is in this area to the search. Returns false if it is damaged. */
static bool read_other_vg(struct search *search, const struct place *place, struct lvwc_span span)
{
	LVWC_AUTO(lvwc_disk_release) struct lvwc_disk disk = { .fd = -1 };
	LVWC_AUTO(lvwc_free_release) char *text = NULL;
	struct lvwc_area area = { .span = span };
	uint8_t header[LVWC_SECTOR];
	struct other_vg *other;

	if (lvwc_open_place(place, &disk) < 0 ||
	    lvwc_disk_read(&disk, span.start, header, sizeof(header)) < 0 ||
	    lvwc_area_parse_header(&area, header) || area.slot.size > LVWC_METADATA_MAX_BYTES)
		return false;
	for (other = search->vgs; other && other->crc != area.slot.crc;)
		other = other->next;
	if (other || area.ignored || !area.slot.offset)
		return true;
	text = calloc(1, area.slot.size + 1);
	other = dm_pool_zalloc(search->pool, sizeof(*other));
	if (!text || !other || lvwc_area_read_text(&disk, &area, text) < 0 ||
	    lvwc_crc(text, area.slot.size) != area.slot.crc ||
	    lvwc_vg_from_text(search->vg->ctx, text, place->path, &other->vg) < 0)
		return false;
	other->crc = area.slot.crc;
	other->examined = strcmp(other->vg->id, search->vg->id) == 0;
	other->next = search->vgs;
	search->vgs = other;
	return true;
}

static void add_other_pv(struct search *search, const struct place *place,
			 const struct lvwc_label *label, bool damaged)
{
	struct other_pv *pv;

	for (size_t i = 0; i < search->vg->pv_count; i++)
		if (strcmp(search->vg->pvs[i].id, label->pv_id) == 0)
			return;
	pv = dm_pool_zalloc(search->pool, sizeof(*pv));
	search->out_of_memory |= !pv;
	if (!pv)
		return;
	*pv = (struct other_pv){ .place = *place, .next = search->pvs };
	memcpy(pv->id, label->pv_id, LVWC_ID_SIZE);
	search->pvs = pv;
	for (size_t i = 0; i < label->area_count; i++)
		if (read_other_vg(search, place, label->areas[i]))
			return;
	if (damaged || label->area_count > 0)
		lvwc_note_unreadable(search, place, "a PV whose metadata cannot be read");
}

static bool could_hold(struct search *search, const struct place *place,
		       const struct lvwc_container *container)
{
	if (container->capacity != LVWC_HOLDS_WITH_OTHERS)
		return container->capacity == LVWC_HOLDS_ANY_SIZE || place->size >= search->bytes;
	search->raid_bytes += place->size;
	return search->raid_bytes >= search->bytes;
}

/* Gives whether it holds something that is recognised, or has been noted as unreadable. */
static bool examine_signatures(struct search *search, const struct place *place,
			       const uint8_t *head, bool has_label)
{
	static const unsigned sector_sizes[] = { 512, 4096 };
	LVWC_AUTO(lvwc_fd_release) int fd = open(place->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	const struct lvwc_container *container = lvwc_container_by_magic(head);
	const bool whole_device = place->number && !place->depth;
	const uint64_t own_sector_size =
		place->number ? lvwc_sysfs_number(place->number, "queue/logical_block_size")
			      : LVWC_SECTOR;
	bool recognised = container;
	bool failed = false;

	/* A table does not say which sectors it counts in, and the disk may have been copied. */
	for (size_t i = 0; !failed && i < LVWC_COUNT(sector_sizes); i++) {
		blkid_probe probe = lvwc_probe_start(fd, place->offset, place->reach);

		failed = !probe;
		if (probe)
			blkid_probe_set_sectorsize(probe, sector_sizes[i]);
		if (probe && i == 0 && !container)
			container = lvwc_container_by_signature(
				probe, whole_device ? place->path : NULL, &recognised, &failed);
		if (probe && !has_label)
			recognised |= examine_partitions(search, place, probe,
							 sector_sizes[i] != own_sector_size);
		blkid_free_probe(probe);
	}
	if (container && !(whole_device && lvwc_device_is_opened(place->number)) &&
	    (has_label || could_hold(search, place, container)))
		lvwc_note_closed(search, has_label ? LVWC_PV_INSIDE : LVWC_PV_PERHAPS_INSIDE, place,
				 container->what, container->remedy);
	else if (has_label && place->name)
		lvwc_note_place(search, LVWC_PV_INSIDE, place->name, place->remedy);
	else if (has_label)
		note_in_sight(search, place, head);
	else if (failed)
		lvwc_note_unreadable(search, place, "a device that cannot be read");
	else if (place->reach < place->size && place->size >= search->bytes &&
		 lvwc_has_partitions_or_md(head))
		lvwc_note_place(search, LVWC_PV_PERHAPS_INSIDE, place->name, place->remedy);
	return recognised || failed;
}

static void examine(struct search *search, const struct place *place)
{
	uint8_t head[LVWC_CONTAINER_HEAD_BYTES] = { 0 };
	struct lvwc_label label;
	const char *damage;
	bool recognised = false;
	bool has_label;
	int rc = read_head(place, head);

	if (rc < 0) {
		if (rc != -ENOMEDIUM)
			lvwc_note_unreadable(search, place, "a device that cannot be read");
		return;
	}
	/* Behind a damaged label, the data can still be read. */
	rc = lvwc_label_parse(head, &label, &damage);
	has_label = strcmp(label.pv_id, search->pv->id) == 0;
	if (has_label || search->inside)
		recognised = examine_signatures(search, place, head, has_label);
	if (has_label || !search->inside)
		return;
	if (rc != 0)
		add_other_pv(search, place, &label, rc < 0);
	if (lvwc_has_room(search, place) && !place->is_guess && !search->labels_only)
		lvwc_examine_interior(search, place, recognised || rc != 0);
}

/* Gives true once the PV is in sight. */
static bool examine_device(struct search *search, dev_t device)
{
	struct place place = { .number = device, .size = lvwc_sysfs_number(device, "size") };
	struct lvwc_outage outage;
	char path[PATH_MAX];

	if (!lvwc_stack_node(device, path, sizeof(path)))
		return false;
	place.reach = place.size *= LVWC_SECTOR;
	place.path = TEXT(search, "%s", path);
	if (place.size == 0 && lvwc_was_last_seen(search, &place))
		lvwc_note_closed(search, LVWC_PV_PERHAPS_INSIDE, &place,
				 "where it was last seen, and which has no size now",
				 "start, repair or remove that");
	if (place.size == 0 || (search->inside && lvwc_device_needs_no_search(device, search->vg)))
		return false;
	/* A read of a cache whose persistent memory is gone would crash the kernel. */
	lvwc_probe_outage(device, &outage);
	if (outage.is_dead) {
		if (strcmp(outage.lost[0].path, path) == 0 && lvwc_has_room(search, &place))
			lvwc_note_closed(search, LVWC_PV_PERHAPS_INSIDE, &place,
					 TEXT(search, "which is %s", outage.lost[0].state),
					 "repair or remove it");
	} else if (!lvwc_stack_is_suspended(device)) {
		examine(search, &place);
	} else if (place.size >= search->bytes) {
		lvwc_note_closed(search, LVWC_PV_PERHAPS_INSIDE, &place,
				 "which is suspended or lies on a device that is",
				 "resume that with dmsetup");
	}
	return search->out->whereabouts == LVWC_PV_IN_SIGHT;
}

/* Examines the start of a linear or striped LV, or of one image of a raid1 LV. */
static void examine_extents(struct search *search, const struct lvwc_lv *lv, struct place place)
{
	struct lvwc_stretch start;

	if (!lvwc_lv_is_linear_or_striped(lv) || strstr(lv->name, "_rmeta_") ||
	    strstr(lv->name, "_imeta"))
		return;
	if (!lvwc_lv_locate(lv, 0, &start)) {
		search->out_of_memory = true;
		return;
	}
	place.offset = start.offset;
	place.reach = start.size;
	for (const struct other_pv *pv = search->pvs; pv; pv = pv->next)
		if (strcmp(pv->id, start.pv->id) == 0)
			examine_part(search, &pv->place, place);
}

static void examine_lv(struct search *search, const struct lvwc_lv *lv)
{
	const struct lvwc_lv *snapshot = lvwc_lv_user(lv, "snapshot", "cow_store");
	const char *type = lvwc_lv_type(lv);
	const char *name = TEXT(search, "%s/%s", lv->vg->name, lv->name);
	const struct place place = {
		.size = lvwc_lv_sectors(snapshot ? snapshot : lv) * LVWC_SECTOR,
		.name = TEXT(search, "the inactive LV %s", name),
		.remedy = TEXT(search, "activate it with \"lvchange -ay -K %s\"", name),
	};
	const bool is_plain = lvwc_lv_is_linear_or_striped(lv) && !snapshot;

	if (!lvwc_lv_has_flag(lv, "VISIBLE") || lvwc_ends_with(type, "-pool") ||
	    strcmp(type, "snapshot") == 0)
		return;
	if (!is_plain && !search->vg->on_images && lvwc_lv_has_device(lv))
		return;
	if (is_plain || (strcmp(type, "raid1") == 0 && !snapshot)) {
		for (struct lvwc_descent part = { .lv = lv }; part.lv; lvwc_descend(&part))
			examine_extents(search, part.lv, place);
	} else if (place.size >= search->bytes) {
		lvwc_note_place(search, LVWC_PV_PERHAPS_INSIDE, place.name, place.remedy);
	}
}

/* This must wait until all PVs are known, as an LV may start on one without metadata. */
static void examine_other_vgs(struct search *search)
{
	struct other_vg *other = search->vgs;

	while (other) {
		if (other->examined) {
			other = other->next;
			continue;
		}
		other->examined = true;
		lvwc_vg_foreach_lv(lv, other->vg)
			examine_lv(search, lv);
		other = search->vgs; /* the list may have grown at its head */
	}
}

static void examine_file(struct search *search, const char *path)
{
	struct place place = { .path = TEXT(search, "%s", path) };
	struct stat status;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
		return;
	place.reach = place.size = (uint64_t)status.st_size;
	examine(search, &place);
}

/* The likeliest reason for an absent image is that it was left off the command line. */
static void examine_folder(struct search *search, const char *folder)
{
	DIR *files = opendir(folder);

	if (!files)
		return;
	for (const struct dirent *entry; (entry = readdir(files));)
		examine_file(search, lvwc_path("%s/%s", folder, entry->d_name).text);
	closedir(files);
}

static void examine_images(struct search *search)
{
	const char *devices = search->vg->ctx->options[LVWC_OPTION_DEVICES];
	struct lvwc_device_list list = { .rest = devices };
	char last[PATH_MAX] = "";

	while (lvwc_device_list_next(&list))
		examine_file(search, list.path);
	examine_other_vgs(search);
	search->labels_only = true;
	for (list.rest = devices; lvwc_device_list_next(&list);) {
		const char *folder = dirname(list.path);

		if (strcmp(folder, last) != 0)
			examine_folder(search, folder);
		lvwc_format(last, sizeof(last), "%s", folder);
	}
}

int lvwc_find_hidden_pv(const struct lvwc_vg *vg, const struct lvwc_pv *pv, bool inside,
			struct lvwc_hidden_pv *out)
{
	const char *last_path = lvwc_node_string(pv->node, "device");
	uint64_t sectors = pv->pe_start + pv->pe_count * vg->extent_sectors;
	struct search search = {
		.vg = vg, .pv = pv, .bytes = sectors * LVWC_SECTOR, .inside = inside, .out = out
	};
	LVWC_AUTO(lvwc_devices_release) struct lvwc_devices at = { .relation = LVWC_EVERY_DEVICE };
	struct stat status;

	lvwc_node_u64(pv->node, "dev_size", &sectors);
	search.device_bytes = sectors * LVWC_SECTOR;
	if (last_path && stat(last_path, &status) == 0 && S_ISBLK(status.st_mode))
		search.last_seen = status.st_rdev;
	*out = (struct lvwc_hidden_pv){ .whereabouts = LVWC_PV_GONE };
	/* To the helpers that read sysfs, a file that cannot be opened is one that is not there. */
	if (!lvwc_can_open_files(NEEDED_DESCRIPTORS))
		return lvwc_fail_errno(
			vg->ctx, "cannot search for PV %s without a higher ulimit -n", pv->name);
	if (!(search.pool = dm_pool_create("hidden", 4 * LVWC_KIB)))
		return lvwc_fail_memory(vg->ctx);
	if (vg->on_images)
		examine_images(&search);
	else
		while (lvwc_devices_next(&at) && !examine_device(&search, at.device))
			continue;
	examine_other_vgs(&search);
	if (inside && !vg->on_images)
		lvwc_note_closed_memory(&search);
	for (struct other_vg *other = search.vgs; other; other = other->next)
		lvwc_vg_release(&other->vg);
	dm_pool_destroy(search.pool);
	if (at.error)
		return lvwc_fail(vg->ctx, at.error, "cannot list the block devices in /sys: %s",
				 strerror(-at.error));
	return search.out_of_memory ? lvwc_fail_memory(vg->ctx) : 0;
}
