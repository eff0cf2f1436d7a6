/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The record of a job: its steps, and the volume before and after. */
#pragma once

#include <json.h>

#include "convert/state.h"
#include "segment/cachevol.h"

struct lvwc_plan {
	char volume[2 * LVWC_NAME_SIZE];
	bool test;
	bool changed;
	bool succeeded;
	char summary[LVWC_MESSAGE_SIZE];
	char summary_unchanged[LVWC_MESSAGE_SIZE];
	char table[LVWC_TABLE_LINE_SIZE + 64];
	struct json_object *steps;
	struct json_object *before;
	struct json_object *after;
	struct json_object *json;
};

int lvwc_plan_new(struct lvwc_ctx *ctx, struct lvwc_plan **out);
int lvwc_plan_record(struct lvwc_ctx *ctx, struct lvwc_plan *plan, const char *action,
		     const char *text);
/* Takes the snapshot as the outcome so far and, the first time, as the start. */
int lvwc_plan_observe(struct lvwc_plan *plan, const struct lvwc_state *state);
/* The outcome that the steps lead to. `cachevol` is NULL for no cache. */
void lvwc_plan_expect(struct lvwc_plan *plan, bool active, const struct lvwc_cachevol *cachevol,
		      const struct lvwc_settings *settings);
void lvwc_plan_expect_active(struct lvwc_plan *plan, bool active);
