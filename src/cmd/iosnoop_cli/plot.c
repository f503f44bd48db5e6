/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/iosnoop_cli/plot.h"

#include <errno.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/outfile.h"
#include "base/text/number.h"
#include "cmd/iosnoop_cli/plot_view.h"
#include "run/options.h"

#define DEFAULT_WIDTH 1024
#define DEFAULT_HEIGHT 800
#define SIDE_MAX 10000

#ifdef HAVE_CAIRO
#define VIEWER_ENDING ".png"
#else
#define VIEWER_ENDING ".svg"
#endif

enum {
	OPT_BACKEND = LONG_ONLY,
	OPT_COLORMAP,
	OPT_OUTPUT,
	OPT_SIZE,
	OPT_HSPACE,
	OPT_TYPE,
	OPT_SQUARE,
	OPT_CONDITIONS,
	OPT_X_INTERVAL,
	OPT_X_MAX,
	OPT_Y_INTERVAL,
	OPT_Y_MAX,
};

static const struct option_spec plot_options[] = {
	{ OPT_BACKEND, "backend", "NAME", "Agg for a file, TkAgg for a viewer, or terminal" },
	{ OPT_COLORMAP, "colormap", "NAME", "Reds (the default), Blues, viridis and others" },
	{ OPT_OUTPUT, "fig-output", "FILE", "a .png, .svg or .pdf file (iosnoop.png)" },
	{ OPT_SIZE, "fig-size", "W,H", "in inches of 100 pixels (10.24,8)" },
	{ OPT_HSPACE, "hspace", "N", "space between panels, in panel heights (0.6)" },
	{ OPT_TYPE, "plot-type", "heatmap", "the only type" },
	{ OPT_SQUARE, "square", NULL, "make the cells square" },
	{ OPT_CONDITIONS, "subplot-conditions", "TEST...",
	  "add a panel for each, as in \"COMM == 'dd'\"" },
	{ OPT_X_INTERVAL, "x-interval", "SECONDS", "the width of a column" },
	{ OPT_X_MAX, "x-max", "SECONDS", "where the time axis ends" },
	{ OPT_Y_INTERVAL, "y-interval", "MS", "the height of a row, on a linear axis" },
	{ OPT_Y_MAX, "y-max", "MS", "where a linear axis overflows" },
	{ 'h', "help", NULL, "show this help" },
	{ 0 },
};

enum target {
	TO_FILE,
	TO_VIEWER,
	TO_TERMINAL
};

struct plot {
	struct plot_view view;
	struct heat_options bins;
	struct word_list conditions;
	enum target target;
	const char *path;
	uint32_t width, height; /* 0 if not given */
	char scratch[PATH_MAX];
	struct outfile file;
};

static void set_backend(struct plot *plot, struct argparse *parser)
{
	/* All but the first are matplotlib's. */
	static const char *const names[] = { "terminal", "Agg",	  "cairo",  "pdf",     "svg",
					     "TkAgg",	 "QtAgg", "Qt5Agg", "GTK3Agg", NULL };
	static const enum target targets[ARRAY_SIZE(names) - 1] = {
		TO_TERMINAL, TO_FILE,	TO_FILE,   TO_FILE,  TO_FILE,
		TO_VIEWER,   TO_VIEWER, TO_VIEWER, TO_VIEWER
	};

	plot->target = targets[argparse_choice(parser, names)];
}

static void set_size(struct plot *plot, struct argparse *parser)
{
	uint64_t width = 0, height = 0;
	uint32_t decimals;
	const char *p =
		scan_scaled(parser->value + strspn(parser->value, " ("), 2, &width, &decimals);

	if (p && strspn(p, ", x"))
		p = scan_scaled(p + strspn(p, ", x"), 2, &height, &decimals);
	if (!p || p[strspn(p, " )")] || !width || !height || width > SIDE_MAX || height > SIDE_MAX)
		error_usage(parser->err,
			    "--fig-size must be a width and a height of up to %d inches, such as "
			    "12,6, not '%s'",
			    SIDE_MAX / PIXELS_PER_INCH, parser->value);
	plot->width = (uint32_t)width;
	plot->height = (uint32_t)height;
}

static void take_option(struct table_job *job, struct plot *plot, int key)
{
	static const char *const types[] = { "heatmap", NULL };
	struct figure *figure = &plot->view.figure;
	struct argparse *parser = &job->parser;

	switch (key) {
	case OPT_BACKEND:
		set_backend(plot, parser);
		break;
	case OPT_COLORMAP:
		colormap_find(&figure->colormap, parser->value, parser->err);
		break;
	case OPT_OUTPUT:
		plot->path = parser->value;
		break;
	case OPT_SIZE:
		set_size(plot, parser);
		break;
	case OPT_HSPACE:
		figure->hspace = (double)argparse_decimal(parser) / 1e6;
		if (figure->hspace < 0)
			error_usage(parser->err, "--hspace cannot be negative");
		break;
	case OPT_TYPE:
		argparse_choice(parser, types);
		break;
	case OPT_SQUARE:
		figure->square = true;
		break;
	case OPT_CONDITIONS:
		plot->conditions = parser->values;
		break;
	case OPT_X_INTERVAL:
		plot->bins.x_interval_us = argparse_time(parser, NS_PER_S, true);
		break;
	case OPT_X_MAX:
		plot->bins.has_x_max = true;
		plot->bins.x_max_us = argparse_time(parser, NS_PER_S, true);
		break;
	case OPT_Y_INTERVAL:
		plot->bins.y_interval_ns = (uint64_t)argparse_time(parser, NS_PER_MS, true);
		break;
	case OPT_Y_MAX:
		plot->bins.y_max_ns = (uint64_t)argparse_time(parser, NS_PER_MS, true);
		break;
	case 'h':
		table_job_print_help(job);
	default:
		options_unhandled(job->run, key);
	}
}

