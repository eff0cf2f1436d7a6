/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/round.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void *allocate(struct lvwc_round *round, size_t size)
{
	void *memory = dm_pool_zalloc(round->snapshot->pool, size);

	round->out_of_room |= !memory;
	return memory;
}

static bool only_looks(const struct lvwc_round *round)
{
	for (size_t i = 0; i < round->step_count; i++)
		if (!round->steps[i]->incidental)
			return false;
	return true;
}

static int refuse_risks(struct lvwc_round *round, int planned)
{
	struct lvwc_ctx *ctx = round->ctx;

	/* More reasons may come to light in the next round. */
	if (!round->risks || planned == LVWC_WANTS_FACT ||
	    (planned == LVWC_LOOK_AGAIN && only_looks(round)))
		return planned;
	round->is_refused_for_risks = planned >= 0;
	if (planned >= 0 && !round->risks->next && !round->guarded_faults)
		return lvwc_fail(ctx, -EOPNOTSUPP, "%s" LVWC_FORCE_ADVICE, round->risks->text);
	if (planned < 0)
		lvwc_append(ctx->error, sizeof(ctx->error), "\nIt would also be refused because:");
	else
		lvwc_set_error(ctx, "the %s of %s is refused, because:", round->request->operation,
			       round->volume);
	for (const struct lvwc_message *at = round->risks; at; at = at->next)
		lvwc_append(ctx->error, sizeof(ctx->error), "\n- %s", at->text);
	if (planned < 0)
		return planned;
	round->risk_kinds |= round->guarded_faults ? 1U << LVWC_RISK_KERNEL_FAULT : 0;
	lvwc_foreach_fault(fault, round->guarded_faults)
		lvwc_append(ctx->error, sizeof(ctx->error),
			    "\n- %s, and --force would let it cache all the same",
			    lvwc_fault_describe(fault, &round->snapshot->facts.kernel[fault]).text);
	lvwc_append(ctx->error, sizeof(ctx->error), "\nTo accept all of these, add --force");
	return -EOPNOTSUPP;
}

int lvwc_round_plan(struct lvwc_round *round, lvwc_planner planner, lvwc_safeguard safeguard,
		    const struct lvwc_request *request, const struct lvwc_snapshot *snapshot,
		    const struct lvwc_journal *journal)
{
	int rc = 0;

	*round = (struct lvwc_round){
		.ctx = snapshot->ctx,
		.request = request,
		.snapshot = snapshot,
		.journal = journal,
		.volume = snapshot->volume,
		.before = { .active = snapshot->active && !snapshot->temporary,
			    .cached = snapshot->cached,
			    .settings = snapshot->settings },
	};
	if (snapshot->cached)
		rc = lvwc_cachevol_describe(snapshot->cachevol, &round->before.cachevol);
	round->outcome.after = round->before;
	if (rc == 0)
		rc = (*planner)(round);
	rc = refuse_risks(round, safeguard ? (*safeguard)(round, rc) : rc);
	return rc >= 0 && round->out_of_room ? lvwc_fail_memory(round->ctx) : rc;
}

struct lvwc_step *lvwc_add_step(struct lvwc_round *round, enum lvwc_action action,
				const char *format, ...)
{
	struct lvwc_step *step = allocate(round, sizeof(*step));
	va_list args;

	round->out_of_room |= round->step_count == LVWC_MAX_STEPS;
	if (round->out_of_room)
		return &round->spare_step;
	round->steps[round->step_count++] = step;
	step->action = action;
	step->undo = lvwc_action_type(action)->undo;
	va_start(args, format);
	(void)vsnprintf(step->text, sizeof(step->text), format, args);
	va_end(args);
	return step;
}

void lvwc_add_args(struct lvwc_round *round, struct lvwc_step *step, const char *const *args)
{
	for (; args && *args; args++) {
		const char **argv = allocate(round, (step->argc + 2) * sizeof(*argv));

		for (size_t i = 0; argv && i < step->argc; i++)
			argv[i] = step->argv[i];
		round->out_of_room |=
			!argv || !(argv[step->argc] = dm_pool_strdup(round->snapshot->pool, *args));
		if (round->out_of_room)
			return;
		step->argv = argv;
		step->argc++;
		lvwc_append(step->text, sizeof(step->text), " %s", *args);
	}
}

struct lvwc_step *lvwc_add_lvm(struct lvwc_round *round, enum lvwc_action action,
			       const char *const *args)
{
	struct lvwc_step *step = lvwc_add_step(round, action, "run lvm");

	lvwc_add_args(round, step, args);
	return step;
}

