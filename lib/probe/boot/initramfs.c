/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "probe/boot/initramfs.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/files.h"
#include "core/log.h"
#include "probe/boot/layers.h"
#include "system/lvm/config.h"

#define DEVICES_FOLDER "etc/lvm/devices/"

struct survey {
	struct lvwc_ctx *ctx;
	const struct lvwc_boot_cache *cache;
	const struct lvwc_generator *generator;
	struct lvwc_boot_images images;
	struct lvwc_boot_layers needs;
};

static int find_images(struct survey *survey)
{
	const struct lvwc_words names = lvwc_modules_format(&survey->needs.modules);

	survey->generator = lvwc_generator_find();
	lvwc_boot_images_find(&survey->images);
	if (survey->generator && survey->images.count)
		return 0;
	return lvwc_fail(survey->ctx, -ENOENT,
			 "%s; make sure that the initramfs finds the cache's device%s%s",
			 survey->generator ? "/boot has no initramfs to examine"
					   : "neither initramfs-tools nor dracut is here",
			 names.text[0] ? " and has " : "", names.text);
}

static int find_layers(struct survey *survey)
{
	const struct lvwc_boot_cache *cache = survey->cache;

	/* dracut activates only the LVs that it needs. initramfs-tools already waits for each PV.
	 */
	if (cache->role != LVWC_BOOT_MOUNTED && (survey->generator->is_dracut || !cache->joins))
		return 0;
	if (cache->role == LVWC_BOOT_MOUNTED && access(survey->generator->guard_hook, F_OK) == 0)
		lvwc_boot_need_file(&survey->needs, "bin/lvwc",
				    "let the generator run lvwc's hook");
	for (size_t i = 0; i < cache->pv_count; i++)
		LVWC_TRY(lvwc_boot_layers_add(survey->ctx, survey->generator, cache->pvs[i],
					      &survey->needs));
	return 0;
}

/* A line may go on with the target of a link. */
static bool lists(const char *listing, const char *path_end)
{
	for (const char *at = strstr(listing, path_end); at; at = strstr(at + 1, path_end))
		if (strchr(" \n", at[strlen(path_end)]))
			return true;
	return false;
}

/* Fails with what the image lacks. *remedy is for when a rebuild has not brought it. */
static int check_contents(const struct survey *survey, const char *image, const char *listing,
			  const char **remedy)
{
	const struct lvwc_boot_layers *needs = &survey->needs;
	const struct lvwc_modules missing = lvwc_modules_missing(&needs->modules, listing);

	*remedy = "install that kernel's modules, or remove the kernel";
	if (missing.count)
		return lvwc_fail(survey->ctx, -ENOENT, "%s lacks %s", image,
				 lvwc_modules_format(&missing).text);
	for (size_t i = 0; i < needs->file_count; i++) {
		*remedy = needs->files[i].remedy;
		if (!lists(listing, needs->files[i].path_end))
			return lvwc_fail(survey->ctx, -ENOENT, "%s lacks %s", image,
					 needs->files[i].path_end);
	}
	return 0;
}

/* Only LVM's files reach the initramfs, so the command's own options do not count. */
static bool has_filter(const struct lvwc_ctx *ctx)
{
	const struct lvwc_config *config = ctx->config.data;

	for (size_t i = 0; i < config->file_count; i++)
		if (lvwc_config_find(config->files[i], "devices/filter") ||
		    lvwc_config_find(config->files[i], "devices/global_filter"))
			return true;
	return false;
}

static struct lvwc_path devices_file(struct lvwc_ctx *ctx)
{
	return lvwc_path("/" DEVICES_FOLDER "%s",
			 lvwc_config_string(ctx, "devices/devicesfile", "system.devices"));
}

/* A PV that only this command's options show would be hidden at boot, however new the image is. */
static int check_seen_at_boot(const struct survey *survey, bool has_devices_file)
{
	struct lvwc_ctx *ctx = survey->ctx;
	const bool has_list = ctx->options[LVWC_OPTION_DEVICES];
	const bool skips_file = has_devices_file &&
				(has_list || lvwc_config_override(ctx, "devices/use_devicesfile"));
	const bool skips_filter =
		has_filter(ctx) && (has_list || lvwc_config_override(ctx, "devices/filter") ||
				    lvwc_config_override(ctx, "devices/global_filter"));

	if (!survey->cache->joins || !(skips_file || skips_filter))
		return 0;
	return lvwc_fail(
		ctx, -EOPNOTSUPP,
		"at boot LVM goes by its %s, which this command overrides; let that accept "
		"the cache's device, and leave out --devices and --config",
		skips_file ? "devices file" : "filter");
}

static bool has_changed_since(const char *path, const char *image)
{
	struct stat file;
	struct stat built;

	if (stat(path, &file) < 0 || stat(image, &built) < 0)
		return false;
	return file.st_ctim.tv_sec == built.st_mtim.tv_sec
		       ? file.st_ctim.tv_nsec > built.st_mtim.tv_nsec
		       : file.st_ctim.tv_sec > built.st_mtim.tv_sec;
}

/*
 * An image has copies of the files that say which devices to look at and to set up. For a PV that
 * joins, no date is trusted to show that a copy has it.
 */
