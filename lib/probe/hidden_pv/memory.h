/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Persistent memory that is in the machine but is no block device, and so cannot be searched. */
#pragma once

#include "probe/hidden_pv/notes.h"

/* Notes a doubt for each piece that could hold the PV, with the way to get at it. */
void lvwc_note_closed_memory(struct search *search);
