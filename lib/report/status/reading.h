/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a status reading holds: the kernel's view of the running caches at one moment. */
#pragma once

#include "format/metadata/names.h"
#include "probe/boot/findings.h"
#include "probe/kernel/exposure.h"
#include "report/activity.h"
#include "report/cache_fields.h"
#include "report/status/array_reading.h"
#include "system/device/outage.h"
#include "system/device/partition.h"

/* The most severe comes first. */
enum lvwc_condition {
	LVWC_CONDITION_FLUSH_STUCK,
	LVWC_CONDITION_CACHE_LOST,
	LVWC_CONDITION_ORIGIN_LOST,
	LVWC_CONDITION_ERROR,
	LVWC_CONDITION_RUNS_TWICE,
	LVWC_CONDITION_PASS_STALLED,
	LVWC_CONDITION_DIMM_FAILED,
	LVWC_CONDITION_DIMM_UNARMED,
	LVWC_CONDITION_BAD_BLOCKS,
	LVWC_CONDITION_KERNEL_MISREADS,
	LVWC_CONDITION_KERNEL_LOSES_WRITES,
	LVWC_CONDITION_FLUSHES_DROPPED,
	LVWC_CONDITION_SIDE_LOST,
	LVWC_CONDITION_SIDE_REBUILDING,
	LVWC_CONDITION_MIRROR_DEGRADED,
	LVWC_CONDITION_ARRAY_DEGRADED,
	LVWC_CONDITION_LEG_LOST,
	LVWC_CONDITION_DIMM_DEGRADED,
	LVWC_CONDITION_VOLATILE,
	LVWC_CONDITION_HOLDS_RESUME_DEVICE,
	LVWC_CONDITION_HIBERNATION_UNGUARDED,
	LVWC_CONDITION_PLAINTEXT,
	LVWC_CONDITION_SUSPENDED,
	LVWC_CONDITION_TABLE_LOADED,
	LVWC_CONDITION_DRAINING,
	LVWC_CONDITION_FULL,
	LVWC_CONDITION_SSD_MODE,
	LVWC_CONDITION_ORIGIN_ON_CACHE_DEVICE,
	LVWC_CONDITION_CACHE_ON_ORIGIN_DISK,
	LVWC_CONDITION_SIDES_NOT_APART,
	LVWC_CONDITION_SIDE_UNCACHED,
	/* These last until a reboot, so they must hide no other. */
	LVWC_CONDITION_CACHING_OFF,
	LVWC_CONDITION_KERNEL_FAULT_ACCEPTED,
	LVWC_CONDITION_KERNEL_UNPROVEN,
	LVWC_CONDITION_COUNT,
};

/* What lies under a cache, and on it. A text is NULL when there is nothing to say. */
struct lvwc_cache_hardware {
	struct lvwc_outage outages[2]; /* by enum lvwc_side */
	const char *failed_dimm;
	const char *degraded_dimm;
	struct lvwc_media media;
	char degraded_array[LVWC_NODE_SIZE];
	char shared_disk[LVWC_NODE_SIZE]; /* under both the cache and the origin */
	bool origin_has_own_disk;
	bool holds_plaintext; /* The origin is encrypted, and the cache is not. */
	struct lvwc_hibernation hibernation;
	struct lvwc_array_above array;
	uint64_t bad_sectors;

	/* These are of a mirrored cachevol. */
	unsigned legs;
	unsigned failed_legs;                   /* or whose device is gone */
	char failed_pvs[LVWC_DEVICE_LIST_SIZE]; /* those of them that are still there */
	char rebuilding_pvs[LVWC_DEVICE_LIST_SIZE];
	bool has_leg_on_partition;
};

struct lvwc_cache_status {
	struct lvwc_volume_name name;
	const char *volume; /* "vg/lv" */
	const char *device; /* the name of the mapping that holds the cache */
	bool is_other; /* LVM did not make it, so `name.vg` and `volume` are the mapping's name. */
	dev_t number;
	dev_t cache_device;
	dev_t origin_device;
	bool suspended;
	bool table_loaded; /* a second table waits for a resume */
	bool runs_twice;   /* another mapping runs a writecache on the same cache device */
	bool flush_stuck;  /* a flush pass has not ended after a write error */
	bool pass_stalled; /* a sorted pass completes no writes */
	char failed_device[LVWC_DEVICE_LIST_SIZE]; /* if the cache has met an error */
	struct lvwc_cache_facts facts;
	struct lvwc_cache_hardware hardware; /* its texts lie in the list of pmem */
	struct lvwc_exposure exposure;
	struct lvwc_activity totals;
	struct lvwc_activity recent; /* since the previous reading; all zero without one */
	struct lvwc_finding findings[LVWC_CONDITION_COUNT]; /* no text for one that does not hold */
};

struct lvwc_status {
	struct dm_pool *pool;
	struct timespec time;
	bool asked_dimms;
	struct lvwc_pmem_list *pmem;
	struct lvwc_cache_status **caches;
	size_t cache_count; /* of LVM's */
	size_t other_count; /* of those that follow them */
	const char **absent;
	size_t absent_count;
};

static inline size_t lvwc_status_all_count(const struct lvwc_status *status)
{
	return status->cache_count + status->other_count;
}
