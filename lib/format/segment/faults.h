/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The faults by which a kernel gets a cache wrong, and the caches that each of them harms. */
#pragma once

#include "format/segment/settings.h"
#include "format/segment/transit_tags.h"

enum lvwc_fault {
	/*
	 * In pmem mode, a request that meets cached blocks, uncached ones and then cached ones
	 * again is cut short. That spoils reads and, once the cache has stopped caching, writes.
	 */
	LVWC_FAULT_MISREADS,
	/* A write with forced unit access is acknowledged before the cache has committed it. */
	LVWC_FAULT_LOSES_WRITES,
	LVWC_FAULT_COUNT,
};

/* A set of faults is an unsigned with these bits. */
#define LVWC_FAULT_BIT(fault) (1U << (fault))
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `fault` */
#define lvwc_foreach_fault(fault, set)                                                             \
	for (enum lvwc_fault fault = 0; fault < LVWC_FAULT_COUNT; fault++)                         \
		if (LVWC_FAULT_BIT(fault) & (set))
/* NOLINTEND(bugprone-macro-parentheses) */

struct lvwc_fault_verdict {
	enum {
		LVWC_FAULT_UNTRIED, /* The probe would have had to write to a device. */
		LVWC_FAULT_NO_PLACE,
		LVWC_FAULT_INCONCLUSIVE,
		LVWC_FAULT_PRESENT,
		LVWC_FAULT_ABSENT,
	} is;
	char why[256]; /* the probe could not tell */
};

#define LVWC_KERNEL_REMEDY "boot a kernel with the dm-writecache fixes of November 2026"

/* The faults that would harm such a cache, if the kernel had them. */
unsigned lvwc_faults_of(enum lvwc_mode mode, const struct lvwc_settings *settings);
/* A stable word, for file names and tags. */
const char *lvwc_fault_name(enum lvwc_fault fault);
/* Such as "this kernel returns wrong data from a cache in pmem mode". */
struct lvwc_words lvwc_fault_describe(enum lvwc_fault fault,
				      const struct lvwc_fault_verdict *verdict);
/* The volume's tag for a fault that --force has accepted. It ends with that origin. */
struct lvwc_words lvwc_acceptance_tag(enum lvwc_fault fault, const char *origin_id);
/* Makes a table one that reads right on any kernel, empties, and takes no more. */
void lvwc_make_guarded(enum lvwc_mode *mode, struct lvwc_settings *settings);
