/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/metadata/backup.h"

#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "core/files.h"
#include "core/log.h"
#include "format/metadata/archive.h"
#include "format/metadata/store.h"
#include "system/lvm/config.h"

#define SECONDS_A_DAY 86400
#define FILE_HEADER_BYTES (1024 + LVWC_COMMAND_LINE_SIZE)

/* `kind` is "archive" or "backup". */
static bool find_folder(struct lvwc_vg *vg, const char *kind, char folder[PATH_MAX])
{
	const char *autobackup = vg->ctx->options[LVWC_OPTION_AUTOBACKUP];

	if (vg->on_images || (autobackup && *autobackup == 'n') ||
	    !lvwc_config_bool(vg->ctx, lvwc_words("backup/%s", kind).text, true))
		return false;
	return lvwc_config_folder(vg->ctx, lvwc_words("backup/%s_dir", kind).text, kind, folder,
				  PATH_MAX);
}

/* Writes and syncs the file. Gives 0 or a positive errno. */
static int write_file(const char *path, const char *text, const char *description)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
	int cause = errno;

	if (!file) {
		lvwc_fd_release(&fd);
		return cause;
	}
	errno = EIO;
	lvwc_text_write_file(file, text, description);
	cause = fflush(file) != 0 || ferror(file) || fdatasync(fd) < 0 ? errno : 0;
	return fclose(file) != 0 && !cause ? errno : cause;
}

static int save(struct lvwc_vg *vg, const char *folder, const char *name, const char *when,
		const char *description)
{
	/* With one name for each VG, killed commands leave no pile of files. The lock guards it. */
	const struct lvwc_path temporary = lvwc_path("%s/.%s@lvwc", folder, vg->name);
	const struct lvwc_path path = lvwc_path("%s/%s", folder, name);
	char text[LVWC_MESSAGE_SIZE];
	int cause;

	lvwc_format(text, sizeof(text), "Created *%s* executing '%s'", when, description);
	lvwc_make_folder(folder);
	cause = write_file(temporary.text, vg->store->text, text);
	if (!cause && rename(temporary.text, path.text) < 0)
		cause = errno;
	if (!cause)
		return 0;
	unlink(temporary.text);
	errno = cause;
	return lvwc_fail_errno(vg->ctx, "cannot write %s/%s", folder, name);
}

/* `files` lists the archive as it was before the file that has just been added. */
static void prune(struct lvwc_vg *vg, const char *folder, const struct lvwc_archive_file *files,
		  size_t count)
{
	int64_t keep = lvwc_config_int(vg->ctx, "backup/retain_min", 10);
	double days = (double)lvwc_config_int(vg->ctx, "backup/retain_days", 30);

	for (size_t i = 0; i < count && (int64_t)(count + 1 - i) > keep; i++) {
		const struct lvwc_path path = lvwc_path("%s/%s", folder, files[i].name);
		struct stat status;

		if (stat(path.text, &status) < 0)
			continue;
		if (difftime(time(NULL), status.st_mtime) < days * SECONDS_A_DAY)
			return;
		unlink(path.text);
	}
}

static int fail_archive(struct lvwc_vg *vg, int rc)
{
	return lvwc_fail(vg->ctx, rc,
			 "%s, so the metadata of volume group %s stays as it is. To go on without "
			 "an archive, add --config backup/archive=0",
			 lvwc_ctx_error(vg->ctx), vg->name);
}

/* Opens a nameless file in the folder, or else in the nearest one above it that exists. */
static int open_trial_file(const char *folder)
{
	char path[PATH_MAX];

	lvwc_format(path, sizeof(path), "%s", folder);
	for (;;) {
		int fd = open(*path ? path : "/", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
		char *slash = strrchr(path, '/');

		if (fd >= 0 || errno != ENOENT || !slash)
			return fd;
		*slash = '\0';
	}
}

int lvwc_vg_check_archive(struct lvwc_vg *vg)
{
	LVWC_AUTO(lvwc_fd_release) int fd = -1;
	char folder[PATH_MAX];

	if (vg->store->archived || !find_folder(vg, "archive", folder))
		return 0;
	fd = open_trial_file(folder);
	if (fd >= 0)
		errno = posix_fallocate(fd, 0, (off_t)strlen(vg->store->text) + FILE_HEADER_BYTES);
	/* Where the trial itself is impossible, the commit will tell. */
	if (errno == 0 || errno == EROFS || errno == EOPNOTSUPP || errno == ENOENT)
		return 0;
	return fail_archive(vg, lvwc_fail_errno(vg->ctx, "cannot write in %s", folder));
}

int lvwc_vg_archive(struct lvwc_vg *vg, const char *description)
{
	struct lvwc_archive_file *files;
	char folder[PATH_MAX];
	char name[NAME_MAX];
	size_t count;
	int rc;

	if (vg->store->archived || !find_folder(vg, "archive", folder))
		return 0;
	LVWC_TRY(lvwc_archive_list(vg, folder, &files, &count));
	lvwc_format(name, sizeof(name), "%s_%05lu-%d.vg", vg->name,
		    count ? files[count - 1].index + 1 : 0, getpid());
	rc = save(vg, folder, name, "before", description);
	/* A rescue system has a read-only /etc, and LVM goes on there too. */
	if (rc < 0 && rc != -EROFS)
		return fail_archive(vg, rc);
	vg->store->archived = true;
	prune(vg, folder, files, count);
	return 0;
}

void lvwc_vg_back_up(struct lvwc_vg *vg, const char *description)
{
	char folder[PATH_MAX];

	if (find_folder(vg, "backup", folder) &&
	    save(vg, folder, vg->name, "after", description) < 0)
		lvwc_warn(vg->ctx, "%s; the change is made, so run vgcfgbackup %s later",
			  lvwc_ctx_error(vg->ctx), vg->name);
}

/* A newer file, or that of another VG with this name, may be someone's only way back. */
bool lvwc_vg_backup_is_behind(struct lvwc_vg *vg)
{
	struct lvwc_summary saved;
	char folder[PATH_MAX];
	char start[8192];

	if (!find_folder(vg, "backup", folder))
		return false;
	lvwc_read_text(lvwc_path("%s/%s", folder, vg->name).text, start, sizeof(start));
	return !lvwc_text_summarise(start, &saved) ||
	       (saved.seqno < vg->seqno && strcmp(saved.id, vg->id) == 0);
}

void lvwc_vg_renew_backup(struct lvwc_vg *vg)
{
	char folder[PATH_MAX];

	if (vg->store->committable && lvwc_vg_backup_is_behind(vg) &&
	    find_folder(vg, "backup", folder) &&
	    save(vg, folder, vg->name, "after", vg->ctx->command_line) < 0)
		lvwc_verbose(vg->ctx, "%s", lvwc_ctx_error(vg->ctx));
}
