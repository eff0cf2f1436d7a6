/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writing a cache back or reading it, without detaching it: flush, check and rescue. */
#include "fixture.h"

#include "plan/ops/check.h"
#include "plan/ops/flush.h"
#include "plan/ops/fua.h"
#include "plan/ops/rescue.h"

static const struct row flush[] = {
	{ "cached blocks", { ACTIVE, DIRTY }, .steps = "flush", .says = "is now written back" },
	{ "an empty cache", { ACTIVE }, .steps = "flush", .says = "already has nothing" },
	{ "a loaded table", { ACTIVE, DIRTY, LOADED }, .steps = "flush" },
	{ "pmem mode needs no reload", { ACTIVE, DIRTY, OPEN, RELOAD_REFUSED }, .steps = "flush" },
	{ "ssd mode without a reload, closed",
	  { ACTIVE, DIRTY, RAID_CACHEVOL, RELOAD_REFUSED },
	  .steps = "flush" },
	{ "ssd mode without a reload, open",
	  { ACTIVE, DIRTY, RAID_CACHEVOL, RELOAD_REFUSED, OPEN },
	  .error = -EOPNOTSUPP,
	  .says = "takes a reload, but it lacks RAM" },
	{ "inactive", { DIRTY }, .error = -ENODATA, .says = "lvwc rescue vg/lv" },
	{ "a bypassed cache", { ACTIVE, BYPASSED }, .error = -ENODATA, .says = "nothing to flush" },
	{ "suspended",
	  { ACTIVE, DIRTY, SUSPENDED },
	  .error = -EBUSY,
	  .says = "vg/lv is suspended" },
	{ "suspended with a loaded table",
	  { ACTIVE, SUSPENDED, LOADED },
	  .error = -EBUSY,
	  .says = "vg/lv is suspended" },
	{ "a failed instance",
	  { ACTIVE, DIRTY, FAILED },
	  .error = -EIO,
	  .says = "--refresh vg/lv" },
	{ "a stuck flush pass",
	  { ACTIVE, DIRTY, FAILED, FLUSH_PASS },
	  .error = -EIO,
	  .says = "Do not refresh" },
};

static const struct row cache_again[] = {
	{ "caching", { ACTIVE }, .steps = "" },
	{ "stopped and empty",
	  { ACTIVE, DRAINING },
	  .steps = "stop_caching, store_again, switch lv" },
	{ "a detach has begun", { ACTIVE, DRAINING, CLEANER_STORED }, .steps = "" },
	{ "deactivated meanwhile", { DIRTY }, .steps = "" },
};

static const struct row drop_fua[] = {
	{ "caching", { ACTIVE, DIRTY }, .steps = "switch lv (nofua=1)" },
	{ "done already", { ACTIVE, NOFUA_LOADED }, .steps = "" },
	{ "draining", { ACTIVE, DIRTY, DRAINING }, .error = -EBUSY, .says = "not simply caching" },
	{ "failed", { ACTIVE, DIRTY, FAILED }, .error = -EBUSY, .says = "not simply caching" },
	{ "a loaded table", { ACTIVE, LOADED }, .error = -EBUSY, .says = "not simply caching" },
	{ "a killed pvmove",
	  { ACTIVE, ORIGIN_LOADED },
	  .error = -EBUSY,
	  .says = "not simply caching" },
};

static const struct row restore_fua[] = {
	{ "running with nofua", { ACTIVE, DIRTY, NOFUA_LOADED }, .steps = "switch lv" },
	{ "a killed pvmove", { ACTIVE, NOFUA_LOADED, ORIGIN_LOADED }, .steps = "" },
	{ "refreshed meanwhile", { ACTIVE, DIRTY }, .steps = "" },
	{ "draining", { ACTIVE, DIRTY, NOFUA_LOADED, DRAINING }, .steps = "" },
	{ "inactive", { DIRTY }, .steps = "" },
};

