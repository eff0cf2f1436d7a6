/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Making a mirrored cache, and replacing from or to one. */
#include "fixture.h"

#include "plan/ops/activate.h"
#include "plan/ops/attach.h"
#include "plan/ops/replace.h"

#define CREATE "create_cachevol lv_cache (undoable), again"
#define JOIN "vgextend /dev/blank (undoable), again"
#define REPAIR "store_for_repair, repair_legs lv_cache"
#define ON_DISK1 .cachedevice = "/dev/disk1"
#define TWO .cachedevice = "/dev/disk1", .second_device = "/dev/ssd"

static const struct row attach[] = {
	{ "two PVs", TWO, .legs = 2, .cache_mib = 16, .steps = CREATE,
	  .says = "lvcreate --type raid1 -m1 --nosync -ay " },
	{ "whole devices leave room for the superblock", .cachedevice = "/dev/disk1",
	  .second_device = "/dev/blank", .legs = 2, .steps = JOIN,
	  .says = "Use all of /dev/blank" },
	{ "no room for it", TWO, .legs = 2, .cache_mib = 240, .error = -ENOSPC,
	  .says = "/dev/ssd has room for a leg of 236 MiB" },
	{ "memory and a disk", .cachedevice = "/dev/pmem", .second_device = "/dev/ssd", .legs = 2,
	  .cache_mib = 16, .steps = CREATE, .says = "runs in ssd mode" },
	{ "one device", .cachedevice = "/dev/ssd", .legs = 2, .cache_mib = 16, .error = -EINVAL,
	  .says = "2 different devices, not 1" },
	{ "one device twice", .cachedevice = "/dev/ssd", .second_device = "/dev/ssd", .legs = 2,
	  .cache_mib = 16, .error = -EINVAL, .says = "2 different devices, not 1" },
	{ "one drive",
	  { ONE_DRIVE, FORCE },
	  TWO,
	  .legs = 2,
	  .cache_mib = 16,
	  .error = -EXDEV,
	  .says = "would both be lost with nvme0" },
	{ "one drive under a named mirror",
	  { ONE_DRIVE, RAID_SPARE, SPARE_ACTIVE },
	  .cachevol = "spare",
	  .steps = "map_move spare_cvol, erase spare, try_load lv-trial, unmap spare_cvol, "
		   "store_attach spare",
	  .says = "is not redundant" },
	{ "a named cachevol", .cachevol = "spare", .legs = 2, .error = -EINVAL,
	  .says = "--cachemirrors" },
	{ "a plain one that a killed run made",
	  { TAGGED_NEW },
	  TWO,
	  .legs = 2,
	  .cache_mib = 16,
	  .steps = "lvremove spare, again" },
	{ "a redundant origin",
	  { RAID_ORIGIN, ACTIVE },
	  .cachedevice = "/dev/ssd",
	  .cache_mib = 16,
	  .steps = CREATE,
	  .says = "lvwc replace --cachemirrors 1 --cachedevice DEVICE vg/lv" },
};

static const struct row plain[] = {
	{ "its device and size stay", .cachedevice = "/dev/ssd", .legs = 2, .steps = CREATE,
	  .says = " -l 4 --addtag lvwc_new=L0000000000000000000000000000000 vg /dev/ssd "
		  "/dev/pmem\n" },
	{ "no second device", .legs = 2, .error = -EINVAL, .says = "2 different devices, not 1" },
	{ "it is plain already", .legs = 1, .steps = "" },
};

