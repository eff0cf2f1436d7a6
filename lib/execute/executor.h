/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs an operation in rounds of look, plan and apply, and undoes it if it fails. */
#pragma once

#include "execute/job.h"

int lvwc_execute(struct lvwc_job *job);
