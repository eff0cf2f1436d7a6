/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "world.h"

#include "../core/support.h"

#include <sys/sysmacros.h>

#include "format/metadata/import.h"
#include "format/segment/layers.h"
#include "plan/cachevol/tags.h"

#define HAS(trait) (world->has[trait])
#define WRITE(...) lvwc_append(world->text, sizeof(world->text), __VA_ARGS__)

/* A UUID is a letter for its kind, and 31 digits. */
#define VOLUME_ID "L0000000000000000000000000000000"
#define DISK1_ID "P0000000000000000000000000000001"
#define VISIBLE ", \"VISIBLE\""
#define START_SECTOR "writecache_setting_key = \"start_sector\" writecache_setting_val = \"2048\""
#define SCALE (HAS(LARGE_CACHE) ? 512U : 1U)
#define TOTAL_BLOCKS (HAS(LARGE_CACHE) ? 8000000 : 4000)
#define FIRST_ID "L0000000000000000000000000000001" /* The origin is written first. */

struct lv_head {
	const char *name;
	unsigned extents;
	const char *status; /* It follows READ and WRITE. */
	const char *more;   /* These are further keys, such as tags. */
};

/* The segment's type and keys come next, and then two closing braces. */
static void begin_lv(struct world *world, struct lv_head lv)
{
	bool is_volume = strcmp(lv.name, "lv") == 0;

	WRITE("%s { id = \"L%031u\" status = [\"READ\", \"WRITE\"%s] %s\n", lv.name,
	      is_volume ? 0 : ++world->lv_count, lv.status ? lv.status : "",
	      lv.more ? lv.more : "");
	WRITE("segment_count = 1 segment1 { start_extent = 0 extent_count = %u ", lv.extents);
}

static void write_striped(struct world *world, struct lv_head lv, unsigned pv, unsigned stripes)
{
	begin_lv(world, lv);
	WRITE("type = \"striped\" stripe_count = %u stripe_size = 128 stripes = [", stripes);
	for (unsigned i = 0; i < stripes; i++) {
		WRITE("%s\"pv%u\", %u", i ? ", " : "", pv + i, world->used_extents[pv + i]);
		world->used_extents[pv + i] += lv.extents / stripes;
	}
	WRITE("] } }\n");
}

static void write_integrity(struct world *world, struct lv_head lv, unsigned pv)
{
	char origin[LVWC_NAME_SIZE];
	char checksums[LVWC_NAME_SIZE];

	lvwc_format(origin, sizeof(origin), "%s_iorig", lv.name);
	lvwc_format(checksums, sizeof(checksums), "%s_imeta", lv.name);
	write_striped(world, (struct lv_head){ origin, .extents = lv.extents }, pv, 1);
	write_striped(world, (struct lv_head){ checksums, .extents = 1 }, pv, 1);
	begin_lv(world, lv);
	WRITE("type = \"integrity\" origin = \"%s\" meta_dev = \"%s\" } }\n", origin, checksums);
}

static void write_raid1(struct world *world, struct lv_head lv, unsigned first_pv)
{
	char names[4][LVWC_NAME_SIZE];

	for (unsigned i = 0; i < 4; i++) {
		lvwc_format(names[i], sizeof(names[i]), "%s_%s_%u", lv.name,
			    i % 2 ? "rimage" : "rmeta", i / 2);
		struct lv_head part = { names[i], .extents = i % 2 ? lv.extents : 1 };

		if (i % 2 && HAS(INTEGRITY))
			write_integrity(world, part, first_pv + i / 2);
		else
			write_striped(world, part, first_pv + i / 2, 1);
	}
	begin_lv(world, lv);
	WRITE("type = \"raid1\" device_count = 2 region_size = 4096 "
	      "raids = [\"%s\", \"%s\", \"%s\", \"%s\"] } }\n",
	      names[0], names[1], names[2], names[3]);
}