static const struct row mirrored[] = {
	{ "as it is", .legs = 2, .steps = "" },
	{ "one of its devices", .cachedevice = "/dev/ssd", .steps = "" },
	{ "a resize", .cache_mib = 32, .steps = CREATE, .says = "-m1 " },
	{ "a resize onto its own extents", .cache_mib = 236, .steps = CREATE,
	  .says = "--addtag lvwc_mirrors=1 --addtag lvwc_extents=59 vg /dev/disk0" },
	{ "a move keeps the mirror", TWO, .cache_mib = 16, .steps = CREATE, .says = "-m1 " },
	{ "one new device is not enough", .cachedevice = "/dev/disk1", .error = -EINVAL,
	  .says = "is mirrored on 2 devices" },
	{ "a third leg", .cachedevice = "/dev/disk1", .legs = 3, .steps = CREATE, .says = "-m2 " },
	{ "plain again", .legs = 1, .steps = CREATE, .says = "--type linear" },
	{ "a lost leg",
	  { SSD_MISSING },
	  .cache_mib = 32,
	  .error = -ENODEV,
	  .says = "or go on without with --cachemirrors 0" },
	{ "a new leg",
	  { ACTIVE, PMEM_MISSING },
	  ON_DISK1,
	  .steps = REPAIR ", again",
	  .says = "lvconvert -y --repair vg/fast_cvol /dev/disk1\n" },
	{ "its PV is asked about first",
	  { ACTIVE, PMEM_MISSING },
	  .cachedevice = "/dev/blank",
	  .steps = JOIN,
	  .says = "Take the lost PV" },
	{ "another LV on that PV",
	  { ACTIVE, SSD_MISSING },
	  ON_DISK1,
	  .steps = REPAIR ", again",
	  .says = "need mending as well" },
	{ "a resize waits for it",
	  { ACTIVE, PMEM_MISSING },
	  ON_DISK1,
	  .cache_mib = 1024,
	  .steps = REPAIR ", again" },
	{ "an inactive volume",
	  { PMEM_MISSING },
	  ON_DISK1,
	  .error = -ENXIO,
	  .says = "lvchange -ay vg/lv" },
	{ "lvm must not resume a failed cache",
	  { ACTIVE, FAILED, PMEM_MISSING, FORCE },
	  ON_DISK1,
	  .error = -EIO,
	  .says = "--refresh vg/lv" },
	{ "nor suspend into a pass",
	  { ACTIVE, FLUSH_PASS, PMEM_MISSING },
	  ON_DISK1,
	  .steps = "wait, again" },
	{ "nor into a drain",
	  { ACTIVE, DIRTY, CLEANER_LOADED, PMEM_MISSING },
	  ON_DISK1,
	  .steps = "drain, again" },
	{ "fewer legs",
	  { ACTIVE, PMEM_MISSING },
	  .legs = 1,
	  .error = -ENXIO,
	  .says = "vgreduce --removemissing vg\n  lvwc lvconvert --type writecache --cachedevice "
		  "/dev/ssd --cachesize 16m" },
	{ "the other leg is not in sync",
	  { ACTIVE, PMEM_MISSING, SECOND_LEG_STALE, FORCE },
	  ON_DISK1,
	  .error = -ENXIO,
	  .says = "no leg in sync" },
	{ "its PV is only hidden",
	  { ACTIVE, PMEM_MISSING, PV_FILTERED },
	  ON_DISK1,
	  .error = -ENODEV,
	  .says = "hidden" },
	{ "a new leg beside the sound one",
	  { ACTIVE, PMEM_MISSING, ONE_DRIVE, FORCE },
	  ON_DISK1,
	  .error = -EXDEV,
	  .says = "/dev/disk1 and /dev/ssd would both be lost" },
	{ "a failed leg",
	  { ACTIVE, FIRST_LEG_FAILED },
	  ON_DISK1,
	  .steps = "store_for_repair /dev/pmem, repair_legs lv_cache, again",
	  .says = "lvconvert -y --repair vg/" },
	{ "a failed leg whose device is named",
	  { ACTIVE, FIRST_LEG_FAILED },
	  .cachedevice = "/dev/pmem",
	  .steps = CREATE },
	{ "a leg that is being rebuilt",
	  { ACTIVE, SECOND_LEG_STALE },
	  .legs = 2,
	  .steps = "wait_for_legs, again" },
	{ "a lost PV that has become empty",
	  { ACTIVE, DISK1_MISSING },
	  .legs = 2,
	  .steps = "store_lost_pvs, again" },
};

static const struct row activate[] = {
	{ "the last current leg is not marked as stale",
	  { PMEM_MISSING, SECOND_LEG_STALE },
	  .error = -ENXIO,
	  .says = "no leg in sync" },
	{ "a missing leg is stored as stale first",
	  { SSD_MISSING },
	  .steps = "store_stale_legs (may fail), map lv_wcorig, activate_part fast_cvol, again" },
};

int main(void)
{
	static const struct table tables[] = {
		TABLE(attach, attach, .traits = { 0 }),
		TABLE(replace, plain, .traits = { CACHED }),
		TABLE(replace, mirrored, .traits = { CACHED, RAID_CACHEVOL }),
		TABLE(activate, activate, .traits = { CACHED, RAID_CACHEVOL }),
	};

	return run_tables(tables, LVWC_COUNT(tables));
}
