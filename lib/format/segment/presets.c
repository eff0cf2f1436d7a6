/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/segment/presets.h"

#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/files.h"
#include "core/log.h"
#include "core/text.h"
#include "format/segment/settings_parse.h"
#include "system/lvm/config.h"
#include "system/lvm/config_load.h"

#define SECTION "allocation/cache_settings/writecache"
#define SUFFIX ".profile"
#define MOST_PRESETS 1024

struct preset_file {
	const char *name;
	const char *path;
	bool among_profiles; /* where most files are about something else */
};

/* One file for each name: that of the first folder that has it. */
struct catalogue {
	struct lvwc_ctx *ctx;
	struct dm_pool *pool;
	size_t count;
	struct preset_file files[MOST_PRESETS];
};

static void catalogue_release(struct catalogue *catalogue)
{
	lvwc_pool_release(&catalogue->pool);
}

static void tree_release(struct dm_config_tree **tree)
{
	if (*tree)
		dm_config_destroy(*tree);
}

static int folded(char letter)
{
	return letter == '_' ? '-' : tolower((unsigned char)letter);
}

static const struct preset_file *find_file(const struct catalogue *catalogue, const char *name)
{
	for (size_t i = 0; i < catalogue->count; i++) {
		const char *candidate = catalogue->files[i].name;
		size_t at = 0;

		while (name[at] && folded(name[at]) == folded(candidate[at]))
			at++;
		if (!name[at] && !candidate[at])
			return &catalogue->files[i];
	}
	return NULL;
}

static int add_file(struct catalogue *catalogue, const char *folder, const char *file_name,
		    bool among_profiles)
{
	struct preset_file file = { .among_profiles = among_profiles };

	if (file_name[0] == '.' || !lvwc_ends_with(file_name, SUFFIX))
		return 0;
	file.name = dm_pool_strndup(catalogue->pool, file_name, strlen(file_name) - strlen(SUFFIX));
	file.path = lvwc_pool_printf(catalogue->pool, "%s/%s", folder, file_name);
	if (!file.name || !file.path)
		return lvwc_fail_memory(catalogue->ctx);
	if (find_file(catalogue, file.name))
		return 0;
	if (catalogue->count == MOST_PRESETS)
		return lvwc_fail(catalogue->ctx, -E2BIG,
				 "%s takes the presets past the limit of %d", folder, MOST_PRESETS);
	catalogue->files[catalogue->count++] = file;
	return 0;
}

static int add_folder(struct catalogue *catalogue, const char *path, bool among_profiles)
{
	DIR *folder = opendir(path);
	const struct dirent *entry;
	int rc = 0;

	if (!folder) {
		if (errno != ENOENT)
			lvwc_warn(catalogue->ctx, "cannot look for presets in %s: %s", path,
				  strerror(errno));
		return 0;
	}
	while (rc == 0 && (entry = readdir(folder)))
		rc = add_file(catalogue, path, entry->d_name, among_profiles);
	closedir(folder);
	return rc;
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct preset_file *)a)->name, ((const struct preset_file *)b)->name);
}

static int catalogue_read(struct lvwc_ctx *ctx, struct catalogue *catalogue)
{
	const char *extra = secure_getenv("LVWC_PRESET_PATH");
	char folder[PATH_MAX];

	LVWC_TRY(lvwc_config_load(ctx));
	catalogue->ctx = ctx;
	catalogue->pool = dm_pool_create("presets", 4096);
	if (!catalogue->pool)
		return lvwc_fail_memory(ctx);

	while (extra && *(extra += strspn(extra, ":"))) {
		size_t length = strcspn(extra, ":");

		lvwc_format(folder, sizeof(folder), "%.*s", (int)length, extra);
		LVWC_TRY(add_folder(catalogue, folder, false));
		extra += length;
	}
	LVWC_TRY(add_folder(catalogue, LVWC_SYSCONFDIR "/lvwc/presets", false));
	if (lvwc_config_folder(ctx, "config/profile_dir", "profile", folder, sizeof(folder)))
		LVWC_TRY(add_folder(catalogue, folder, true));
	LVWC_TRY(add_folder(catalogue, LVWC_DATADIR "/presets", false));
	qsort(catalogue->files, catalogue->count, sizeof(catalogue->files[0]), by_name);
	return 0;
}

/* Fails with -ENODATA when the file has no writecache section. */
static int add_from_file(struct lvwc_ctx *ctx, const char *path,
			 struct lvwc_settings_change *change)
{
	LVWC_AUTO(tree_release) struct dm_config_tree *tree = NULL;
	const struct dm_config_node *section;

	LVWC_TRY(lvwc_config_read_file(ctx, path, &tree));
	section = dm_config_find_node(tree->root, SECTION);
	if (!section)
		return lvwc_fail(ctx, -ENODATA, "%s is no preset: it lacks the section " SECTION,
				 path);
	return lvwc_settings_change_add_section(ctx, path, section, change);
}

