/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Asks the caller without keeping other commands out of the VG for as long as a person takes. */
#pragma once

#include "format/metadata/vg.h"

/* Like lvwc_confirm(), but gives 1 for a yes that came so late that the VG must be read again. */
int lvwc_vg_confirm(struct lvwc_vg *vg, unsigned kinds, const char *question);
