/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The parts of a snapshot that are too costly to gather for every operation. A planner asks for
 * one with lvwc_need(), and is run again once the snapshot has it.
 */
#pragma once

#include "format/segment/cachevol.h"
#include "format/segment/faults.h"
#include "format/segment/settings.h"
#include "probe/boot/findings.h"
#include "system/device/partition.h"
#include "system/device/raid_levels.h"

#define LVWC_MAX_CACHE_DEVICES 16

enum lvwc_fact {
	LVWC_FACT_KERNEL_FAULT, /* There is one for each fault. */
	LVWC_FACT_KERNEL_FAULT_LAST = LVWC_FACT_KERNEL_FAULT + LVWC_FAULT_COUNT - 1,
	LVWC_FACT_MEMORY,
	LVWC_FACT_OPEN_COUNT,
	LVWC_FACT_MONITORING,
	LVWC_FACT_DIRTY_BLOCKS,
	LVWC_FACT_BACKLOG,
	LVWC_FACT_VOLUME_CONTENTS,
	LVWC_FACT_DIRECT_IO,
	LVWC_FACT_NEW_DIRECT_IO, /* the same, of programs that began during a resize */
	LVWC_FACT_HOLDING_ARRAY,
	LVWC_FACT_MD_SUPERBLOCK,
	LVWC_FACT_GRUB,
	LVWC_FACT_HIBERNATION,
	LVWC_FACT_PV_IN_SIGHT,
	LVWC_FACT_PV_INSIDE,
	LVWC_FACT_UNSEEN_PVS, /* Gathering it refuses a VG with a PV that is only filtered out. */
	LVWC_FACT_COMPLETENESS,
	LVWC_FACT_NAMED_DEVICES,
	LVWC_FACT_PARTITIONS,
	LVWC_FACT_ROOM,
	LVWC_FACT_MIRRORS,

	/* These are about a cachevol that the planner names. */
	LVWC_FACT_CACHEVOL_MEDIA,
	LVWC_FACT_CACHEVOL_CONTENTS,
	LVWC_FACT_LEFTOVER_USE,
	LVWC_FACT_ENCRYPTION,

	/* These are kept. All but the first take seconds or run lvm, so are gathered unlocked. */
	LVWC_FACT_TARGET,
	LVWC_FACT_INSTALLED_LVM,
	LVWC_FACT_INITRAMFS,
	LVWC_FACT_ORIGIN_RATE,
	LVWC_FACT_OFFER_ANSWER,
	LVWC_FACT_REHEARSAL, /* Gathering it fails unless a dry run of the operation passes. */
	LVWC_FACT_RELOAD,

	LVWC_FACT_COUNT,
};

struct lvwc_dirty_count {
	uint64_t blocks;
	bool formatted; /* The superblock is sound, even if the entries cannot be read. */
	bool blank;     /* The superblock is zeros, and not by our doing. */
	int error;      /* negative when the blocks cannot be counted */
	const char *why;
};

/* A cache that no metadata names, in the place where a new one is to go. */
struct lvwc_former_cache {
	struct lvwc_dirty_count dirty;
	uint64_t start_sector;
	bool made_by_lvm;
	bool volume_was_removed; /* LVM's archive shows that, and that the place was reused. */
	char removed[2 * LVWC_NAME_SIZE];
};

/* What a --cachedevice names. Of a PV of the volume's VG, only the number is known here. */
struct lvwc_named_device {
	struct lvwc_device device;
	struct lvwc_contents contents;
	struct lvwc_former_cache former;
	char pv_words[LVWC_DEVICE_LIST_SIZE]; /* from lvwc_describe_pv_on(), or "" */
	bool is_divided; /* It has a GPT with partitions, and no more was examined. */
};

/* A device that --partition is about. Its number comes with the partitions. */
struct lvwc_division {
	dev_t disk;
	struct lvwc_room room;
	struct lvwc_found_partition *new_partition; /* in that room; NULL until that is gathered */
};

