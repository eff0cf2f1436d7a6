/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/step.h"

const struct lvwc_action_type *lvwc_action_type(enum lvwc_action action)
{
	static const struct lvwc_action_type types[] = {
#define ACTION(name, kind, word, apply, foresee, estimate, undo)                                   \
	{ #name, word, LVWC_ACTION_##kind, LVWC_UNDO_##undo },
#include "plan/actions.def"
	};

	return &types[action];
}

bool lvwc_action_commits(enum lvwc_action action)
{
	return lvwc_action_type(action)->kind == LVWC_ACTION_COMMITS;
}

bool lvwc_step_recovers(const struct lvwc_step *step)
{
	return lvwc_action_type(step->action)->kind == LVWC_ACTION_RECOVERS;
}
