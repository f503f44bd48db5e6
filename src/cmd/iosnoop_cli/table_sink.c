/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/iosnoop_cli/table_sink.h"

#include "render/times.h"

bool table_sink_row(struct table_sink *table, const struct io_request *request,
		    struct table_row *row)
{
	const struct trace_info *info = table->sink.info;
	bool passes;

	row->request = request;
	row->start_us = stamp_us(info, request->issued_ns);
	row->end_us = stamp_us(info, request->done_ns);
	row->latency_us = shown_latency_us(info, request, IO_FROM_ISSUE);
	if (info->latency_decimals < 3)
		row->latency_us = div_round(row->latency_us, 10) * 10;
	if (!table->has_first)
		table->first_us = row->start_us;
	row->offset_us = row->start_us - table->first_us;
	if (!table->has_first || !io_dev_equal(table->dev, request->dev))
		device_table_number(&info->devices, request->dev, table->dev_text);
	table->has_first = true;
	table->dev = request->dev;
	row->dev = table->dev_text;

	passes = table_filter_passes(&table->filter, row);
	table->rows_read++;
	table->rows_passed += passes;
	return passes;
}
