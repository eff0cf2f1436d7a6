/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Activating, deactivating and refreshing, and the table line. */
#include "fixture.h"

#include "plan/ops/activate.h"

#define START "map lv_wcorig, map fast_cvol, load lv, start lv"

static const struct row inactive[] = {
	{ "linear", { DIRTY }, .steps = START, .says = "0 65536 writecache p " },
	{ "layers that a kill left", { ORIGIN_MAPPED, CACHEVOL_MAPPED }, .steps = START },
	{ "a drain goes on after a reboot",
	  { DIRTY, CLEANER_STORED },
	  .steps = "map lv_wcorig, map fast_cvol, load lv (cleaner=1), start lv" },
	{ "older copies", { OLDER_COPIES }, .steps = START ", store_again (may fail)" },
	{ "older copies with a PV missing", { OLDER_COPIES, SSD_MISSING }, .steps = START },
	{ "read_only_volume_list", .config = "activation/read_only_volume_list=[\"vg/lv\"]",
	  .steps = START " (read-only)" },
	{ "the skip flag", { SKIP_FLAG }, .steps = "", .says = "stays inactive" },
	{ "the skip flag ignored", { SKIP_FLAG, IGNORE_SKIP }, .steps = START },
	{ "RAID", { RAID_ORIGIN }, .steps = "activate, again", .says = "lvchange vg/lv -ay -K" },
	{ "snapshots", { SNAPSHOTTED }, .steps = "activate, again" },
	{ "a thin pool", { THIN_POOL }, .steps = "activate, again" },
	{ "lvm had no effect",
	  { RAID_ORIGIN },
	  .done = { { LVWC_DO_ACTIVATE } },
	  .error = -EIO,
	  .says = "had no effect" },
	{ "degraded RAID",
	  { RAID_ORIGIN, DISK0_MISSING },
	  .steps = "activate_part lv_wcorig, again",
	  .says = "is degraded" },
	{ "degraded RAID that is mapped",
	  { RAID_ORIGIN, DISK0_MISSING, ORIGIN_MAPPED },
	  .steps = "map fast_cvol, load lv, start lv, start_monitoring (may fail), again" },
	{ "degraded RAID in complete mode",
	  { RAID_ORIGIN, DISK0_MISSING },
	  .config = "activation/activation_mode=\"complete\"",
	  .error = -EPERM,
	  .says = "activation_mode" },
	{ "volume_list", { NOT_LISTED }, .error = -EPERM, .says = "volume_list" },
	{ "the cache's PV missing",
	  { PMEM_MISSING, FORCE },
	  .error = -ENODEV,
	  .says = "may hold its newest data" },
	{ "the cache's PV filtered out",
	  { PMEM_MISSING, PV_FILTERED },
	  .error = -ENODEV,
	  .says = "there but hidden" },
	{ "the origin's PV missing", { DISK0_MISSING }, .error = -ENODEV, .says = "lacks its PV" },
	{ "stripes with and without DAX",
	  { STRIPED_CACHEVOL },
	  .error = -EXDEV,
	  .says = "of one kind" },
	{ "no target", { NO_TARGET }, .error = -ENOPKG, .says = "dm-writecache" },
	{ "a stored setting that the target lacks",
	  { CLEANER_STORED, OLD_TARGET },
	  .error = -EOPNOTSUPP,
	  .says = "cleaner" },
	{ "image files", { IMAGES }, .error = -ENODEV, .says = "set up loop devices" },
	{ "no device-mapper", { NO_KERNEL }, .error = -ENODEV, .says = "not available" },
};

static const struct row active[] = {
	{ "running", { DIRTY, OPEN }, .steps = "", .says = "is already active" },
	{ "the skip flag", { SKIP_FLAG }, .steps = "", .says = "is already active" },
	{ "a flush pass is no obstacle", { DIRTY, FLUSH_PASS }, .steps = "" },
	{ "older copies", { OLDER_COPIES }, .steps = "store_again (may fail)" },
	{ "after lvm", { RAID_ORIGIN }, .done = { { LVWC_DO_ACTIVATE } }, .steps = "" },
	{ "after lvm, with other settings",
	  { RAID_ORIGIN, OTHER_SETTINGS },
	  .done = { { LVWC_DO_ACTIVATE } },
	  .steps = "switch lv" },
	{ "temporary", { TEMPORARY, DIRTY }, .steps = "map lv_wcorig (deferred), switch lv" },
	{ "temporary, and not listed",
	  { TEMPORARY, NOT_LISTED },
	  .error = -EPERM,
	  .says = "volume_list" },
	{ "temporary, with the skip flag",
	  { TEMPORARY, SKIP_FLAG },
	  .steps = "",
	  .says = "stays inactive" },
	{ "a bypassed cache",
	  { BYPASSED },
	  .steps = "map fast_cvol, map_copy lv_wcorig, store_again, switch lv" },
	{ "a bypassed cache with blocks",
	  { BYPASSED, DIRTY },
	  .error = -ESTALE,
	  .says = "running without its cache" },
};

