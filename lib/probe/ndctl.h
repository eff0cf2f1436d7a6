/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * libndctl, loaded on first use. It brings libkmod and libcrypto with it, and loading those would
 * take most of the time of every quick command.
 */
#ifndef LVWC_PROBE_NDCTL_H
#define LVWC_PROBE_NDCTL_H

#include <ndctl/libndctl.h>

#include "core/context.h"

/* Without their "ndctl_". */
#define LVWC_NDCTL_FUNCTIONS(X)                                                                    \
	X(btt_get_block_device)                                                                    \
	X(btt_get_size)                                                                            \
	X(bus_get_first)                                                                           \
	X(bus_get_next)                                                                            \
	X(cmd_smart_get_flags)                                                                     \
	X(cmd_smart_get_health)                                                                    \
	X(cmd_smart_get_life_used)                                                                 \
	X(cmd_smart_get_shutdown_count)                                                            \
	X(cmd_smart_get_spares)                                                                    \
	X(cmd_submit_xlat)                                                                         \
	X(cmd_unref)                                                                               \
	X(dax_get_size)                                                                            \
	X(dimm_cmd_new_smart)                                                                      \
	X(dimm_failed_arm)                                                                         \
	X(dimm_failed_flush)                                                                       \
	X(dimm_failed_map)                                                                         \
	X(dimm_failed_restore)                                                                     \
	X(dimm_failed_save)                                                                        \
	X(dimm_get_devname)                                                                        \
	X(dimm_get_dirty_shutdown)                                                                 \
	X(dimm_get_unique_id)                                                                      \
	X(namespace_get_block_device)                                                              \
	X(namespace_get_btt)                                                                       \
	X(namespace_get_dax)                                                                       \
	X(namespace_get_devname)                                                                   \
	X(namespace_get_first)                                                                     \
	X(namespace_get_mode)                                                                      \
	X(namespace_get_next)                                                                      \
	X(namespace_get_numa_node)                                                                 \
	X(namespace_get_pfn)                                                                       \
	X(namespace_get_region)                                                                    \
	X(namespace_get_resource)                                                                  \
	X(namespace_get_size)                                                                      \
	X(namespace_is_active)                                                                     \
	X(new)                                                                                     \
	X(pfn_get_block_device)                                                                    \
	X(pfn_get_size)                                                                            \
	X(region_get_devname)                                                                      \
	X(region_get_first)                                                                        \
	X(region_get_first_badblock)                                                               \
	X(region_get_first_dimm)                                                                   \
	X(region_get_next)                                                                         \
	X(region_get_next_badblock)                                                                \
	X(region_get_next_dimm)                                                                    \
	X(region_get_numa_node)                                                                    \
	X(region_get_persistence_domain)                                                           \
	X(region_get_resource)                                                                     \
	X(region_get_size)                                                                         \
	X(region_is_enabled)                                                                       \
	X(set_log_fn)                                                                              \
	X(unref)

struct lvwc_ndctl {
#define LVWC_NDCTL_MEMBER(name) __typeof__(ndctl_##name) *(name);
	LVWC_NDCTL_FUNCTIONS(LVWC_NDCTL_MEMBER)
#undef LVWC_NDCTL_MEMBER
};

/* Usable once lvwc_ndctl_load() has succeeded. */
extern struct lvwc_ndctl lvwc_ndctl;

int lvwc_ndctl_load(struct lvwc_ctx *ctx);

#endif
