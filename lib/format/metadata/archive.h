/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The earlier versions of a VG's metadata, from LVM's archive and backup files. */
#pragma once

#include "core/files.h"
#include "format/metadata/excerpt.h"
#include "format/metadata/vg.h"

struct lvwc_archive_file {
	unsigned long index;
	char name[LVWC_NAME_SIZE + 48];
};

/* Lists the VG's files in an archive folder, oldest first. The VG owns the list. */
int lvwc_archive_list(const struct lvwc_vg *vg, const char *folder,
		      struct lvwc_archive_file **files, size_t *count);

/*
 * A loop over each version once, newest first: the current metadata, the backup, and then the
 * archive. Versions are missing where archiving was off, and the older ones may be of an earlier VG
 * with this name. Reads at most 1,000 files and 64 MiB, and none for image files, whose past is not
 * this host's. Start it with only the first member set, or the first two.
 */
struct lvwc_versions {
	const struct lvwc_vg *current;
	struct lvwc_excerpts *excerpts; /* With these, `vg` may lack the LVs that did not change. */
	const struct lvwc_vg *vg;       /* each in turn; NULL when its file cannot be read */
	struct lvwc_path path;          /* "" for the current metadata */
	const char *description; /* in an archive file, of the command that ended this version */
	int64_t time;            /* when the file or the text was written; -1 when unknown */
	bool is_excerpt;
	bool has_met_limit;

	struct lvwc_vg *parsed;
	char folder[PATH_MAX];
	struct lvwc_archive_file *files;
	size_t file_count, files_read;
	uint64_t bytes_read;
	char last_id[LVWC_ID_SIZE];
	uint64_t last_seqno;
};

bool lvwc_versions_next(struct lvwc_versions *at);
void lvwc_versions_release(struct lvwc_versions *at);