struct lvwc_cache_medium {
	struct lvwc_media media;
	uint64_t bad_sectors;    /* under the cachevol's extents */
	bool may_hold_own_cache; /* Changing the namespace's mode could erase a hand-made one. */
	char cxl_command[512];   /* that must make its region again at each boot, or "" */
	char shared_disk[LVWC_NODE_SIZE]; /* one that is under the origin too, or "" */
	const struct lvwc_device *twin;   /* It has another leg on the same hardware; or NULL. */
	char twins_share[LVWC_NODE_SIZE];
};

/* The legs of a mirrored cachevol, with a bit for each. */
struct lvwc_mirror_state {
	const struct lvwc_lv *cachevol;
	uint64_t in_sync;
	uint64_t failed;  /* in the kernel */
	uint64_t leaving; /* on the device that the request names so */
};

/* A PV of the cachevol that no visible device has, and where it seems to be. */
struct lvwc_pv_search {
	const struct lvwc_pv *pv; /* NULL when every such PV is gone */
	struct lvwc_hidden_pv found;
};

/* The md array that has the volume as a member. */
struct lvwc_holding_array {
	char path[LVWC_NODE_SIZE]; /* "" when there is none */
	bool has_other_copy;
};

struct lvwc_completeness {
	bool is_proven; /* The metadata proves that the cache is empty. */
	char text[128]; /* a sentence on when the origin was last known to be complete */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is by subject. */
struct lvwc_facts {
	bool known[LVWC_FACT_COUNT];
	char about[LVWC_FACT_COUNT][LVWC_NAME_SIZE];

	bool has_target;
	struct lvwc_target_version target;
	struct {
		bool may_be_old; /* Its libdevmapper is. This comes with the target. */
		bool has_newer_keys;
		struct lvwc_text version; /* "" if it is unknown */
	} lvm;
	struct lvwc_fault_verdict kernel[LVWC_FAULT_COUNT];
	struct lvwc_memory memory;
	bool device_is_monitored;
	bool origin_is_monitored;
	struct lvwc_dirty_count dirty; /* of the cachevol in the metadata */
	struct lvwc_backlog backlog;
	enum {
		LVWC_CONTENTS_HIDDEN,
		LVWC_CONTENTS_SEEN,
		LVWC_CONTENTS_NOT_YET_THERE
	} volume_is;
	struct lvwc_contents volume_contents;
	char direct_io[512]; /* as from lvwc_find_direct_io() */
	char new_direct_io[512];
	struct lvwc_holding_array array;
	struct lvwc_md_superblock md; /* on the origin */
	bool md_is_unread;
	struct lvwc_grub_use grub;
	struct lvwc_hibernation hibernation;
	struct lvwc_pv_search in_sight;
	struct lvwc_pv_search inside;
	struct lvwc_completeness completeness;
	struct lvwc_named_device *named_devices; /* one for each of options.cachedevices */
	/* Ours on the devices that the command names, under its VG's PVs, or that its tags name. */
	struct lvwc_found_partition *partitions;
	struct lvwc_division divisions[LVWC_MAX_CACHE_DEVICES]; /* by options.cachedevices */

	struct lvwc_mirror_state mirror;

	struct lvwc_raid_level origin_array; /* comes with the media */
	struct lvwc_cache_medium *media;     /* one for each of the cachevol's devices */
	unsigned page_size;
	struct lvwc_contents cachevol_contents;
	struct lvwc_former_cache former_cache;
	bool leftover_holds_data;
	const char
		*encrypted_origin_pv;   /* NULL if none is, and the next one is then not gathered */
	const dev_t *encrypted_devices; /* among the PVs and the cachevol's devices; 0 ends it */

	struct lvwc_initramfs initramfs;
	uint64_t origin_rate; /* as from lvwc_sample_origin_rate() */
	bool offer_accepted;
	struct {
		char text[LVWC_MESSAGE_SIZE]; /* why it would be refused, or "" */
	} reload;
};

struct lvwc_mapped;

struct lvwc_wanted_fact {
	enum lvwc_fact fact;
	struct lvwc_cachevol cachevol;
	struct lvwc_settings settings;
	struct lvwc_mapped *device; /* for its open count */
	uint64_t bytes;             /* that the origin's rate or the room is wanted for */
	size_t division;            /* whose room is wanted */
	struct lvwc_found_partition *reusable; /* The new one may take its place; or NULL. */
	char offer[1024];                      /* a question to which no is no failure */
};
