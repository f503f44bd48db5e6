/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report as one page that needs nothing else: no script, no font, no network. */
#include <math.h>
#include <stdio.h>

#include "base/text/escape.h"
#include "render/figure.h"
#include "render/rate_axis.h"
#include "render/times.h"
#include "report/causes_chart.h"
#include "report/section.h"
#include "report/spent_chart.h"

#define CHART_WIDTH 960
#define HEAT_HEIGHT 380
#define LOAD_HEIGHT 190
#define LIST_ROWS 20
#define BAR_COLOUR 0x4a7fb5
#define CEILING_COLOUR 0xc0241c
#define LIMIT_COLOUR 0x7a5c00

static const char head[] =
	"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<title>blksnoop report</title>\n<style>\n"
	"body{font:15px/1.45 system-ui,sans-serif;color:#222;background:#fff;max-width:960px;"
	"margin:2em auto;padding:0 1em}\n"
	"h1{font-size:1.1em;color:#666}h2{font-size:1.35em;margin:1.4em 0 .5em}\n"
	".verdict{font-size:1.15em;padding:.7em 1em;border-left:5px solid #c0241c;background:#fcf1f0}\n"
	".healthy{border-color:#2c7a3f;background:#f0f8f1}\n"
	".too_little_data{border-color:#888;background:#f4f4f4}\n"
	".row{display:flex;margin:.7em 0}.row>b{flex:0 0 6em}.row>div{min-width:0;overflow-x:auto}\n"
	"table{border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
	"th{font-weight:normal;color:#666;border-bottom:1px solid #ccc}\n"
	"th,td{padding:0 1.6em .1em 0;text-align:right;white-space:pre}.l{text-align:left}\n"
	"svg{display:block;max-width:100%;height:auto}\n"
	"</style>\n</head>\n<body>\n";

struct html {
	struct page page;
	struct error *err;
};

static void write_element(struct outbuf *out, const char *open, const char *text, const char *close)
{
	outbuf_puts(out, open);
	escape_write(out, text, ESCAPE_XML);
	outbuf_puts(out, close);
}

static void html_paragraph(struct page *page, const char *label, const char *text)
{
	write_element(page->out, "<div class=\"row\"><b>", label, "</b>");
	write_element(page->out, "<div>", text, "</div></div>\n");
}

static void html_table(struct page *page, const char *label, const struct table *table)
{
	write_element(page->out, "<div class=\"row\"><b>", label, "</b><div>");
	table_write_html(table, page->out);
	outbuf_puts(page->out, "</div></div>\n");
}

static void html_lead(struct page *page, const char *text)
{
	write_element(page->out, "<p class=\"verdict\">", text, "</p>\n");
}

static void html_time_spent(struct page *page, const struct report_summary *summary)
{
	spent_chart_write(&summary->diagnosis.time_lost, page->out, CHART_WIDTH,
			  container_of(page, struct html, page)->err);
}

static void html_fault(struct page *page, const struct report_summary *summary,
		       const struct fault *fault)
{
	fault_chart_write(summary, fault, page->out, CHART_WIDTH,
			  container_of(page, struct html, page)->err);
}

static void html_load_by_cause(struct page *page, const struct report_summary *summary,
			       const struct device_summary *device)
{
	causes_chart_write(summary, &device->causes, page->out, CHART_WIDTH,
			   container_of(page, struct html, page)->err);
}

/* A page is passed around, so it says where it is from. */
static void write_origin(struct outbuf *out, const struct report_summary *summary)
{
	const struct trace_info *info = &summary->info;
	struct prose prose = { "blksnoop report" };
	char text[TIME_TEXT_SIZE];

	if (*info->host_name)
		prose_add(&prose, " of %s", name_words(info->host_name).text);
	if (*info->kernel_release)
		prose_add(&prose, ", Linux %s", name_words(info->kernel_release).text);
	if (info->has_wall_clock)
		prose_add(&prose, "; times are in %s",
			  wall_time_text(text, info, summary->start_ns, "%Z (%z)", 0));
	write_element(out, "<h1>", prose.text, "</h1>\n");
}

struct load_chart {
	const struct timeline *timeline;
	double ceiling, before, limit; /* 0 where there is none */
	struct rate_axis rate;
};

static double column_rate(const struct load_chart *chart, uint32_t index)
{
	const struct timeline_column *column = &chart->timeline->columns[index];

	return (double)(chart->rate.bandwidth ? column->bytes : column->requests) * 1e9 /
	       (double)timeline_column_ns(chart->timeline);
}

static double highest_rate(const struct load_chart *chart)
{
	double highest = fmax(chart->ceiling, chart->limit);

	for (uint32_t i = 0; i < TIMELINE_COLUMNS; i++)
		highest = fmax(highest, column_rate(chart, i));
	return highest;
}

static void draw_level(const struct load_chart *chart, struct canvas *canvas, double rate,
		       const char *name, uint32_t colour, double label_y)
{
	const struct box *box = &chart->rate.box;

	if (rate <= 0)
		return;
	canvas->ops->cell(
		canvas,
		(struct box){ box->x, rate_axis_y(&chart->rate, rate) - 1, box->width + 6, 2 },
		colour, 1, rate_axis_prose(&chart->rate, rate).text);
	canvas->ops->text(canvas, box->x + box->width + 10, label_y, ANCHOR_START, name);
}

