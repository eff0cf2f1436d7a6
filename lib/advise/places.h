/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the device that suits a new cache best: a PV of the VG, or one that is free to join it. */
#pragma once

#include "advise/subject.h"

/* Fills in the subject's place. */
void lvwc_find_place(const struct lvwc_lv *lv, struct lvwc_subject *subject);