static void write_volume(struct world *world)
{
	struct lv_head top = { "lv", 8, VISIBLE,
			       HAS(SKIP_FLAG)  ? "flags = [\"ACTIVATION_SKIP\"]"
			       : HAS(ACCEPTED) ? "tags = [\"lvwc_accept=misreads:" FIRST_ID "\"]"
			       : HAS(TAGGED_RELEASE)    ? "tags = [\"" LVWC_TAG_RELEASE "guid\"]"
			       : HAS(TAGGED_UNFINISHED) ? "tags = [\"" LVWC_TAG_UNFINISHED "\"]"
							: "" };
	struct lvwc_words origin = lvwc_origin_name(HAS(THIN_POOL) ? "lv_tdata" : "lv");

	if (HAS(THIN_POOL)) {
		write_striped(world, (struct lv_head){ "lv_tmeta", .extents = 1 }, DISK0, 1);
		begin_lv(world, top);
		WRITE("type = \"thin-pool\" metadata = \"lv_tmeta\" pool = \"lv_tdata\" "
		      "transaction_id = 0 chunk_size = 128 } }\n");
		top = (struct lv_head){ "lv_tdata", .extents = 8 };
	}
	if (HAS(CACHED)) {
		begin_lv(world, top);
		WRITE("type = \"writecache\" origin = \"%s\" writecache = \"fast_cvol\" "
		      "writecache_block_size = %u %s } }\n",
		      origin.text, HAS(LARGE_BLOCKS) ? 4096 : 512,
		      HAS(CLEANER_STORED) ? "cleaner = 1"
		      : HAS(START_STORED) ? START_SECTOR
					  : "");
		top = (struct lv_head){ origin.text, .extents = 8 };
	}
	if (HAS(PVMOVE))
		top.status = HAS(CACHED) ? ", \"LOCKED\"" : VISIBLE ", \"LOCKED\"";
	if (HAS(RAID_ORIGIN))
		write_raid1(world, top, DISK0);
	else
		write_striped(world, top, DISK0, 1);
	if (HAS(HALF_DETACHED)) {
		begin_lv(world, (struct lv_head){ origin.text, .extents = 8 });
		WRITE("type = \"error\" } }\n");
	}
	if (HAS(SNAPSHOTTED)) {
		write_striped(world, (struct lv_head){ "cow", 1, VISIBLE, "" }, DISK0, 1);
		begin_lv(world, (struct lv_head){ "snapshot0", 8, VISIBLE, "" });
		WRITE("type = \"snapshot\" chunk_size = 8 origin = \"lv\" cow_store = \"cow\" } "
		      "}\n");
	}
}

static void write_cachevols(struct world *world)
{
	struct lv_head fast = { "fast", 4, VISIBLE, "" };
	struct lv_head spare = { "spare", 4, VISIBLE,
				 HAS(TAGGED_NEW)      ? "tags = [\"" LVWC_TAG_NEW VOLUME_ID "\"]"
				 : HAS(TAGGED_REMOVE) ? "tags = [\"" LVWC_TAG_REMOVE VOLUME_ID "\"]"
						      : "" };

	if (HAS(CACHED) || HAS(HALF_DETACHED))
		fast = (struct lv_head){ "fast_cvol", 4, "", "flags = [\"CACHE_VOL\"]" };
	if (HAS(INTERIM))
		fast.more = "flags = [\"CACHE_VOL\"] "
			    "tags = [\"lvwc_bridge\", \"lvwc_home=" DISK1_ID "\"]";
	if (HAS(RAID_CACHEVOL))
		write_raid1(world, fast, PMEM);
	else
		write_striped(world, fast, PMEM, HAS(STRIPED_CACHEVOL) ? 2 : 1);
	if (HAS(RAID_SPARE))
		write_raid1(world, spare, PMEM);
	else
		write_striped(world, spare, SSD, 1);
}

