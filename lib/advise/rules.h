/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns the facts about a volume and its measured load into advice. */
#pragma once

#include "report/activity.h"
#include "report/cache_fields.h"

#define LVWC_MOST_REASONS 12

/* What is known of the volume before it is watched. */
struct lvwc_subject {
	char volume[2 * LVWC_NAME_SIZE];
	uint64_t bytes;
	uint64_t memory_bytes; /* the machine's; 0 when unknown */
	uint32_t sector_size;
	bool on_pmem;
	bool rotates; /* its origin, if it has a cache */
	bool cached;
	struct lvwc_cache_facts cache; /* at the end of the watch */
	char pmem_pv[256];             /* the VG's DAX PV with the most room, or "" */
	uint64_t pmem_free_bytes;
};

/* The load, watched in slices of about a quarter of a second. */
struct lvwc_load {
	struct lvwc_activity total;
	uint64_t peak_write_rate; /* bytes a second, in the busiest slice */
	uint64_t peak_used_blocks;
	unsigned slices;
	unsigned writing_slices; /* with a write under way most of the time */
	unsigned full_slices;    /* in which writes found no room in the cache */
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
	uint64_t cache_bytes; /* 0 unless a new size is advised */
	const char *preset;   /* or NULL */
	char command[1024];   /* or "" */
	struct json_object *json;
};

/* Adds one slice, which is a difference of two readings. `status` is NULL without a cache. */
void lvwc_load_add_slice(struct lvwc_load *load, const struct lvwc_activity *before,
			 const struct lvwc_activity *after, const struct lvwc_status_line *status);
/* Fills in the figures and the advice from the subject and the load. */
void lvwc_advice_decide(struct lvwc_advice *advice);
