/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/iosnoop_cli/plot_view.h"

static void plot_request(struct sink *sink, const struct io_request *request)
{
	struct plot_view *view = container_of(sink, struct plot_view, table.sink);
	struct table_row row;
	uint32_t panels = 1;

	if (!table_sink_row(&view->table, request, &row))
		return;
	for (uint32_t i = 0; i < view->condition_count; i++)
		panels |= (uint32_t)condition_holds(&view->conditions[i], &row) << (i + 1);
	heat_grid_add(&view->grid, panels, row.offset_us, request->latency_ns, sink->err);
}

int plot_view_init(struct plot_view *view, const struct table_sink *table,
		   struct heat_options options, const struct word_list *conditions,
		   struct error *err)
{
	static const struct sink_ops ops = { .request = plot_request };
	struct figure *figure = &view->figure;

	view->table = *table;
	view->table.sink.ops = &ops;
	view->table.sink.needs = TRACE_TIMES;
	figure->grid = &view->grid;
	figure->origin = "the first request";
	figure->titles[0] = "All I/O";
	figure->clock.has_clock = table->has_basedate;
	figure->clock.clock_us = table->basedate_us;
	if (conditions->count > ARRAY_SIZE(view->conditions))
		return error_usage(err, "a figure takes at most %zu conditions",
				   ARRAY_SIZE(view->conditions));
	for (uint32_t i = 0; i < conditions->count; i++) {
		figure->titles[i + 1] = conditions->words[i];
		if (condition_parse(&view->conditions[view->condition_count++],
				    conditions->words[i], err))
			return -1;
	}
	options.panel_count = conditions->count + 1;
	options.has_x_min = table->filter.has_since;
	options.x_min_us = table->filter.since_us;
	if (options.has_x_max && options.x_max_us <= options.x_min_us)
		return error_usage(err, "--x-max must be later than --since");
	return heat_grid_init(&view->grid, &options, err);
}

void plot_view_free(struct plot_view *view)
{
	for (uint32_t i = 0; i < view->condition_count; i++)
		condition_free(&view->conditions[i]);
	heat_grid_free(&view->grid);
}
