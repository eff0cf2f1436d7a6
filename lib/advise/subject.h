/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What advice is made from, and what it consists of. Types only. */
#pragma once

#include "format/segment/faults.h"
#include "report/activity.h"
#include "report/cache_fields.h"
#include "system/device/partition.h"

#define LVWC_MOST_REASONS 16

/* Where a cache could go. From the worst to the best. */
enum lvwc_place_kind {
	LVWC_PLACE_NONE,
	LVWC_PLACE_SSD,
	LVWC_PLACE_REMOTE_PMEM, /* on another NUMA node than the volume's disk */
	LVWC_PLACE_PMEM,
};

struct lvwc_place {
	enum lvwc_place_kind kind;
	char path[256];
	uint64_t free_bytes;
	bool is_member;     /* of the volume's VG */
	bool is_divided;    /* It is shared among caches, by partitions. */
	bool may_hold_data; /* It has no signature, but is not all zeros. */
};

/* What is known of the volume before it is watched. */
struct lvwc_subject {
	char volume[2 * LVWC_NAME_SIZE];
	uint64_t bytes;
	uint64_t memory_bytes; /* the machine's; 0 when unknown */
	uint32_t sector_size;
	bool on_pmem;
	bool rotates; /* its origin, if it has a cache */
	bool cached;
	struct lvwc_cache_facts cache;  /* at the end of the watch */
	struct lvwc_words kernel_fault; /* that its cache is open to, or "" */
	bool has_dm_cache;
	bool is_encrypted;  /* beneath the volume, so that its cache must be too */
	char obstacle[640]; /* to any writecache on the volume, or "" */
	bool cachevol_is_linear;
	char shared_disk[LVWC_NODE_SIZE];      /* under the cache and all of its origin, or "" */
	char snapshots[256];                   /* the names of its old-style ones, or "" */
	bool is_sorted;                        /* The writeback service is at work on it. */
	char no_deep_queue[LVWC_MESSAGE_SIZE]; /* why the service would not use one, or "" */
	bool must_store_nofua;                 /* The service could not reload its table for one. */
	bool gets_no_pass;                     /* dmeventd may need the lock of its VG. */
	/* What the dry run of an attach gave; 0 before it. */
	uint32_t tried_block_size;
	uint64_t tried_ram_bytes;
	struct lvwc_place place; /* the best one */
	/* Its origin is redundant, and it has no mirrored cache. The next three come with the
	 * place. */
	bool lacks_mirror;
	struct lvwc_place second_place; /* the best that shares no hardware with the cache */
	uint64_t cachevol_bytes;
	uint64_t extent_bytes;
	bool has_unfit_pmem; /* It is in another mode than fsdax, or disabled. */
};

/* The load up to some slice. */
struct lvwc_mark {
	struct lvwc_activity total;
	uint64_t used_blocks;
};

/* The load, watched in slices of about a quarter of a second. */
struct lvwc_load {
	struct lvwc_activity total; /* Its volume is the device that applications use. */
	uint64_t inner_write_ms;    /* spent beneath the snapshots */
	uint64_t cachevol_write_ms;
	/* The middle lies a quarter to a half of the way in, and is followed by the next. */
	struct lvwc_mark first, middle, next_middle, last;
	uint64_t peak_write_rate; /* bytes a second, in the busiest slice */
	uint64_t peak_used_blocks;
	unsigned slices;
	unsigned writing_slices; /* with a write under way most of the time */
	unsigned full_slices;    /* in which writes found no room in the cache */
	unsigned slices_since_full;
	double backlog_request_bytes; /* in which the origin will get it; 0 when not looked at */
	double origin_read_rate; /* bytes a second, of reads that are like the writeback; or 0 */
	double origin_read_ms; /* what a read of the origin took afterwards; 0 when not measured */
};

/* The load as rates. Without a cache to count them, flushes count as writes. */
struct lvwc_figures {
	double reads;  /* a second */
	double writes; /* a second */
	double write_bytes;
	double write_request_bytes;
	double read_ms; /* the mean time of one read */
	double write_ms;
	double read_depth; /* how many are under way, on average */
	double write_depth;
	double write_share;  /* of all waiting, from 0 to 1 */
	double writing_time; /* the share of slices with writes under way */
	double origin_ms;    /* what a write would take at a cache's origin; 0 when unknown */
};

struct lvwc_advice {
	struct lvwc_subject subject;
	struct lvwc_load load;

	struct lvwc_figures figures;
	enum lvwc_verdict verdict;
	const char *pattern; /* a stable word for the kind of load */
	char summary[512];
	char reasons[LVWC_MOST_REASONS][512];
	size_t reason_count;
	/* Of a cache that is filling: when it will be full, and how many writes it then takes. */
	double full_in_seconds;
	double writes_when_full; /* a second; 0 when it is not filling */
	bool needs_place;        /* It would name a device, if the subject had one. */
	uint64_t cache_bytes;    /* 0 unless a new size is advised */
	bool is_mirrored;        /* That cache has a leg in each place. */
	const char *preset;      /* or NULL */
	char command[1024];      /* or "" */
	struct json_object *json;
};