void lvwc_mark_incidental(struct lvwc_round *round, size_t first)
{
	for (size_t i = first; i < round->step_count; i++)
		round->steps[i]->incidental = true;
}

void lvwc_add_message(struct lvwc_round *round, enum lvwc_message_kind kind, unsigned detail,
		      const char *format, ...)
{
	const bool refuses = kind == LVWC_MESSAGE_RISK && !round->request->options.force;
	struct lvwc_message **end = refuses ? &round->risks : &round->messages;
	va_list args;

	round->question_kinds |= kind == LVWC_MESSAGE_QUESTION ? detail : 0;
	round->risk_kinds |= kind == LVWC_MESSAGE_RISK ? 1U << detail : 0;
	while (*end)
		end = &(*end)->next;
	*end = allocate(round, sizeof(**end) + LVWC_MESSAGE_SIZE);
	if (!*end)
		return;
	(*end)->kind = kind;
	(*end)->level = kind == LVWC_MESSAGE_LOGGED ? detail : LVWC_LOG_WARNING;
	va_start(args, format);
	(void)vsnprintf((*end)->text, LVWC_MESSAGE_SIZE, format, args);
	va_end(args);
}

const char *lvwc_is_or_would_be(const struct lvwc_round *round)
{
	return round->request->options.test ? "would be" : "is now";
}

void lvwc_summarise(struct lvwc_round *round, const char *unchanged, const char *format, ...)
{
	struct lvwc_outcome *outcome = &round->outcome;
	char text[LVWC_MESSAGE_SIZE];
	va_list args;

	va_start(args, format);
	(void)vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	lvwc_format(outcome->summary, sizeof(outcome->summary), "%s %s %s", round->volume,
		    lvwc_is_or_would_be(round), text);
	lvwc_format(outcome->summary_unchanged, sizeof(outcome->summary_unchanged), "%s %s%s",
		    round->volume, unchanged ? unchanged : "is already ", unchanged ? "" : text);
}

void lvwc_expect_cached(struct lvwc_round *round, const struct lvwc_cachevol *cachevol,
			const struct lvwc_settings *settings)
{
	const char *mode = lvwc_mode_name(cachevol->mode);
	char text[LVWC_SETTINGS_TEXT_SIZE];

	lvwc_settings_describe_with_units(settings, text, sizeof(text));
	lvwc_summarise(round, NULL, "cached by %s/%s (%s%s%s%s%s%s)", round->snapshot->vg->name,
		       cachevol->name, lvwc_format_size(cachevol->sectors * LVWC_SECTOR).text,
		       mode ? ", " : "", mode ? mode : "", mode ? " mode" : "", text[0] ? ", " : "",
		       text);
	round->outcome.after.cached = true;
	round->outcome.after.cachevol = *cachevol;
	round->outcome.after.settings = *settings;
}

int lvwc_need_about(struct lvwc_round *round, enum lvwc_fact fact,
		    const struct lvwc_cachevol *cachevol, const struct lvwc_settings *settings)
{
	const struct lvwc_facts *facts = &round->snapshot->facts;

	if (facts->known[fact] && (!cachevol || strcmp(facts->about[fact], cachevol->name) == 0))
		return 0;
	round->wanted = (struct lvwc_wanted_fact){ .fact = fact };
	if (cachevol)
		round->wanted.cachevol = *cachevol;
	if (settings)
		round->wanted.settings = *settings;
	return LVWC_WANTS_FACT;
}

int lvwc_need(struct lvwc_round *round, enum lvwc_fact fact)
{
	return lvwc_need_about(round, fact, NULL, NULL);
}

int lvwc_need_open_count(struct lvwc_round *round, const struct lvwc_dm_device *device)
{
	for (struct lvwc_mapped *at = round->snapshot->mapped; at; at = at->next) {
		if (&at->dm != device || at->udev_has_left || device->open_count == 0)
			continue;
		round->wanted =
			(struct lvwc_wanted_fact){ .fact = LVWC_FACT_OPEN_COUNT, .device = at };
		return LVWC_WANTS_FACT;
	}
	return 0;
}

bool lvwc_has_done(const struct lvwc_round *round, enum lvwc_action action)
{
	return lvwc_journal_find(round->journal, action, NULL) != NULL;
}

bool lvwc_round_must_commit(const struct lvwc_round *round)
{
	for (size_t i = 0; i < round->step_count; i++)
		if (lvwc_action_commits(round->steps[i]->action) && !round->steps[i]->may_fail)
			return true;
	return false;
}
