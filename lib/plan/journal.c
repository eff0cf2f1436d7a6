/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/journal.h"

#include <string.h>

void lvwc_journal_add(struct lvwc_journal *journal, const struct lvwc_step *step, bool failed)
{
	struct lvwc_past_step past = { .action = step->action,
				       .undo = step->undo,
				       .failed = failed,
				       .removes_lv = step->removes_lv };

	if (step->lv)
		lvwc_format(past.lv_id, sizeof(past.lv_id), "%s", step->lv->id);
	if (step->device) {
		lvwc_format(past.path, sizeof(past.path), "%s", step->device->path);
		past.device = *step->device;
	}
	/* A drain can repeat its steps any number of times. */
	for (const struct lvwc_past_step *at = journal->steps; at < journal->steps + journal->count;
	     at++)
		if (at->action == past.action && at->failed == failed &&
		    at->device.number == past.device.number && strcmp(at->lv_id, past.lv_id) == 0)
			return;
	if (journal->count == LVWC_MAX_JOURNAL)
		return;
	journal->has_commit |= lvwc_action_commits(step->action) && !failed;
	journal->undos |= step->undo ? 1U << step->undo : 0;
	past.device.path = journal->steps[journal->count].path;
	journal->steps[journal->count++] = past;
}

const struct lvwc_past_step *lvwc_journal_find(const struct lvwc_journal *journal,
					       enum lvwc_action action, const struct lvwc_lv *lv)
{
	for (const struct lvwc_past_step *at = journal->steps; at < journal->steps + journal->count;
	     at++)
		if (at->action == action && !at->failed && (!lv || strcmp(at->lv_id, lv->id) == 0))
			return at;
	return NULL;
}

bool lvwc_journal_has_tried(const struct lvwc_journal *journal, enum lvwc_action action,
			    dev_t device)
{
	for (size_t i = 0; i < journal->count; i++)
		if (journal->steps[i].action == action && journal->steps[i].device.number == device)
			return true;
	return false;
}
