/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Runs a planner on rows, each of which describes a snapshot, a request and the round to expect.
 *
 * The VG "vg" has four PVs of 64 extents of 4 MiB: /dev/disk0, /dev/disk1, /dev/pmem and /dev/ssd.
 * It has three LVs: the volume "lv" of 32 MiB on disk0, "fast" of 16 MiB on pmem, and "spare" of
 * 16 MiB on ssd. /dev/blank is in no VG. Everything is inactive, blank and healthy, unless a trait
 * says otherwise.
 */
#pragma once

#include "plan/round.h"

enum trait {
	/* The metadata and the PVs */
	CACHED = 1, /* "fast" is the cachevol of "lv", in blocks of 512 bytes. */
	NO_VOLUME,
	LARGE_BLOCKS,
	CLEANER_STORED,
	START_STORED,  /* The cache starts at sector 2048. */
	HALF_DETACHED, /* Stock LVM has made the first of the two commits of a detach. */
	OLDER_COPIES,
	RAID_ORIGIN,
	RAID_CACHEVOL,    /* Its first leg is on pmem, and its second on ssd. */
	STRIPED_CACHEVOL, /* Likewise. */
	RAID_SPARE,
	SNAPSHOTTED,
	THIN_POOL,
	SKIP_FLAG,
	PVMOVE, /* It has locked the LV that has the volume's extents. */
	TAGGED_UNFINISHED,
	TAGGED_NEW,     /* "spare" has the tag. */
	TAGGED_REMOVE,  /* Likewise. */
	INTERIM,        /* "fast" is an interim cachevol, and the real one goes on disk1. */
	TAGGED_RELEASE, /* The volume has the tag for the partition. */
	PMEM_MISSING,
	PMEM_READ_ONLY,
	DISK0_MISSING,
	DISK1_MISSING,
	SSD_MISSING,
	SSD_4KN,
	LARGE_CACHE, /* Extents have 2 GiB, and a running cache has 8,000,000 blocks. */
	IMAGES,

	/* The kernel */
	NO_KERNEL,
	ACTIVE,        /* It runs as the metadata says, unless one of the next three holds. */
	BYPASSED,      /* It has the origin's table. */
	STILL_RUNNING, /* It runs a cache on "fast", which the metadata has detached. */
	RUNS_ON_SPARE,
	TABLELESS,
	SUSPENDED,
	LOADED,
	OPEN,
	PROBED, /* Only udev has it open. */
	TEMPORARY,
	RESIZED, /* The kernel has half the size that the metadata has. */
	DAX_VOLUME,
	RAID_BUSY,
	INTEGRITY, /* The RAID origin has it. */
	MISREADING_KERNEL,
	LOSING_KERNEL,   /* It acknowledges a write before its commit. */
	UNPROBED_KERNEL, /* A dry run cannot tell whether it misreads. */
	SILENT_KERNEL,   /* Its probes give no answer. */
	ACCEPTED,        /* The volume has the tag for a kernel that misreads. */
	OLDER_LVM,
	NEWER_LVM,
	DIRTY, /* The cache of 4000 blocks holds 2000. */
	FULL,
	WRITING_BACK,
	DRAINING,       /* The cache was sent the message "cleaner". */
	CLEANER_LOADED, /* Its table has cleaner, as after the switch of a replace. */
	OTHER_SETTINGS, /* Its table has a max_age that the metadata lacks. */
	NOFUA_LOADED,   /* Likewise. */
	FLUSH_PASS,
	FAILED,
	ORIGIN_MAPPED, /* These two have a device, whether or not the volume uses it. */
	CACHEVOL_MAPPED,
	ORIGIN_LOADED,
	ORIGIN_SUSPENDED,
	CACHEVOL_OPEN,
	SPARE_ACTIVE,
	SPARE_MAPPED, /* It has a device under the name that it would have as a cachevol. */
	SPARE_OPEN,
	TRIAL_LEFT,