static void read_metadata(struct world *world, struct lvwc_ctx *ctx)
{
	static const char *const paths[] = { "/dev/disk0", "/dev/disk1", "/dev/pmem", "/dev/ssd",
					     "/dev/blank" };
	const bool missing[PV_COUNT] = { [DISK0] = HAS(DISK0_MISSING),
					 [DISK1] = HAS(DISK1_MISSING),
					 [PMEM] = HAS(PMEM_MISSING),
					 [SSD] = HAS(SSD_MISSING) };
	struct lvwc_vg *vg;

	WRITE("vg { id = \"V%031u\" seqno = 1 format = \"lvm2\" extent_size = %u\n"
	      "status = [\"RESIZEABLE\", \"READ\", \"WRITE\"] physical_volumes {\n",
	      0U, 8192 * SCALE);
	for (unsigned i = 0; i < PV_COUNT; i++)
		WRITE("pv%u { id = \"P%031u\" device = \"%s\" status = [\"ALLOCATABLE\"] "
		      "pe_start = 2048 pe_count = 64 }\n",
		      i, i, paths[i]);
	WRITE("} logical_volumes {\n");
	if (!HAS(NO_VOLUME))
		write_volume(world);
	write_cachevols(world);
	WRITE("} }\n");
	assert_ok(ctx, lvwc_vg_from_text(ctx, world->text, "a test", &vg));

	for (unsigned i = 0; i < DEVICE_COUNT; i++)
		world->devices[i] = (struct lvwc_device){
			.path = paths[i],
			.number = makedev(8, i),
			.size_bytes = 257 * LVWC_MIB * SCALE,
			.sector_size = i == SSD && HAS(SSD_4KN) ? 4096 : 512,
			.dax = i == PMEM && !HAS(IMAGES),
			.read_only = i == PMEM && HAS(PMEM_READ_ONLY),
		};
	for (unsigned i = 0; i < PV_COUNT; i++) {
		vg->pvs[i].missing = missing[i];
		vg->pvs[i].device = missing[i] ? NULL : &world->devices[i];
	}
	world->metadata_area.on_disk.areas[0].usable = true;
	vg->store->open_pvs = &world->metadata_area;
	vg->store->open_pv_count = 1;
	vg->has_older_copies = HAS(OLDER_COPIES);
	vg->on_images = HAS(IMAGES);
	world->now.vg = vg;
}

static struct lvwc_dm_device *map(struct world *world, const char *name, const char *id,
				  enum lvwc_role role, bool open)
{
	struct lvwc_dm_device device = { .exists = true,
					 .live_table = true,
					 .open_count = open,
					 .number = makedev(253, world->mapped_count++) };
	struct lvwc_mapping mapping;

	lvwc_mapping_init(&mapping, world->now.vg, name, id, role);
	lvwc_format(device.name, sizeof(device.name), "%s", mapping.name);
	lvwc_format(device.uuid, sizeof(device.uuid), "%s", mapping.uuid);
	assert_int_equal(lvwc_snapshot_add_device(&world->now, &device), 0);
	return (struct lvwc_dm_device *)lvwc_device_by_uuid(&world->now, device.uuid);
}

static void map_first_legs(struct world *world, const struct lvwc_lv *lv)
{
	for (struct lvwc_descent part = { .lv = lv }; part.lv; lvwc_descend(&part))
		if (strstr(part.lv->name, "_rimage_0"))
			map(world, part.lv->name, part.lv->id, LVWC_ROLE_SUB_LV, true);
}

static void run_cache(struct world *world)
{
	struct lvwc_snapshot *now = &world->now;
	struct lvwc_settings *settings = &now->instance.line.settings;

	now->running = now->origin_rotates = true;
	now->flush_pass = HAS(FLUSH_PASS);
	now->instance.sectors = now->mapped_sectors;
	now->instance.line.mode =
		HAS(RUNS_ON_SPARE) || HAS(RAID_CACHEVOL) ? LVWC_MODE_SSD : LVWC_MODE_PMEM;
	now->instance.status = (struct lvwc_status_line){
		.error = HAS(FAILED) ? -EIO : 0,
		.total_blocks = TOTAL_BLOCKS,
		.free_blocks =
			TOTAL_BLOCKS - (HAS(DIRTY) && !HAS(RUNS_ON_SPARE) ? DIRTY_BLOCKS : 0),
		.writeback_blocks = HAS(WRITING_BACK) ? DIRTY_BLOCKS / 2 : 0,
	};
	/* A cleaner that was sent as a message does not show in the table. */
	settings->block_size = HAS(LARGE_BLOCKS) ? 4096 : 512;
	lvwc_setting_set(settings, LVWC_SETTING_CLEANER, HAS(CLEANER_LOADED) || HAS(RUNS_ON_SPARE));
	now->draining =
		HAS(DRAINING) || HAS(CLEANER_STORED) || settings->given[LVWC_SETTING_CLEANER];
	if (HAS(FULL))
		now->instance.status.free_blocks = 0;
	if (HAS(NOFUA_LOADED))
		lvwc_setting_set(settings, LVWC_SETTING_NOFUA, 1);
	if (HAS(OTHER_SETTINGS))
		lvwc_setting_set(settings, LVWC_SETTING_MAX_AGE, 5000);
	if (HAS(TEMPORARY)) {
		lvwc_setting_set(settings, LVWC_SETTING_HIGH_WATERMARK, 0);
		lvwc_setting_set(settings, LVWC_SETTING_LOW_WATERMARK, 0);
	}
}

