/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "pmem/item.h"

#include <stdarg.h>
#include <stdio.h>

#include "device/stack.h"

void *lvwc_pmem_alloc(struct lvwc_pmem_list *list, size_t size)
{
	void *memory = dm_pool_zalloc(list->pool, size);

	list->out_of_memory |= !memory;
	return memory;
}

const char *lvwc_pmem_text(struct lvwc_pmem_list *list, const char *format, ...)
{
	char text[LVWC_MESSAGE_SIZE];
	const char *copy;
	va_list args;

	va_start(args, format);
	(void)vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	copy = dm_pool_strdup(list->pool, text);
	list->out_of_memory |= !copy;
	return copy;
}

const void *lvwc_pmem_extend(struct lvwc_pmem_list *list, const void *pointers, const void *pointer)
{
	const void *const *old = pointers;
	const void **longer;
	size_t count = 0;

	while (old && old[count])
		count++;
	longer = lvwc_pmem_alloc(list, (count + 2) * sizeof(*longer));
	if (!longer)
		return pointers;
	for (size_t i = 0; i < count; i++)
		longer[i] = old[i];
	longer[count] = pointer;
	return longer;
}

const char *lvwc_pmem_health_name(enum lvwc_pmem_health health)
{
	static const char *const names[] = {
		[LVWC_PMEM_OK] = "ok",
		[LVWC_PMEM_UNKNOWN] = "unknown",
		[LVWC_PMEM_NON_CRITICAL] = "non-critical",
		[LVWC_PMEM_CRITICAL] = "critical",
		[LVWC_PMEM_FATAL] = "fatal",
	};

	return names[(size_t)health < LVWC_COUNT(names) ? health : LVWC_PMEM_UNKNOWN];
}

static bool is_device(dev_t device, void *wanted)
{
	return device == *(dev_t *)wanted;
}

bool lvwc_pmem_is_under(const struct lvwc_pmem *pmem, dev_t device)
{
	dev_t wanted = pmem->number;

	return wanted != 0 && lvwc_stack_walk(device, is_device, &wanted);
}
