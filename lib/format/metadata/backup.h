/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* LVM's archive and backup files, from which vgcfgrestore works. */
#pragma once

#include "format/metadata/vg.h"

/* Saves the committed text as the next archive file, once for each opening of the VG. */
int lvwc_vg_archive(struct lvwc_vg *vg, const char *description);
/* Saves the committed text as the backup file. A failure is only a warning. */
void lvwc_vg_back_up(struct lvwc_vg *vg, const char *description);

/* Fails if lvwc_vg_archive() would, as far as that shows without leaving a file. */
int lvwc_vg_check_archive(struct lvwc_vg *vg);

/* Whether the backup file is missing or older than the metadata, as after a killed commit. */
bool lvwc_vg_backup_is_behind(struct lvwc_vg *vg);
/* Rewrites it if so, provided that the VG is locked exclusively. */
void lvwc_vg_renew_backup(struct lvwc_vg *vg);