static const struct row check[] = {
	{ "inactive", { CACHED, DIRTY }, .steps = "check" },
	{ "image files", { CACHED, IMAGES }, .steps = "check" },
	{ "what a kill left stays", { CACHED, TABLELESS, TRIAL_LEFT }, .steps = "check" },
	{ "the origin's PV missing", { CACHED, DISK0_MISSING }, .steps = "check" },
	{ "one stripe missing", { CACHED, STRIPED_CACHEVOL, SSD_MISSING }, .steps = "check" },
	{ "one stripe filtered out",
	  { CACHED, STRIPED_CACHEVOL, SSD_MISSING, PV_FILTERED },
	  .error = -ENODEV,
	  .says = "there but hidden" },
	{ "the cache's PV missing",
	  { CACHED, PMEM_MISSING },
	  .error = -ENODEV,
	  .says = "on the missing PV" },
	{ "active", { CACHED, ACTIVE }, .error = -EBUSY, .says = "lvwc status" },
	{ "temporarily active",
	  { CACHED, ACTIVE, TEMPORARY },
	  .error = -EBUSY,
	  .says = "is active" },
	{ "no cache", .error = -ENODATA, .says = "has no writecache;" },
	{ "a former cache",
	  { FORMER_DIRTY },
	  .error = -ENODATA,
	  .says = "but was one, and holds 2000 blocks" },
};

/* The erase must follow, or the blocks would one day be replayed over newer data. */
#define COPY "write_back, erase fast_cvol"

static const struct row rescue[] = {
	{ "cached blocks", { DIRTY }, .steps = COPY, .says = "write 2000 blocks" },
	{ "an empty cache", .steps = "", .says = "already has nothing" },
	{ "entries that cannot be read", { UNREADABLE }, .steps = COPY },
	{ "giving up what cannot be read",
	  { UNREADABLE, DISCARD },
	  .steps = "write_back (discards), erase fast_cvol",
	  .says = "as far as its cache could be read" },
	{ "a stored start_sector", { DIRTY, START_STORED }, .steps = COPY " (at 2048)" },
	{ "no target", { DIRTY, NO_TARGET }, .steps = COPY },
	{ "an origin that lacks a PV gets what it can take",
	  { DIRTY, DISK0_MISSING },
	  .steps = COPY },
	{ "image files ignore volume_list", { DIRTY, IMAGES, NOT_LISTED }, .steps = COPY },
	{ "a read-only cache stays attached, so the erase counts",
	  { DIRTY, PMEM_READ_ONLY, FORCE },
	  .steps = COPY },
	{ "one stripe missing", { DIRTY, STRIPED_CACHEVOL, SSD_MISSING }, .steps = COPY },
	{ "a RAID origin", { DIRTY, RAID_ORIGIN }, .steps = "activate_part lv_wcorig, again" },
	{ "a RAID origin that is mapped",
	  { DIRTY, RAID_ORIGIN, ORIGIN_MAPPED },
	  .steps = COPY ", unmap lv_wcorig" },
	{ "a RAID cachevol", { DIRTY, RAID_CACHEVOL }, .steps = "activate_part fast_cvol, again" },
	{ "a RAID cachevol that is mapped",
	  { DIRTY, RAID_CACHEVOL, CACHEVOL_MAPPED },
	  .steps = COPY ", unmap fast_cvol" },
	{ "a device without a table", { DIRTY, TABLELESS }, .steps = "unmap lv, again" },
	{ "older copies", { OLDER_COPIES }, .steps = "store_again (may fail)" },
	{ "active", { DIRTY, ACTIVE }, .error = -EBUSY, .says = "lvwc flush" },
	{ "active without its cache",
	  { DIRTY, ACTIVE, BYPASSED },
	  .error = -EBUSY,
	  .says = "is active" },
	{ "an open cachevol",
	  { DIRTY, CACHEVOL_MAPPED, CACHEVOL_OPEN },
	  .error = -EBUSY,
	  .says = "holds vg-fast_cvol open" },
	{ "perhaps active on another host",
	  { DIRTY, NOT_LISTED },
	  .error = -EPERM,
	  .says = "volume_list" },
	{ "the cache's PV missing",
	  { PMEM_MISSING },
	  .error = -ENODEV,
	  .says = "on the missing PV" },
};

int main(void)
{
	static const struct table tables[] = {
		TABLE(flush, flush, .traits = { CACHED }),
		TABLE(cache_again, cache_again, .traits = { CACHED }),
		TABLE(drop_fua, drop_fua, .traits = { CACHED }),
		TABLE(restore_fua, restore_fua, .traits = { CACHED }),
		TABLE(check, check, .traits = { 0 }),
		TABLE(rescue, rescue, .traits = { CACHED }),
	};

	return run_tables(tables, LVWC_COUNT(tables));
}
