/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LVWC_PUBLIC_VOLUMES_H
#define LVWC_PUBLIC_VOLUMES_H

#include <lvwc/context.h>

#endif
