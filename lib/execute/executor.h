/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs an operation in rounds of look, plan and apply, and works through its undo list on failure.
 */
#pragma once

#include "execute/job.h"

int lvwc_execute(struct lvwc_job *job);
