/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libdevmapper prints through one handler for the whole process. Ours keeps the text instead. */
#pragma once

#include <stdarg.h>

/* Call before libdevmapper: installs the handler once, and forgets this thread's last error. */
void lvwc_devmapper_quiet(void);
/* Returns this thread's last error since then, without the full stop, or "" if it had none. */
const char *lvwc_devmapper_said(void);

/* Hands every message of this thread, of any level, to `listener` instead. NULL ends that. */
typedef void (*lvwc_devmapper_fn)(void *data, int level, const char *format, va_list args);
void lvwc_devmapper_listen(lvwc_devmapper_fn listener, void *data);
