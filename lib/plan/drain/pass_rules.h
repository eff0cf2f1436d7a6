/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* When a sorted pass is worth starting, and how long it would take. lvwc-writeback(8) has the
 * rules. */
#pragma once

#include "system/device/findings.h"

#define LVWC_SEEK_MS 2.5 /* from one place to the next, in order */
#define LVWC_SEQUENTIAL_DENSITY 0.75

/* What is known of one cache without reading it. */
struct lvwc_pass_facts {
	uint64_t total_bytes;
	uint64_t used_bytes;
	uint64_t high_bytes; /* From here on, the kernel writes back by itself. */
	bool has_max_age;    /* It also does so at any level. */
	uint64_t write_rate; /* bytes a second, to the volume */
	uint64_t idle_ms;
	uint64_t max_pass_ms;
	double slowness; /* how many times as long as lvwc_backlog_ms() this origin takes, or 0 */
};

/* The share of its places that the backlog fills: 1 for a sequential log. */
double lvwc_backlog_density(const struct lvwc_backlog *backlog);
/* What a disk of 7,200 rpm takes to write it in order. */
uint64_t lvwc_backlog_ms(const struct lvwc_backlog *backlog);

/* Whether there is enough in the cache, or enough quiet, to look at its backlog. */
bool lvwc_pass_is_due(const struct lvwc_pass_facts *facts);
/* The kernel merges sequential writes well enough, so those get a pass only when all is idle. */
bool lvwc_pass_would_help(const struct lvwc_pass_facts *facts, const struct lvwc_backlog *backlog);
uint64_t lvwc_pass_expected_ms(const struct lvwc_pass_facts *facts,
			       const struct lvwc_backlog *backlog);
/* Allows for a second sweep, over what arrives meanwhile. */
uint64_t lvwc_pass_longest_ms(const struct lvwc_pass_facts *facts,
			      const struct lvwc_backlog *backlog);