static int check_copies(const struct survey *survey, const char *image, const char *listing)
{
	const bool joins = survey->cache->joins;
	const bool has_lvm_conf = lists(listing, "etc/lvm/lvm.conf");
	const struct lvwc_boot_layers *needs = &survey->needs;
	const struct {
		struct lvwc_path path;
		bool matters;
		bool whatever_its_date;
	} copies[] = {
		{ devices_file(survey->ctx), strstr(listing, DEVICES_FOLDER), joins },
		{ lvwc_path("/etc/lvm/lvm.conf"), has_lvm_conf, joins && has_filter(survey->ctx) },
		{ lvwc_path("/etc/lvm/lvmlocal.conf"), has_lvm_conf, false },
		{ lvwc_path("/etc/dracut.conf.d"),
		  survey->generator->is_dracut && (needs->has_array || needs->has_encryption),
		  true },
		{ lvwc_path("/etc/mdadm/mdadm.conf"), needs->has_array, joins },
		{ lvwc_path("/etc/crypttab"), needs->has_encryption, joins },
	};

	for (size_t i = 0; i < LVWC_COUNT(copies); i++)
		if (copies[i].matters &&
		    (copies[i].whatever_its_date || has_changed_since(copies[i].path.text, image)))
			return lvwc_fail(
				survey->ctx, -ESTALE,
				"the copy of %s in %s may not let it find the cache's device",
				copies[i].path.text, image);
	return 0;
}

static int examine_image(const struct survey *survey, const struct lvwc_boot_image *image,
			 struct lvwc_initramfs *out)
{
	LVWC_AUTO(lvwc_free_release) char *listing = NULL;
	const char *remedy;

	lvwc_verbose(survey->ctx, "looking for %s in %s",
		     lvwc_modules_format(&survey->needs.modules).text, image->path);
	LVWC_TRY(lvwc_generator_list(survey->ctx, survey->generator, image, &listing));
	out->has_devices_file |= strstr(listing, devices_file(survey->ctx).text + 1) != NULL;
	LVWC_TRY(check_contents(survey, image->path, listing, &remedy));
	return check_copies(survey, image->path, listing);
}

static void note_obstacle(const struct survey *survey, int rc, struct lvwc_initramfs *out)
{
	if (rc < 0)
		lvwc_append(out->obstacle, sizeof(out->obstacle), "%s%s",
			    out->obstacle[0] ? "; and " : "", lvwc_ctx_error(survey->ctx));
}

static struct survey begin(struct lvwc_ctx *ctx, const struct lvwc_boot_cache *cache)
{
	struct survey survey = { .ctx = ctx,
				 .cache = cache,
				 .needs.modules =
					 lvwc_modules_needed(cache->pvs, cache->pv_count) };

	if (cache->is_mirrored)
		lvwc_modules_add_mirror(&survey.needs.modules);
	return survey;
}

void lvwc_initramfs_examine(struct lvwc_ctx *ctx, const struct lvwc_boot_cache *cache,
			    struct lvwc_initramfs *out)
{
	struct survey survey = begin(ctx, cache);

	note_obstacle(&survey, find_images(&survey), out);
	if (out->obstacle[0])
		return;
	out->generator = survey.generator->name;
	note_obstacle(&survey, find_layers(&survey), out);
	for (size_t i = 0; i < survey.images.count; i++)
		if (examine_image(&survey, &survey.images.each[i], out) < 0 && !out->lack[0])
			lvwc_format(out->lack, sizeof(out->lack), "%s", lvwc_ctx_error(ctx));
	/* initramfs-tools copies all of /etc/lvm, so a rebuild brings the file in. */
	out->has_devices_file |= out->lack[0] && !survey.generator->is_dracut;
	out->has_devices_file &= access(devices_file(ctx).text, F_OK) == 0;
	note_obstacle(&survey, check_seen_at_boot(&survey, out->has_devices_file), out);
	if (out->lack[0] && lvwc_generator_check_ready(ctx, survey.generator) < 0)
		note_obstacle(&survey,
			      lvwc_fail(ctx, -EPERM, "%s, and %s", out->lack, lvwc_ctx_error(ctx)),
			      out);
}

int lvwc_initramfs_rebuild(struct lvwc_ctx *ctx, const struct lvwc_boot_cache *cache)
{
	struct survey survey = begin(ctx, cache);

	LVWC_TRY(find_images(&survey));
	/* Only --force gets here with a layer that is refused. */
	(void)find_layers(&survey);
	LVWC_TRY(lvwc_generator_rebuild(ctx, survey.generator, &survey.images,
					&survey.needs.modules));
	for (size_t i = 0; i < survey.images.count; i++) {
		const struct lvwc_boot_image *image = &survey.images.each[i];
		LVWC_AUTO(lvwc_free_release) char *listing = NULL;
		const char *remedy;

		LVWC_TRY(lvwc_generator_list(ctx, survey.generator, image, &listing));
		if (check_contents(&survey, image->path, listing, &remedy) < 0)
			return lvwc_fail(
				ctx, -ENOENT,
				"even after a rebuild %s, so the machine would not boot; %s",
				lvwc_ctx_error(ctx), remedy);
	}
	return 0;
}