static void map_layers(struct world *world)
{
	struct lvwc_snapshot *now = &world->now;
	const struct lvwc_lv *origin =
		lvwc_vg_find_lv(now->vg, lvwc_origin_name(now->lv->name).text);
	const struct lvwc_lv *fast = lvwc_vg_find_lv(now->vg, "fast_cvol");
	bool runs_on_fast = now->running && !HAS(RUNS_ON_SPARE);

	if (now->running || HAS(ORIGIN_MAPPED)) {
		struct lvwc_dm_device *device =
			map(world, lvwc_origin_name(now->lv->name).text,
			    origin ? origin->id : "K0000000000000000000000000000000",
			    LVWC_ROLE_ORIGIN, now->running);

		device->inactive_table = HAS(ORIGIN_LOADED);
		device->suspended = HAS(ORIGIN_SUSPENDED);
		now->instance.line.origin = now->running ? device->number : 0;
	}
	if (runs_on_fast || HAS(CACHEVOL_MAPPED)) {
		dev_t number = map(world, "fast_cvol",
				   (fast ? fast : lvwc_vg_find_lv(now->vg, "fast"))->id,
				   LVWC_ROLE_CACHEVOL, runs_on_fast || HAS(CACHEVOL_OPEN))
				       ->number;

		if (runs_on_fast)
			now->instance.line.cache = number;
	}
	/* The first leg of a RAID set stands for all four of its devices. */
	if (HAS(ACTIVE))
		map_first_legs(world, lvwc_origin_or_self(now));
	if (HAS(TRIAL_LEFT))
		map(world, now->lv->name, now->lv->id, LVWC_ROLE_TRIAL, false)->live_table = false;
}

static void map_volume(struct world *world)
{
	struct lvwc_snapshot *now = &world->now;
	struct lvwc_dm_device *top =
		map(world, now->lv->name, now->lv->id, now->role, HAS(OPEN) || HAS(PROBED));

	now->device = top;
	top->suspended = HAS(SUSPENDED);
	top->inactive_table = HAS(LOADED);
	top->read_only = HAS(TEMPORARY) && now->cached;
	top->live_table = now->active_for_users = !HAS(TABLELESS);
	if (HAS(TABLELESS))
		return;
	now->temporary = HAS(TEMPORARY);
	now->is_dax = HAS(DAX_VOLUME);
	now->raid_is_busy = HAS(RAID_BUSY);
	now->mapped_sectors = lvwc_lv_sectors(now->lv) / (HAS(RESIZED) ? 2 : 1);
	now->sector_size = HAS(LARGE_BLOCKS) && !HAS(BYPASSED) ? 4096 : 512;
	if ((now->cached && !HAS(BYPASSED)) || HAS(STILL_RUNNING))
		run_cache(world);
}

void world_look(struct world *world, struct lvwc_ctx *ctx)
{
	struct lvwc_snapshot *now = &world->now;
	const struct lvwc_lv *spare;

	*now = (struct lvwc_snapshot){ .ctx = ctx,
				       .volume = "vg/lv",
				       .fresh_id = "F0000000000000000000000000000000",
				       .has_kernel = !HAS(NO_KERNEL) && !HAS(IMAGES) };
	read_metadata(world, ctx);
	now->pool = now->vg->pool;
	if (!HAS(NO_VOLUME)) {
		assert_ok(ctx, lvwc_snapshot_set_lv(now, lvwc_vg_find_lv(now->vg, "lv")));
		if (HAS(ACTIVE) || HAS(TABLELESS))
			map_volume(world);
		map_layers(world);
	}
	spare = lvwc_vg_find_lv(now->vg, "spare");
	if (HAS(RUNS_ON_SPARE))
		now->instance.line.cache =
			map(world, "spare_cvol", spare->id, LVWC_ROLE_CACHEVOL, true)->number;
	else if (HAS(SPARE_MAPPED))
		map(world, "spare_cvol", spare->id, LVWC_ROLE_CACHEVOL, HAS(SPARE_OPEN));
	else if (HAS(SPARE_ACTIVE) || HAS(SPARE_OPEN))
		map(world, "spare", spare->id, LVWC_ROLE_TOP, HAS(SPARE_OPEN));
	lvwc_snapshot_link_devices(now);
}

