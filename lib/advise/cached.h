/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rules for a volume with a writecache. lvwc-advise(8) states each threshold, and why. */
#pragma once

#include "advise/subject.h"

void lvwc_advise_cached(struct lvwc_advice *advice);