static void draw_load(struct load_chart *chart, struct canvas *canvas, const struct time_axis *time)
{
	double column_us = (double)timeline_column_ns(chart->timeline) / 1e3;
	const struct box *box = &chart->rate.box;
	double ceiling_y, limit_y;
	struct prose title = { "" };

	rate_axis_place(&chart->rate, canvas, 36, canvas->height - 36 - 2 * canvas->line_height);
	prose_add(&title, "%s completed each second", chart->rate.bandwidth ? "Bytes" : "Requests");
	if (chart->ceiling > 0)
		prose_add(&title, ", against the ceiling of %s",
			  rate_axis_prose(&chart->rate, chart->ceiling).text);
	if (chart->before > 0)
		prose_add(&title, ", down from %s",
			  rate_axis_prose(&chart->rate, chart->before).text);
	canvas->ops->text(canvas, box->x, 20, ANCHOR_START, title.text);
	rate_axis_draw(&chart->rate, canvas, highest_rate(chart));
	for (uint32_t i = 0; i < TIMELINE_COLUMNS; i++) {
		double x = floor(box->width * fmin(i * column_us / (double)time->end_us, 1));
		double end =
			floor(box->width * fmin((i + 1) * column_us / (double)time->end_us, 1));
		double rate = column_rate(chart, i), y = rate_axis_y(&chart->rate, rate);

		if (rate > 0)
			canvas->ops->cell(canvas,
					  (struct box){ box->x + x, y, fmax(end - x, 1),
							box->y + box->height - y },
					  BAR_COLOUR, 1, rate_axis_prose(&chart->rate, rate).text);
	}
	ceiling_y = rate_axis_y(&chart->rate, chart->ceiling);
	limit_y = rate_axis_y(&chart->rate, chart->limit);
	if (chart->ceiling > 0 && fabs(ceiling_y - limit_y) < canvas->line_height)
		limit_y = ceiling_y + (limit_y < ceiling_y ? -1 : 1) * canvas->line_height;
	draw_level(chart, canvas, chart->limit, "given limit", LIMIT_COLOUR, limit_y);
	draw_level(chart, canvas, chart->ceiling, "ceiling", CEILING_COLOUR, ceiling_y);
	time_axis_draw(time, canvas, *box);
}

static void write_load_chart(struct html *html, const struct report_summary *summary,
			     const struct device_summary *device, const struct time_axis *time,
			     bool bandwidth)
{
	enum ceiling_kind other_kind = bandwidth ? CEILING_IOPS : CEILING_BANDWIDTH;
	const struct ceiling *ceiling = &device->ceilings[device->ceilings[0].kind == other_kind];
	struct canvas *canvas =
		svg_canvas_create(html->page.out, CHART_WIDTH, LOAD_HEIGHT, true, html->err);
	struct load_chart chart = {
		.timeline = &device->charts->timeline,
		.rate.bandwidth = bandwidth,
		.limit = (double)(bandwidth ? summary->limits.bytes_per_s : summary->limits.iops),
	};

	if (!canvas)
		return;
	chart.ceiling = bandwidth ? ceiling->bytes_per_s : ceiling->iops;
	chart.before = bandwidth ? ceiling->before_bytes_per_s : ceiling->before_iops;
	draw_load(&chart, canvas, time);
	canvas->ops->finish(canvas, html->err);
}

static void html_timeline(struct page *page, const struct report_summary *summary,
			  const struct device_summary *device)
{
	struct html *html = container_of(page, struct html, page);
	const struct trace_info *info = &summary->info;
	struct canvas *canvas =
		svg_canvas_create(page->out, CHART_WIDTH, HEAT_HEIGHT, true, html->err);
	struct figure figure = {
		.grid = &device->charts->heat,
		.titles = { "Latency, with queue time" },
		.origin = "the start of the trace",
		.clock = { .has_clock = info->has_wall_clock,
			   .clock_is_local = true,
			   .clock_us = (int64_t)((summary->start_ns + info->wall_offset_ns) /
						 NS_PER_US) },
	};
	struct time_axis time;

	if (!canvas)
		return;
	colormap_find(&figure.colormap, "Reds", html->err);
	figure_draw(&figure, canvas, &time, html->err);
	if (canvas->ops->finish(canvas, html->err))
		return;
	write_load_chart(html, summary, device, &time, false);
	write_load_chart(html, summary, device, &time, true);
}

int report_write_html(const struct report_summary *summary, struct outbuf *out, struct error *err)
{
	static const struct page_ops ops = {
		.paragraph = html_paragraph,
		.table = html_table,
		.timeline = html_timeline,
		.lead = html_lead,
		.time_spent = html_time_spent,
		.fault = html_fault,
		.load_by_cause = html_load_by_cause,
	};
	struct html html = { { .ops = &ops, .out = out, .list_rows = LIST_ROWS }, err };

	outbuf_puts(out, head);
	write_origin(out, summary);
	sections_run_page(&html.page, summary);
	if (!summary->device_count) {
		write_element(out, "<p class=\"verdict too_little_data\">",
			      page_no_devices(summary).text, "</p>\n");
		html_paragraph(&html.page, "Trust", trust_prose(summary, NULL).text);
	}
	for (uint32_t i = 0; i < summary->device_count; i++) {
		const struct device_summary *device = &summary->devices[i];

		write_element(out, "<h2>", page_heading(summary, device).text, "</h2>\n");
		outbuf_printf(out, "<p class=\"verdict %s\">", finding_name(device->finding));
		write_element(out, "", verdict_prose(summary, device).text, "</p>\n");
		if (device->setup)
			html_paragraph(&html.page, "Setup", device->setup);
		sections_device_page(&html.page, summary, device);
	}
	sections_end_page(&html.page, summary);
	outbuf_puts(out, "</body>\n</html>\n");
	return err->failed ? -1 : 0;
}
