/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Writes that show whether the devices of a failed instance work again. They change no data, since
 * such an instance neither takes a write nor frees a block.
 */
#pragma once

#include "format/cache/image.h"

/* Copies a few hundred dirty blocks from all over the origin. `failed` names the bad side. */
int lvwc_image_try_origin(struct lvwc_ctx *ctx, const struct lvwc_image *image,
			  struct lvwc_volume *origin, const struct lvwc_volume **failed);
/* Writes one free block again, with what it holds. The image must be open for writing. */
int lvwc_image_try_cache(struct lvwc_ctx *ctx, const struct lvwc_image *image);
