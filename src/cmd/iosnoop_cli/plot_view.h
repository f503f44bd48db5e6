/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sink that sorts the table's rows into the panels of a heat map. */
#ifndef BLKSNOOP_CMD_IOSNOOP_CLI_PLOT_VIEW_H
#define BLKSNOOP_CMD_IOSNOOP_CLI_PLOT_VIEW_H

#include "cmd/iosnoop_cli/condition.h"
#include "cmd/iosnoop_cli/table_sink.h"
#include "render/figure.h"

struct plot_view {
	struct table_sink table;
	struct heat_grid grid;
	struct figure figure;
	struct condition conditions[HEAT_PANELS_MAX - 1];
	uint32_t condition_count;
};

/* The caller has zeroed it and set the figure's options. plot_view_free() must always follow. */
int plot_view_init(struct plot_view *view, const struct table_sink *table,
		   struct heat_options options, const struct word_list *conditions,
		   struct error *err);
void plot_view_free(struct plot_view *view);

#endif