static const struct row deactivate[] = {
	{ "cached blocks stay cached", { ACTIVE, DIRTY }, .steps = "unmap lv" },
	{ "draining",
	  { ACTIVE, DIRTY, CLEANER_STORED },
	  .steps = "drain, again",
	  .says = "writes all of it back first" },
	{ "a failed instance", { ACTIVE, DIRTY, FAILED }, .steps = "unmap lv" },
	{ "a bypassed cache with blocks", { ACTIVE, BYPASSED, DIRTY }, .steps = "unmap lv" },
	{ "temporary", { ACTIVE, TEMPORARY }, .steps = "unmap lv" },
	{ "probed by udev", { ACTIVE, PROBED }, .steps = "unmap lv" },
	{ "open", { ACTIVE, OPEN, FORCE }, .error = -EBUSY, .says = "vg/lv is open" },
	{ "a flush pass", { ACTIVE, DIRTY, FLUSH_PASS }, .steps = "wait, again" },
	{ "failing writeback", { ACTIVE, DIRTY, FAILED, WRITING_BACK }, .steps = "wait, again" },
	{ "RAID", { ACTIVE, RAID_ORIGIN }, .steps = "deactivate, again", .says = "vg/lv -an" },
	{ "RAID in a flush pass", { ACTIVE, RAID_ORIGIN, FLUSH_PASS }, .steps = "wait, again" },
	{ "lvm had no effect",
	  { ACTIVE, SNAPSHOTTED },
	  .done = { { LVWC_DO_DEACTIVATE } },
	  .error = -EIO,
	  .says = "had no effect" },
	{ "inactive", .steps = "", .says = "is already inactive" },
	{ "layers that a kill left",
	  { ORIGIN_MAPPED, CACHEVOL_MAPPED },
	  .steps = "unmap lv_wcorig, unmap fast_cvol" },
};

#define RELOAD "map lv_wcorig (deferred), switch lv"

static const struct row refresh[] = {
	{ "running", { ACTIVE, DIRTY, OPEN }, .steps = RELOAD },
	{ "a failed instance", { ACTIVE, DIRTY, FAILED }, .steps = "try_write, " RELOAD },
	{ "that, forced", { ACTIVE, DIRTY, FAILED, FORCE }, .steps = RELOAD },
	{ "another size", { ACTIVE, RESIZED }, .steps = RELOAD, .says = "0 65536 writecache" },
	{ "RAID keeps its table", { ACTIVE, RAID_ORIGIN }, .steps = "switch lv" },
	{ "so does an origin whose PV is unseen", { ACTIVE, DISK0_MISSING }, .steps = "switch lv" },
	{ "the mode of an unseen cache stays",
	  { ACTIVE, PMEM_MISSING },
	  .steps = RELOAD,
	  .says = "writecache p " },
	{ "a drain ends first",
	  { ACTIVE, DIRTY, CLEANER_STORED },
	  .steps = "stop_caching, drain, again" },
	{ "a failed cache that cannot be read",
	  { ACTIVE, FAILED, UNREADABLE },
	  .error = -EIO,
	  .says = "it cannot be read" },
	{ "a flush pass", { ACTIVE, DIRTY, FLUSH_PASS }, .steps = "wait, again" },
	{ "failing writeback", { ACTIVE, DIRTY, FAILED, WRITING_BACK }, .steps = "wait, again" },
	{ "a suspended origin",
	  { ACTIVE, ORIGIN_SUSPENDED },
	  .error = -EBUSY,
	  .says = "dmsetup resume vg-lv_wcorig" },
	{ "inactive", .steps = "", .says = "nothing to refresh" },
};

#define GUARDED "switch lv (cleaner=1)"

/* The kernel of these rows misreads. */
static const struct row activate_guarded[] = {
	{ "inactive",
	  { DIRTY },
	  .says = "writecache s ",
	  .steps = "map lv_wcorig, map fast_cvol, load lv (cleaner=1), start lv" },
	{ "accepted", { ACCEPTED }, .steps = START, .says = "writecache p " },
	{ "active", { ACTIVE, DIRTY }, .steps = GUARDED, .says = "caching is off" },
	{ "forced", { ACTIVE, FORCE }, .steps = "store_acceptance (accepts), again" },
	{ "a target without cleaner",
	  { OLD_TARGET },
	  .error = -EOPNOTSUPP,
	  .says = "cannot turn off" },
};

