/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* After a failure: works through the undo list, taking back what the operation did not get to use.
 */
#pragma once

#include "plan/round.h"

int lvwc_plan_undo(struct lvwc_round *round);