/* The first comment, passing over a licence line. */
static const char *read_summary(const char *path, char *text, size_t size)
{
	char *rest = NULL;
	char *line;

	lvwc_read_text(path, text, size);
	if (lvwc_starts_with(text, "\xef\xbb\xbf"))
		text += 3;
	for (line = strtok_r(text, "\r\n", &rest); line && *line == '#';
	     line = strtok_r(NULL, "\r\n", &rest)) {
		line += strspn(line, "# \t");
		if (*line && !lvwc_starts_with(line, "SPDX-"))
			return line;
	}
	return "";
}

/* Such a name may be one for the preset's workload, as "wal" is. */
static const char *preset_about(const struct catalogue *catalogue, const char *name)
{
	char head[1024];

	for (size_t i = 0; i < catalogue->count && strlen(name) >= 3; i++)
		if (strcasestr(read_summary(catalogue->files[i].path, head, sizeof(head)), name))
			return catalogue->files[i].name;
	return NULL;
}

static int fail_unknown(const struct catalogue *catalogue, const char *name)
{
	const char *names[MOST_PRESETS];
	const char *near;

	for (size_t i = 0; i < catalogue->count; i++)
		names[i] = catalogue->files[i].name;
	near = lvwc_suggest(name, names, catalogue->count);
	if (!near)
		near = preset_about(catalogue, name);
	if (near)
		return lvwc_fail(catalogue->ctx, -EINVAL,
				 "there is no preset \"%s\"; did you mean %s?", name, near);
	return lvwc_fail(catalogue->ctx, -EINVAL,
			 "there is no preset \"%s\"; --preset help lists them", name);
}

static int add_preset(struct lvwc_ctx *ctx, const char *name, struct lvwc_settings_change *change)
{
	LVWC_AUTO(catalogue_release) struct catalogue catalogue = { 0 };
	const struct preset_file *file;
	int rc;

	LVWC_TRY(catalogue_read(ctx, &catalogue));
	file = find_file(&catalogue, name);
	if (!file)
		return fail_unknown(&catalogue, name);
	rc = add_from_file(ctx, file->path, change);
	return rc == -ENODATA ? -EINVAL : rc;
}

int lvwc_presets_walk(struct lvwc_ctx *ctx,
		      int (*visit)(const struct lvwc_preset *preset, void *data), void *data)
{
	LVWC_AUTO(catalogue_release) struct catalogue catalogue = { 0 };
	int rc = catalogue_read(ctx, &catalogue);

	for (size_t i = 0; rc == 0 && i < catalogue.count; i++) {
		const struct preset_file *file = &catalogue.files[i];
		struct lvwc_settings_change change = { 0 };
		char settings[LVWC_SETTINGS_TEXT_SIZE];
		char head[512];
		struct lvwc_preset preset = { file->name, file->path, NULL, settings };
		int problem = add_from_file(ctx, file->path, &change);

		if (problem && (problem != -ENODATA || !file->among_profiles))
			lvwc_warn(ctx, "%s", lvwc_ctx_error(ctx));
		if (problem)
			continue;
		lvwc_settings_change_describe(&change, settings, sizeof(settings));
		preset.summary = read_summary(file->path, head, sizeof(head));
		rc = visit(&preset, data);
	}
	return rc;
}

int lvwc_settings_change_from_config(struct lvwc_ctx *ctx, const char *profile,
				     struct lvwc_settings_change *out)
{
	LVWC_AUTO(tree_release) struct dm_config_tree *tree = NULL;
	char source[LVWC_NAME_SIZE + 16] = SECTION " in LVM's configuration";
	const struct dm_config_node *section;

	memset(out, 0, sizeof(*out));
	LVWC_TRY(lvwc_config_load(ctx));
	if (profile)
		LVWC_TRY(lvwc_config_read_profile(ctx, profile, &tree));

	section = lvwc_config_override(ctx, SECTION) ? NULL : lvwc_config_find(tree, SECTION);
	if (section)
		lvwc_format(source, sizeof(source), "profile %s", profile);
	else
		section = lvwc_config_node(ctx, SECTION);
	return section ? lvwc_settings_change_add_section(ctx, source, section, out) : 0;
}

int lvwc_settings_change_parse(struct lvwc_ctx *ctx, const char *preset, const char *const *texts,
			       struct lvwc_settings_change *out)
{
	memset(out, 0, sizeof(*out));
	if (preset)
		LVWC_TRY(add_preset(ctx, preset, out));
	for (; texts && *texts; texts++)
		LVWC_TRY(lvwc_settings_change_add_text(ctx, *texts, out));
	return 0;
}

int lvwc_settings_normalize(struct lvwc_ctx *ctx, const char *const *texts, char **out)
{
	struct lvwc_settings_change change;
	char text[LVWC_SETTINGS_TEXT_SIZE];

	LVWC_TRY(lvwc_settings_change_parse(ctx, NULL, texts, &change));
	lvwc_settings_change_describe(&change, text, sizeof(text));
	*out = strdup(text);
	return *out ? 0 : lvwc_fail_memory(ctx);
}