const struct lvwc_device *world_device(const struct world *world, const char *path)
{
	size_t i = 0;

	while (i < BLANK && strcmp(world->devices[i].path, path) != 0)
		i++;
	assert_string_equal(world->devices[i].path, path);
	return &world->devices[i];
}

static struct lvwc_dirty_count dirty_count(bool dirty, bool unreadable)
{
	if (unreadable)
		return (struct lvwc_dirty_count){ .error = -EIO, .why = "it cannot be read" };
	return (struct lvwc_dirty_count){ .blocks = dirty ? DIRTY_BLOCKS : 0, .formatted = dirty };
}

static struct lvwc_contents volume_contents(const struct world *world)
{
	if (HAS(HOLDS_XFS_512))
		return (struct lvwc_contents){ "xfs", .block_size = 512 };
	if (HAS(HOLDS_EXT4_4096))
		return (struct lvwc_contents){ "ext4", .block_size = 4096 };
	if (HAS(HOLDS_BLUESTORE))
		return (struct lvwc_contents){ .signatures = "ceph_bluestore" };
	if (HAS(HOLDS_GPT))
		return (struct lvwc_contents){ "gpt", "gpt", .block_size = world->now.sector_size };
	return (struct lvwc_contents){ .blank = !HAS(HOLDS_UNKNOWN_DATA) };
}

static void describe_new_cache(const struct world *world, struct lvwc_contents *contents,
			       struct lvwc_former_cache *former)
{
	*contents = HAS(SIGNATURE) ? (struct lvwc_contents){ "ext4", .block_size = 4096 }
				   : (struct lvwc_contents){ .blank = true };
	*former = (struct lvwc_former_cache){
		.dirty = dirty_count(HAS(FORMER_DIRTY), HAS(FORMER_UNREADABLE)),
		.made_by_lvm = true,
		.volume_was_removed = HAS(FORMER_REMOVED),
		.removed = "vg/old",
	};
}

static void describe_named(struct world *world, const char *const *paths)
{
	for (size_t i = 0; paths && paths[i]; i++) {
		struct lvwc_named_device *named = &world->named[i];

		named->device = *world_device(world, paths[i]);
		if (HAS(IN_OTHER_VG))
			lvwc_format(named->device.vg_name, LVWC_NAME_SIZE, "other");
		describe_new_cache(world, &named->contents, &named->former);
	}
	world->now.facts.named_devices = world->named;
}

static void describe_media(struct world *world, const struct lvwc_cachevol *cachevol)
{
	for (size_t i = 0; i < cachevol->device_count; i++) {
		struct lvwc_media *media = &world->media[i].media;

		*media = (struct lvwc_media){ .dax = cachevol->devices[i]->dax,
					      .page_aligned = true,
					      .namespace_name = "namespace0.0" };
		lvwc_format(media->volatile_why, sizeof(media->volatile_why), "%s",
			    HAS(VOLATILE) ? "a RAM disk" : "");
		lvwc_format(media->slow_mode, sizeof(media->slow_mode), "%s",
			    HAS(RAW_PMEM) ? "raw" : "");
		world->media[i].bad_sectors = HAS(BAD_SECTORS) ? 8 : 0;
		world->media[i].twin = i && HAS(ONE_DRIVE) ? cachevol->devices[0] : NULL;
		lvwc_format(world->media[i].twins_share, LVWC_NODE_SIZE, "nvme0");
	}
	world->now.facts.media = world->media;
	world->now.facts.page_size = 4096;
}

static struct lvwc_pv_search search(const struct world *world, bool is_found,
				    enum lvwc_whereabouts whereabouts)
{
	return (struct lvwc_pv_search){
		.pv = is_found ? lvwc_lv_unseen_pv(world->now.cachevol) : NULL,
		.found = { is_found ? whereabouts : LVWC_PV_GONE,
			   "/dev/sdz, which is there but hidden", "open it" },
	};
}

