/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The writeback service: follows the caches as they come and go, and gives each its turn. */
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/files.h"
#include "core/log.h"
#include "dm/query.h"
#include "service/deep_queue.h"
#include "service/served_cache.h"
#include "system/device/sysfs.h"
#include "system/lvm/config.h"
#include "system/lvm/config_load.h"

#define DEFAULT_MAX_PASS_MS 60000
#define READING_MS 1000
/* A command that has queued for the lock takes it in this time. */
#define GAP_MS 200
#define MOST_POLLED 256

struct service {
	struct lvwc_ctx *ctx;
	struct lvwc_writeback_options options;
	struct lvwc_status *status;
	struct lvwc_served_cache *caches;
};

static bool has_names(const struct service *service)
{
	return service->options.volumes && service->options.volumes[0];
}

static void drop_absent(struct service *service)
{
	for (struct lvwc_served_cache *served = service->caches; served; served = served->next)
		if (!served->is_present && served->sorter)
			kill(served->sorter, SIGTERM);
	for (struct lvwc_served_cache **at = &service->caches; *at;) {
		struct lvwc_served_cache *served = *at;

		if (served->is_present) {
			at = &served->next;
			continue;
		}
		if (!service->ctx->interrupted)
			lvwc_notice(service->ctx, "%s no longer runs a cache", served->volume);
		else if (served->result >= 0)
			lvwc_notice(
				service->ctx,
				"%s: the kernel ends its pass, and other commands wait for that",
				served->volume);
		lvwc_served_cache_end_sorter(service->ctx, served, true);
		lvwc_fd_release(&served->result);
		*at = served->next;
		free(served);
	}
}

static void mark_all_absent(struct service *service)
{
	for (struct lvwc_served_cache *served = service->caches; served; served = served->next)
		served->is_present = false;
}

static void service_release(struct service *service)
{
	mark_all_absent(service);
	drop_absent(service);
	lvwc_status_free(service->status);
}

static struct lvwc_served_cache *find_or_add(struct service *service,
					     const struct lvwc_cache_status *cache)
{
	struct lvwc_served_cache *served = service->caches;

	while (served && strcmp(served->volume, cache->volume) != 0)
		served = served->next;
	if (served || !(served = malloc(sizeof(*served))))
		return served;
	*served = (struct lvwc_served_cache){
		.next = service->caches, .name = cache->name, .busy_ms = lvwc_now_ms(), .result = -1
	};
	lvwc_format(served->volume, sizeof(served->volume), "%s", cache->volume);
	lvwc_notice(service->ctx, "serving %s", served->volume);
	return service->caches = served;
}

/* Unless a waiting command holds LVM's gate, passes that overlap could keep it out for ever. */
static bool must_wait_for_neighbour(const struct service *service,
				    const struct lvwc_served_cache *served)
{
	if (lvwc_config_bool(service->ctx, "global/prioritise_write_locks", true))
		return false;
	for (const struct lvwc_served_cache *other = service->caches; other; other = other->next)
		if (other->result >= 0 && strcmp(other->name.vg, served->name.vg) == 0)
			return true;
	return false;
}

static int serve_all(struct service *service)
{
	const struct lvwc_status_options wanted = { .struct_size = sizeof(wanted),
						    .volumes = service->options.volumes,
						    .allow_absent = true,
						    .previous = service->status };
	const struct lvwc_cache_status *cache;
	struct lvwc_status *status;

	LVWC_TRY(lvwc_status_read(service->ctx, &wanted, &status));
	lvwc_status_free(service->status);
	service->status = status;
	mark_all_absent(service);
	for (size_t i = 0; (cache = lvwc_status_cache(status, i)); i++) {
		struct lvwc_served_cache *served;

		if (!has_names(service) &&
		    !lvwc_sysfs_number(cache->origin_device, "queue/rotational"))
			continue;
		if (!(served = find_or_add(service, cache)))
			return lvwc_fail_memory(service->ctx);
		served->is_present = true;
		if (must_wait_for_neighbour(service, served))
			served->busy_ms = lvwc_now_ms();
		else
			lvwc_served_cache_consider(service->ctx, served, cache,
						   service->options.max_pass_ms);
	}
	drop_absent(service);
	return 0;
}

static void wait_for_next_reading(struct service *service)
{
	struct lvwc_served_cache *polled[MOST_POLLED];
	struct pollfd fds[MOST_POLLED];
	size_t count = 0;

	for (struct lvwc_served_cache *at = service->caches; at && count < MOST_POLLED;
	     at = at->next) {
		polled[count] = at;
		fds[count] = (struct pollfd){ .fd = at->result, .events = POLLIN };
		count += at->result >= 0;
	}
	if (poll(fds, count, READING_MS) <= 0)
		return;
	for (size_t i = 0; i < count; i++)
		if (fds[i].revents)
			lvwc_served_cache_end_pass(service->ctx, polled[i]);
	lvwc_sleep_ms(GAP_MS);
}

/* A pass runs in an orphan, so as to outlive us. As the first process of a container, we get it. */
static void reap_orphans(struct service *service)
{
	pid_t ended;

	while (getpid() == 1 && (ended = waitpid(-1, NULL, WNOHANG)) > 0)
		for (struct lvwc_served_cache *at = service->caches; at; at = at->next)
			if (at->sorter == ended)
				lvwc_served_cache_end_sorter(service->ctx, at, false);
}

int lvwc_writeback(struct lvwc_ctx *ctx, const struct lvwc_writeback_options *options)
{
	LVWC_AUTO(service_release) struct service service = { .ctx = ctx };
	int rc;

	LVWC_TRY(lvwc_copy_options(ctx, &service.options, sizeof(service.options), options));
	if (!service.options.max_pass_ms)
		service.options.max_pass_ms = DEFAULT_MAX_PASS_MS;
	if (ctx->options[LVWC_OPTION_DEVICES])
		return lvwc_fail(ctx, -EINVAL,
				 "writeback serves the caches that this kernel runs, whatever "
				 "--devices says; name volumes instead");
	LVWC_TRY(lvwc_config_load(ctx));
	if (lvwc_config_bool(ctx, "global/test", false))
		return lvwc_fail(ctx, -EPERM,
				 "global/test in lvm.conf forbids writing back; add --config "
				 "global/test=0");
	lvwc_queues_recover(ctx);
	LVWC_TRY(serve_all(&service));
	rc = lvwc_dm_available(ctx);
	if (rc <= 0)
		return rc < 0 ? rc
			      : lvwc_fail(ctx, -ENODEV,
					  "device-mapper is missing or turned off, so no cache can "
					  "be running");
	if (!service.caches)
		lvwc_notice(ctx, "waiting for a cache %s",
			    has_names(&service) ? "on one of the named volumes"
						: "on a rotating origin");
	while (!ctx->interrupted) {
		wait_for_next_reading(&service);
		reap_orphans(&service);
		if (!ctx->interrupted)
			LVWC_TRY(serve_all(&service));
	}
	return 0;
}
