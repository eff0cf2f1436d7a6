/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The record that the caller gets: the steps, and the volume before and after. */
#pragma once

#include <json.h>

#include "plan/round.h"

struct lvwc_plan {
	char volume[2 * LVWC_NAME_SIZE];
	bool test;
	bool changed;
	bool needs_force;
	bool began_uncached;
	int error;          /* an errno, or 0 if it has succeeded */
	unsigned questions; /* bits of enum lvwc_question */
	unsigned risks;     /* a bit for each enum lvwc_risk */
	char summary[LVWC_MESSAGE_SIZE];
	char summary_unchanged[LVWC_MESSAGE_SIZE];
	char table[LVWC_TABLE_LINE_SIZE + 64];
	char reattach_command[LVWC_MESSAGE_SIZE];
	uint32_t block_size;   /* of the cache afterwards, or 0 */
	uint64_t index_bytes;  /* the RAM that the kernel takes for it */
	uint64_t estimated_ms; /* UINT64_MAX when unknown, as is the next */
	uint64_t estimated_pause_ms;
	struct json_object *erasures;
	struct json_object *steps;
	struct json_object *before;
	struct json_object *after;
	struct json_object *json;
};

/* Gives NULL when memory runs out. */
struct lvwc_plan *lvwc_result_new(void);
/* Takes over what a round says about the outcome and, the first time, about the start. */
void lvwc_result_add_round(struct lvwc_plan *plan, const struct lvwc_round *round);
void lvwc_result_add_step(struct lvwc_plan *plan, const struct lvwc_step *step);
void lvwc_result_add_erasure(struct lvwc_plan *plan, const char *text);
/* Takes over the steps and erasures of an operation within this one, and frees its plan. */
void lvwc_result_absorb(struct lvwc_plan *plan, struct lvwc_plan *inner);
/* Gives the plan to a caller that wants it, or else frees it. It passes `rc` on. */
int lvwc_result_hand_over(struct lvwc_plan *plan, struct lvwc_plan **out, int rc);