static void describe_partition(struct world *world, struct lvwc_found_partition *out,
			       unsigned device)
{
	*out = (struct lvwc_found_partition){
		.entry = { .disk = makedev(9, 0), .number = 1, .size_bytes = 17 * LVWC_MIB },
		.device = world->devices[device],
		.path = "/dev/big1",
		.disk_path = "/dev/big",
	};
	out->device.size_bytes = out->entry.size_bytes;
}

static void describe_room(struct world *world, struct lvwc_division *division)
{
	describe_partition(world, division->new_partition = &world->new_partition, BLANK);
	division->room.entry.number = !HAS(NO_ROOM);
	division->room.largest_bytes = 10 * LVWC_MIB;
	division->room.cache.dirty_blocks = HAS(FORMER_DIRTY) ? DIRTY_BLOCKS : 0;
}

static void find_partitions(struct world *world)
{
	struct lvwc_found_partition *found = &world->partition;

	world->now.facts.divisions[0].disk = makedev(9, 0);
	if (!HAS(CUT_BLANK) && !HAS(CUT_ORPHAN) && !HAS(CUT_TAKEN) && !HAS(CUT_EMPTY_PV) &&
	    !HAS(CUT_SPARE_PV))
		return;
	describe_partition(world, found,
			   HAS(CUT_EMPTY_PV)   ? DISK1
			   : HAS(CUT_SPARE_PV) ? SSD
					       : BLANK);
	lvwc_format(found->entry.guid, sizeof(found->entry.guid), "guid");
	lvwc_format(found->entry.owner, sizeof(found->entry.owner), "%s",
		    HAS(CUT_FOR_ANOTHER) ? "other" : VOLUME_ID);
	found->is_ready = !HAS(CUT_UNFINISHED);
	found->use = HAS(CUT_BLANK)    ? LVWC_PARTITION_BLANK
		     : HAS(CUT_ORPHAN) ? LVWC_PARTITION_ORPHAN
				       : LVWC_PARTITION_TAKEN;
	world->now.facts.partitions = found;
}

static void probe_kernel(struct world *world, enum lvwc_fault fault)
{
	struct lvwc_fault_verdict *verdict = &world->now.facts.kernel[fault];

	if (fault == LVWC_FAULT_MISREADS ? HAS(MISREADING_KERNEL) : HAS(LOSING_KERNEL))
		verdict->is = LVWC_FAULT_PRESENT;
	else if (fault == LVWC_FAULT_MISREADS && HAS(UNPROBED_KERNEL))
		verdict->is = LVWC_FAULT_UNTRIED;
	else
		verdict->is = HAS(SILENT_KERNEL) ? LVWC_FAULT_INCONCLUSIVE : LVWC_FAULT_ABSENT;
}

static void describe_target(const struct world *world, struct lvwc_facts *facts)
{
	facts->lvm.may_be_old = HAS(OLDER_LVM);
	facts->has_target = world->now.has_kernel && !HAS(NO_TARGET);
	if (facts->has_target)
		facts->target = (struct lvwc_target_version){ 1, HAS(OLD_TARGET) ? 2 : 6, 0 };
}

static void describe_mirror(struct world *world)
{
	world->mirror = (struct lvwc_mirror_state){
		.cachevol = world->now.cachevol,
		.in_sync = (HAS(FIRST_LEG_FAILED) ? 0 : 1) | (HAS(SECOND_LEG_STALE) ? 0 : 2),
		.failed = HAS(FIRST_LEG_FAILED),
	};
	world->now.facts.mirror = world->mirror;
}

