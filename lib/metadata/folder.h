/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LVWC_METADATA_FOLDER_H
#define LVWC_METADATA_FOLDER_H

/* Makes it and its parents, for root alone as LVM does. A failure shows when it is used. */
void lvwc_make_folder(const char *path);

#endif
