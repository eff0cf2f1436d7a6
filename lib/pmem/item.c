/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "pmem/item.h"

#include "device/stack.h"

void *lvwc_pmem_check(struct lvwc_pmem_list *list, void *memory)
{
	list->out_of_memory |= !memory;
	return memory;
}

void *lvwc_pmem_extend(struct lvwc_pmem_list *list, const void *pointers, const void *pointer)
{
	const void *const *old = pointers;
	const void **longer;
	size_t count = 0;

	while (old && old[count])
		count++;
	longer = lvwc_pmem_alloc(list, (count + 2) * sizeof(*longer));
	if (!longer)
		return (void *)pointers;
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

bool lvwc_pmem_is_under(const struct lvwc_pmem *pmem, dev_t device)
{
	return lvwc_stack_lies_on(device, pmem->number);
}
