/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/metadata/archive.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "format/metadata/import.h"
#include "format/metadata/store.h"
#include "system/lvm/config.h"

#define DIGITS "0123456789"
#define MOST_FILES 1000
#define MOST_BYTES (64 * LVWC_MIB)

/* Reads a name like "vg_00012-1234567890.vg", but not that of a VG called "vg_1". */
static bool parse_name(const char *name, const char *vg_name, struct lvwc_archive_file *out)
{
	const char *index = strrchr(name, '_');
	const char *dash;

	if (!index || (size_t)(index - name) != strlen(vg_name) || !lvwc_starts_with(name, vg_name))
		return false;
	dash = index + 1 + strspn(index + 1, DIGITS);
	if (dash == index + 1 || (*dash != '-' && *dash != '.') || !lvwc_ends_with(dash, ".vg"))
		return false;
	out->index = strtoul(index + 1, NULL, 10);
	return lvwc_format(out->name, sizeof(out->name), "%s", name);
}

static int by_index(const void *a, const void *b)
{
	const struct lvwc_archive_file *left = a;
	const struct lvwc_archive_file *right = b;

	return (left->index > right->index) - (left->index < right->index);
}

int lvwc_archive_list(const struct lvwc_vg *vg, const char *folder,
		      struct lvwc_archive_file **files, size_t *count)
{
	struct dirent **entries = NULL;
	int entry_count = scandir(folder, &entries, NULL, NULL);

	if (entry_count < 0 && errno == ENOMEM)
		return lvwc_fail_memory(vg->ctx);
	*count = 0;
	*files = dm_pool_alloc(vg->pool, (size_t)LVWC_MAX(entry_count, 1) * sizeof(**files));
	for (int i = 0; i < entry_count; i++) {
		if (*files && parse_name(entries[i]->d_name, vg->name, *files + *count))
			++*count;
		free(entries[i]);
	}
	free(entries);
	if (!*files)
		return lvwc_fail_memory(vg->ctx);
	qsort(*files, *count, sizeof(**files), by_index);
	return 0;
}

/* Gives false for a repeat of the last version. */
static bool take_version(struct lvwc_versions *at, const struct lvwc_vg *vg)
{
	if (vg->seqno == at->last_seqno && strcmp(vg->id, at->last_id) == 0)
		return false;
	at->last_seqno = vg->seqno;
	memcpy(at->last_id, vg->id, LVWC_ID_SIZE);
	at->vg = vg;
	if (at->excerpts)
		lvwc_excerpts_settle(at->excerpts);
	at->description = dm_config_find_str_allow_empty(vg->store->tree->root, "description", "");
	at->time = dm_config_find_int64(vg->store->tree->root, "creation_time", -1);
	return true;
}

static bool next_path(struct lvwc_versions *at)
{
	const struct lvwc_vg *vg = at->current;

	if (!at->files && !at->path.text[0] &&
	    lvwc_config_folder(vg->ctx, "backup/backup_dir", "backup", at->folder, PATH_MAX) &&
	    lvwc_format(at->path.text, PATH_MAX, "%s/%s", at->folder, vg->name))
		return true;
	if (!at->files &&
	    (!lvwc_config_folder(vg->ctx, "backup/archive_dir", "archive", at->folder, PATH_MAX) ||
	     lvwc_archive_list(vg, at->folder, &at->files, &at->file_count) < 0))
		return false;
	if (at->files_read == at->file_count || (at->has_met_limit = at->files_read == MOST_FILES))
		return false;
	at->files_read++;
	at->path = lvwc_path("%s/%s", at->folder, at->files[at->file_count - at->files_read].name);
	return true;
}

static int parse(struct lvwc_versions *at, const char *text)
{
	LVWC_AUTO(lvwc_free_release)
	char *excerpt = at->excerpts ? lvwc_excerpt(at->excerpts, text) : NULL;
	struct lvwc_ctx *ctx = at->current->ctx;

	at->is_excerpt =
		excerpt && lvwc_vg_from_text(ctx, excerpt, at->path.text, &at->parsed) == 0;
	return at->is_excerpt ? 0 : lvwc_vg_from_text(ctx, text, at->path.text, &at->parsed);
}

bool lvwc_versions_next(struct lvwc_versions *at)
{
	if (!at->description)
		return take_version(at, at->current);
	while (!at->current->on_images && next_path(at)) {
		LVWC_AUTO(lvwc_free_release) char *text = NULL;
		struct stat status;

		if (stat(at->path.text, &status) < 0 || !S_ISREG(status.st_mode))
			continue;
		at->bytes_read += (uint64_t)status.st_size;
		at->has_met_limit = at->bytes_read > MOST_BYTES;
		if (at->has_met_limit)
			return false;
		lvwc_versions_release(at);
		at->vg = NULL;
		at->description = "";
		at->time = -1;
		text = malloc((size_t)status.st_size + 1);
		if (!text || lvwc_read_text(at->path.text, text, (size_t)status.st_size + 1) < 0 ||
		    parse(at, text) < 0 || take_version(at, at->parsed))
			return true;
	}
	return false;
}

void lvwc_versions_release(struct lvwc_versions *at)
{
	lvwc_vg_release(&at->parsed);
}