static bool has_ending(const char *path, const char *ending)
{
	const char *dot = strrchr(path, '.');

	return dot && !strcasecmp(dot, ending);
}

static uint32_t terminal_width(void)
{
	const char *columns = getenv("COLUMNS");
	struct winsize size = { 0 };
	uint64_t width = 0;

	if ((!columns || !parse_u64(columns, &width)) && !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
		width = size.ws_col;
	return width ? (uint32_t)min_u64(width, 1000) : 80;
}

static bool wants_colour(void)
{
	const char *no_colour = getenv("NO_COLOR"), *term = getenv("TERM");

	return isatty(STDOUT_FILENO) && !(no_colour && *no_colour) &&
	       !(term && !strcmp(term, "dumb"));
}

static struct canvas *create_canvas(struct plot *plot, struct error *err)
{
	const struct figure *figure = &plot->view.figure;
	struct outbuf *out = &plot->file.out;
	uint32_t width = plot->width ? plot->width : DEFAULT_WIDTH;
	uint32_t height = plot->height;

	if (plot->target == TO_TERMINAL)
		return terminal_canvas_create(out, terminal_width(),
					      figure_comfortable_height(figure, true),
					      wants_colour(), err);
	if (!height)
		height =
			(uint32_t)max_u64(figure_comfortable_height(figure, false), DEFAULT_HEIGHT);
	if (has_ending(plot->path, ".svg"))
		return svg_canvas_create(out, width, height, false, err);
	return cairo_canvas_create(out, width, height, has_ending(plot->path, ".pdf"), err);
}

/* The viewer may read the file long after we have gone, so it is left in place. */
static int make_scratch(struct plot *plot, struct error *err)
{
	const char *folder = getenv("TMPDIR");
	int fd;

	snprintf(plot->scratch, sizeof(plot->scratch), "%s/iosnoop-XXXXXX" VIEWER_ENDING,
		 folder && *folder ? folder : "/tmp");
	fd = mkstemps(plot->scratch, (int)strlen(VIEWER_ENDING));
	if (fd < 0)
		return error_set(err, "cannot create %s: %s", plot->scratch, strerror(errno));
	close(fd);
	plot->path = plot->scratch;
	return 0;
}

static int settle_path(struct plot *plot, struct error *err)
{
	if (plot->target == TO_TERMINAL) {
		plot->path = "-";
		return 0;
	}
	if (plot->target == TO_VIEWER && !getenv("DISPLAY") && !getenv("WAYLAND_DISPLAY"))
		return error_set(err, "there is no desktop to show the picture on; use --backend "
				      "terminal, or write a file with --fig-output");
	if (!plot->path && plot->target == TO_VIEWER)
		return make_scratch(plot, err);
	if (!plot->path)
		plot->path = "iosnoop.png";
	if (has_ending(plot->path, ".png") || has_ending(plot->path, ".svg") ||
	    has_ending(plot->path, ".pdf"))
		return 0;
	return error_usage(err, "--fig-output must end in .png, .svg or .pdf, not '%s'",
			   plot->path);
}

static void open_viewer(const char *path, struct error *err)
{
	char program[] = "xdg-open", name[PATH_MAX + 2];
	char *argv[] = { program, name, NULL };
	int status = 0;
	pid_t child;

	snprintf(name, sizeof(name), "%s%s", *path == '/' ? "" : "./", path);
	if (posix_spawnp(&child, program, NULL, NULL, argv, environ) ||
	    (waitpid(child, &status, 0) > 0 && status))
		error_set(err, "cannot start a viewer through xdg-open; the picture is in %s",
			  path);
}

static void draw(struct table_job *job, struct plot *plot, struct error *err)
{
	struct canvas *canvas;

	if (table_job_run(job, &plot->view.table, &plot->file.out))
		return;
	if (!plot->view.table.rows_passed)
		note("no row passes the filters, so the picture is empty");
	if (plot->view.grid.left_out)
		note("%" PRIu64 " requests start beyond --x-max, and are not drawn",
		     plot->view.grid.left_out);
	canvas = create_canvas(plot, err);
	if (!canvas)
		return;
	figure_draw(&plot->view.figure, canvas, NULL, err);
	canvas->ops->finish(canvas, err);
	run_check_interrupt(job->run);
}

void plot_main(struct table_job *job)
{
	struct error *err = &job->run->err;
	struct plot *plot = alloc_zeroed(1, sizeof(*plot), err);
	int key;

	if (!plot)
		return;
	colormap_find(&plot->view.figure.colormap, "Reds", err);
	plot->view.figure.hspace = 0.6;
	job->parser.options = plot_options;
	while ((key = argparse_next(&job->parser)))
		take_option(job, plot, key);
	if (!table_job_check(job) &&
	    !plot_view_init(&plot->view, &job->table, plot->bins, &plot->conditions, err) &&
	    !settle_path(plot, err) && !outfile_open(&plot->file, plot->path, job->run->input, err))
		draw(job, plot, err);
	if (outfile_close(&plot->file, err) && plot->path == plot->scratch)
		unlink(plot->scratch);
	if (!err->failed && plot->target == TO_VIEWER)
		open_viewer(plot->path, err);
	plot_view_free(&plot->view);
	free(plot);
}
