/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The checksum of LVM's labels, area headers and metadata texts. */
#pragma once

#include "core/util.h"

uint32_t lvwc_crc(const void *data, size_t size);
