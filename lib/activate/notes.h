/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the kernel does not remember for us, kept under /run so that it ends with the kernel. */
#ifndef LVWC_ACTIVATE_NOTES_H
#define LVWC_ACTIVATE_NOTES_H

#include "activate/dm.h"

#define LVWC_RUN_DIR "/run/lvwc"

enum lvwc_note {
	LVWC_NOTE_DRAINING,  /* on an origin: its cache was sent "cleaner" */
	LVWC_NOTE_TEMPORARY, /* on a holder: it is active only because we needed it */
};

enum lvwc_note_state {
	LVWC_NOTE_UNSET,
	LVWC_NOTE_SET,
	LVWC_NOTE_UNQUALIFIED, /* set by lvwc 1.0, which stored no condition */
};

/* A note holds while its device exists and `condition`, a description of it, is still the same. */
int lvwc_note_set(struct lvwc_ctx *ctx, enum lvwc_note note, const struct lvwc_dm_device *device,
		  const char *condition);
enum lvwc_note_state lvwc_note_get(enum lvwc_note note, const struct lvwc_dm_device *device,
				   const char *condition);
void lvwc_note_clear(enum lvwc_note note, const char *uuid);

#endif