void world_gather(struct world *world, const struct lvwc_request *request,
		  const struct lvwc_wanted_fact *wanted)
{
	struct lvwc_facts *facts = &world->now.facts;

	lvwc_facts_mark_known(facts, wanted->fact, wanted->cachevol.name);
	switch (wanted->fact) {
	case LVWC_FACT_TARGET:
		describe_target(world, facts);
		break;
	case LVWC_FACT_INSTALLED_LVM:
		lvwc_format(facts->lvm.version.text, sizeof(facts->lvm.version.text), "2.03.%s",
			    HAS(OLDER_LVM)   ? "09"
			    : HAS(NEWER_LVM) ? "21"
					     : "16");
		break;
	case LVWC_FACT_KERNEL_FAULT ... LVWC_FACT_KERNEL_FAULT_LAST:
		probe_kernel(world, wanted->fact - LVWC_FACT_KERNEL_FAULT);
		break;
	case LVWC_FACT_MEMORY:
		facts->memory.available_bytes =
			HAS(LITTLE_RAM) ? 112 * LVWC_KIB : 1024 * LVWC_MIB * SCALE;
		break;
	case LVWC_FACT_OPEN_COUNT:
		wanted->device->udev_has_left = true;
		if (&wanted->device->dm == world->now.device)
			wanted->device->dm.open_count = HAS(OPEN);
		break;
	case LVWC_FACT_MONITORING:
		facts->device_is_monitored = HAS(MONITORED) && !world->now.running;
		facts->origin_is_monitored = HAS(MONITORED) && world->now.running;
		break;
	case LVWC_FACT_DIRTY_BLOCKS:
		facts->dirty = dirty_count(HAS(DIRTY), HAS(UNREADABLE));
		break;
	case LVWC_FACT_VOLUME_CONTENTS:
		facts->volume_is = HAS(CONTENTS_HIDDEN) ? LVWC_CONTENTS_HIDDEN : LVWC_CONTENTS_SEEN;
		facts->volume_contents = volume_contents(world);
		break;
	case LVWC_FACT_DIRECT_IO:
		if (HAS(DIRECT_IO))
			lvwc_format(facts->direct_io, sizeof(facts->direct_io), "process 7 does");
		break;
	case LVWC_FACT_BACKLOG:
		facts->backlog = (struct lvwc_backlog){ DIRTY_BLOCKS * LVWC_SECTOR, DIRTY_BLOCKS };
		break;
	case LVWC_FACT_OFFER_ANSWER:
		facts->offer_accepted = HAS(ACCEPTS_OFFER);
		break;
	case LVWC_FACT_HOLDING_ARRAY:
		if (HAS(IN_ARRAY) || HAS(LAST_SIDE))
			facts->array = (struct lvwc_holding_array){ "/dev/md0", HAS(IN_ARRAY) };
		break;
	case LVWC_FACT_MD_SUPERBLOCK:
		facts->md.is_side = HAS(MD_SIDE);
		facts->md_is_unread = HAS(ORIGIN_UNREADABLE);
		break;
	case LVWC_FACT_GRUB:
		if (HAS(GRUB_READS_IT))
			facts->grub = (struct lvwc_grub_use){ LVWC_GRUB_READS_IT, "holds /boot" };
		break;
	case LVWC_FACT_PV_IN_SIGHT:
		facts->in_sight = search(world, HAS(PV_FILTERED), LVWC_PV_IN_SIGHT);
		break;
	case LVWC_FACT_PV_INSIDE:
		facts->inside = search(world, HAS(PV_INSIDE) || HAS(PV_PERHAPS_INSIDE),
				       HAS(PV_INSIDE) ? LVWC_PV_INSIDE : LVWC_PV_PERHAPS_INSIDE);
		break;
	case LVWC_FACT_NAMED_DEVICES:
		describe_named(world, request->options.cachedevices);
		break;
	case LVWC_FACT_MIRRORS:
		describe_mirror(world);
		break;
	case LVWC_FACT_PARTITIONS:
		find_partitions(world);
		break;
	case LVWC_FACT_ROOM:
		describe_room(world, &facts->divisions[wanted->division]);
		break;
	case LVWC_FACT_CACHEVOL_MEDIA:
		describe_media(world, &wanted->cachevol);
		break;
	case LVWC_FACT_CACHEVOL_CONTENTS:
		describe_new_cache(world, &facts->cachevol_contents, &facts->former_cache);
		break;
	case LVWC_FACT_LEFTOVER_USE:
		facts->leftover_holds_data = HAS(SIGNATURE);
		break;
	case LVWC_FACT_RELOAD:
		if (HAS(RELOAD_REFUSED))
			lvwc_format(facts->reload.text, sizeof(facts->reload.text), "it lacks RAM");
		break;
	case LVWC_FACT_ORIGIN_RATE:
		if (!HAS(STALLED_ORIGIN))
			facts->origin_rate = HAS(SLOW_ORIGIN) ? 200 * LVWC_SECTOR : 100 * LVWC_MIB;
		break;
	default:
		break;
	}
}
