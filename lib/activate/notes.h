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

/* A note on a device that exists ends with that device; on one that does not, it waits for it. */
int lvwc_note_set(struct lvwc_ctx *ctx, enum lvwc_note note, const char *uuid);
bool lvwc_note_is_set(enum lvwc_note note, const struct lvwc_dm_device *device);
void lvwc_note_clear(enum lvwc_note note, const char *uuid);

#endif