static const struct row refresh_guarded[] = {
	{ "running", { DIRTY, OPEN }, .steps = "map lv_wcorig (deferred), " GUARDED },
	{ "a refusal names the fault that --force would accept too",
	  { LITTLE_RAM },
	  .error = -EOPNOTSUPP,
	  .says = "returns wrong data from a cache in pmem mode, and --force would" },
	{ "the force for a failed cache accepts nothing",
	  { DIRTY, FAILED, FORCE },
	  .steps = "map lv_wcorig (deferred), " GUARDED },
};

static const struct row guard[] = {
	{ "a sound kernel", { DIRTY, SUSPENDED }, .steps = "", .says = "needs nothing more" },
	{ "a fault of the other mode", { DIRTY, LOSING_KERNEL }, .steps = "" },
	{ "pmem", { DIRTY, MISREADING_KERNEL }, .steps = GUARDED, .says = "writecache s " },
	{ "no RAM for a second index",
	  { DIRTY, MISREADING_KERNEL, LITTLE_RAM },
	  .steps = "stop_volume lv (undoable), again" },
	{ "that, with RAID",
	  { DIRTY, MISREADING_KERNEL, LITTLE_RAM, RAID_ORIGIN },
	  .error = -EOPNOTSUPP,
	  .says = "of RAM" },
	{ "that, and not listed",
	  { DIRTY, MISREADING_KERNEL, LITTLE_RAM, NOT_LISTED },
	  .error = -EPERM,
	  .says = "volume_list" },
	{ "that, while draining",
	  { DIRTY, MISREADING_KERNEL, LITTLE_RAM, DRAINING },
	  .error = -EOPNOTSUPP,
	  .says = "of RAM" },
	{ "that, while open",
	  { DIRTY, MISREADING_KERNEL, LITTLE_RAM, OPEN },
	  .error = -EOPNOTSUPP,
	  .says = "lvchange -an" },
	{ "no answer", { DIRTY, SILENT_KERNEL }, .steps = GUARDED, .says = "cannot tell" },
	{ "pmem that is draining", { DIRTY, DRAINING, MISREADING_KERNEL }, .steps = GUARDED },
	{ "pmem that has drained", { CLEANER_LOADED, MISREADING_KERNEL }, .steps = "" },
	{ "ssd", { DIRTY, RAID_CACHEVOL, LOSING_KERNEL }, .steps = "stop_caching" },
	{ "accepted", { DIRTY, MISREADING_KERNEL, ACCEPTED }, .steps = "" },
	{ "active only for a drain", { DIRTY, MISREADING_KERNEL, TEMPORARY }, .steps = "" },
};

#define STOPPED .done = { { LVWC_DO_STOP_VOLUME, .undo = LVWC_UNDO_REACTIVATE } }

static const struct row guard_stopped[] = {
	{ "the cache is started again", { CACHED }, STOPPED, .steps = START },
	{ "another command has detached it", STOPPED, .steps = "activate, again" },
};

static const struct row table_line[] = {
	{ "inactive",
	  { CACHED },
	  .steps = "",
	  .says = "0 65536 writecache p /dev/mapper/vg-lv_wcorig /dev/mapper/vg-fast_cvol 512 "
		  "0\n" },
	{ "active",
	  { CACHED, ACTIVE, LARGE_BLOCKS },
	  .steps = "",
	  .says = "0 65536 writecache p 253:1 253:2 4096 0\n" },
	{ "settings", { CACHED, CLEANER_STORED }, .steps = "", .says = " 512 1 cleaner\n" },
	{ "RAID has no DAX", { CACHED, RAID_CACHEVOL }, .steps = "", .says = "writecache s " },
	{ "image files", { CACHED, IMAGES }, .steps = "", .says = "shows as s" },
	{ "what a kill left stays", { CACHED, ACTIVE, SUSPENDED, LOADED }, .steps = "" },
	{ "no cache", .error = -ENODATA, .says = "has no writecache" },
};

int main(void)
{
	static const struct table tables[] = {
		TABLE(activate, inactive, .traits = { CACHED }),
		TABLE(activate, active, .traits = { CACHED, ACTIVE }),
		TABLE(deactivate, deactivate, .traits = { CACHED }),
		TABLE(refresh, refresh, .traits = { CACHED }),
		TABLE(activate, activate_guarded, .traits = { CACHED, MISREADING_KERNEL }),
		TABLE(refresh, refresh_guarded, .traits = { CACHED, ACTIVE, MISREADING_KERNEL }),
		TABLE(guard, guard, .traits = { CACHED, ACTIVE }),
		TABLE(guard, guard_stopped, .traits = { 0 }),
		TABLE(table_line, table_line, .traits = { 0 }),
	};

	return run_tables(tables, LVWC_COUNT(tables));
}
