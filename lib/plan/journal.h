/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an operation has done in its earlier rounds. It is all the state that an operation has. */
#pragma once

#include "plan/step.h"

#define LVWC_MAX_JOURNAL 96

struct lvwc_past_step {
	enum lvwc_action action;
	enum lvwc_undo undo;
	bool failed;
	bool removes_lv;
	char lv_id[LVWC_ID_SIZE];
	struct lvwc_device device; /* Its path is the member below. */
	char path[256];
};

struct lvwc_journal {
	struct lvwc_past_step steps[LVWC_MAX_JOURNAL]; /* Those with an `undo` are the undo list. */
	size_t count;
	bool has_commit;         /* One of them has stored the metadata. */
	unsigned undos;          /* a bit for each enum lvwc_undo that they have */
	uint64_t settled_blocks; /* The last drain left so few that a suspend may write them. */
};

void lvwc_journal_add(struct lvwc_journal *journal, const struct lvwc_step *step, bool failed);
/* The first such step that succeeded, or NULL. An `lv` of NULL matches every step. */
const struct lvwc_past_step *lvwc_journal_find(const struct lvwc_journal *journal,
					       enum lvwc_action action, const struct lvwc_lv *lv);
/* Whether it took such a step on the device, with or without success. */
bool lvwc_journal_has_tried(const struct lvwc_journal *journal, enum lvwc_action action,
			    dev_t device);