	/* The facts, which a planner sees only once it has asked for them */
	NO_TARGET,
	OLD_TARGET, /* It lacks cleaner. */
	LITTLE_RAM,
	RELOAD_REFUSED,
	MONITORED,
	UNREADABLE, /* The blocks in the cache cannot be counted. */
	HOLDS_XFS_512,
	HOLDS_EXT4_4096,
	HOLDS_GPT,
	HOLDS_BLUESTORE,
	DIRECT_IO,
	HOLDS_UNKNOWN_DATA,
	CONTENTS_HIDDEN,
	MD_SIDE, /* The origin has the superblock of one. */
	ORIGIN_UNREADABLE,
	IN_ARRAY,  /* /dev/md0 holds the volume, and has another whole side. */
	LAST_SIDE, /* It has none. */
	GRUB_READS_IT,
	PV_FILTERED, /* These three say where the missing PV is. */
	PV_INSIDE,
	PV_PERHAPS_INSIDE,
	VOLATILE, /* The traits from here to FORMER_REMOVED are of the new cachevol or device. */
	RAW_PMEM,
	BAD_SECTORS,
	IN_OTHER_VG,
	SIGNATURE,
	FORMER_DIRTY,
	FORMER_UNREADABLE,
	FORMER_REMOVED,
	SLOW_ORIGIN, /* It takes 200 blocks a second. */
	STALLED_ORIGIN,
	ACCEPTS_OFFER,
	CUT_BLANK, /* With these five, /dev/big has a partition of 17 MiB that was cut for "lv". */
	CUT_ORPHAN,
	CUT_TAKEN,
	CUT_EMPTY_PV,   /* It is disk1. */
	CUT_SPARE_PV,   /* It is ssd. */
	CUT_UNFINISHED, /* The kernel lacks that partition. */
	CUT_FOR_ANOTHER,
	NO_ROOM,
	ONE_DRIVE, /* It is under all the legs of the new cachevol. */
	FIRST_LEG_FAILED,
	SECOND_LEG_STALE,

	/* The journal */
	SETTLED, /* The last drain left what the cache now holds. */

	/* The request */
	FORCE,
	DISCARD,
	UNCACHE,
	KEEP_CACHEVOL,
	PARTITION,
	IGNORE_SKIP,
	SORTED,
	INTERACTIVE,
	MAX_PAUSE,      /* The limit is one second. */
	GENEROUS_PAUSE, /* It is a minute. */
	NOT_LISTED,     /* activation/volume_list leaves the VG out. */

	TRAIT_COUNT,
};

#define MAX_TRAITS 8

struct past_step {
	enum lvwc_action action;
	const char *lv;
	enum lvwc_undo undo;
	bool failed;
	bool removes_lv;
	const char *device;
};

struct row {
	const char *name;
	enum trait traits[MAX_TRAITS];

	/*
	 * Each step's action and object, with its settings and its qualifiers in parentheses, and
	 * "again" at the end for LVWC_LOOK_AGAIN. A row has either this or `error`.
	 */
	const char *steps;
	int error;
	/* Part of the error; or else of a message, a step's text, the summary or the table line. */
	const char *says;

	const char *cachevol;
	const char *cachedevice;
	const char *second_device;
	size_t legs;
	uint64_t cache_mib;
	const char *settings;
	const char *config;
	struct past_step done[3];
};

struct table {
	const char *operation;
	lvwc_planner planner;
	const struct row *rows;
	size_t row_count;
	enum trait traits[MAX_TRAITS]; /* All its rows have these too. */
	const char *cachevol;          /* This is for rows that name no cache. */
};

/* clang-format off */
#define TABLE(verb, list, ...)                                                                     \
	{                                                                                          \
		.operation = #verb, .planner = lvwc_plan_##verb, .rows = (list),                   \
		.row_count = LVWC_COUNT(list), __VA_ARGS__                                         \
	}
/* clang-format on */

/* Runs each row as a test of its own, and gives the program's exit status. */
int run_tables(const struct table *tables, size_t count);
