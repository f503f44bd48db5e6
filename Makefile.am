# SPDX-License-Identifier: GPL-2.0-or-later

AM_CPPFLAGS = -include config.h -I$(srcdir)/src $(LIBRARY_CFLAGS)
AM_CFLAGS = -std=gnu11 $(WARNING_CFLAGS) $(STATIC_CFLAGS)
AM_LDFLAGS = $(STATIC_LDFLAGS)
ARFLAGS = cr
LDADD = libblksnoop.a $(TRACECMD_LIBS) $(TRACE_LIBS) $(CAIRO_LIBS) $(ZLIB_LIBS)

# Everything but the command line, which the tests link too.
noinst_LIBRARIES = libblksnoop.a
libblksnoop_a_SOURCES = \
	src/analysis/baseline.c src/analysis/baseline.h \
	src/analysis/bursts.c src/analysis/bursts.h \
	src/analysis/ceiling.c src/analysis/ceiling.h \
	src/analysis/condition.c src/analysis/condition.h \
	src/analysis/condition_lex.c src/analysis/condition_lex.h \
	src/analysis/condition_parse.c \
	src/analysis/flushes.c src/analysis/flushes.h \
	src/analysis/heat.c src/analysis/heat.h \
	src/analysis/histogram.c src/analysis/histogram.h \
	src/analysis/intervals.c src/analysis/intervals.h \
	src/analysis/match.c src/analysis/match.h \
	src/analysis/owners.c src/analysis/owners.h \
	src/analysis/pairer.c src/analysis/pairer.h \
	src/analysis/pending.c src/analysis/pending.h \
	src/analysis/pipeline.c src/analysis/pipeline.h \
	src/analysis/profile.c src/analysis/profile.h \
	src/analysis/selection.c src/analysis/selection.h \
	src/analysis/sizing.c src/analysis/sizing.h \
	src/analysis/stalls.c src/analysis/stalls.h \
	src/analysis/table.c src/analysis/table.h \
	src/analysis/timeline.c src/analysis/timeline.h \
	src/analysis/unpair.c src/analysis/unpair.h \
	src/base/bytes.h \
	src/base/clock.h \
	src/base/crc32.c src/base/crc32.h \
	src/base/digits.h \
	src/base/error.c src/base/error.h \
	src/base/escape.c src/base/escape.h \
	src/base/file.c src/base/file.h \
	src/base/heap.c src/base/heap.h \
	src/base/macros.h \
	src/base/map.c src/base/map.h \
	src/base/number.c src/base/number.h \
	src/base/outbuf.c src/base/outbuf.h \
	src/base/outfile.c src/base/outfile.h \
	src/base/stop.c src/base/stop.h \
	src/formats/capture_block.c src/formats/capture_block.h \
	src/formats/capture_format.h \
	src/formats/capture_read.c src/formats/capture_read.h \
	src/formats/capture_write.c src/formats/capture_write.h \
	src/formats/input.c src/formats/input.h \
	src/formats/overlap.c src/formats/overlap.h \
	src/formats/scan.h \
	src/formats/stream.c src/formats/stream.h \
	src/formats/text.c src/formats/text.h \
	src/formats/tool_log.c src/formats/tool_log.h \
	src/formats/trace_dat.c src/formats/trace_dat.h \
	src/formats/trace_text.c src/formats/trace_text.h \
	src/kernel/decoder.c src/kernel/decoder.h \
	src/kernel/diskstats.c src/kernel/diskstats.h \
	src/kernel/filter.c src/kernel/filter.h \
	src/kernel/instance.c src/kernel/instance.h \
	src/kernel/live.c src/kernel/live.h \
	src/kernel/merge.c src/kernel/merge.h \
	src/kernel/mount.c src/kernel/mount.h \
	src/kernel/ring.c src/kernel/ring.h \
	src/kernel/sysfs.c src/kernel/sysfs.h \
	src/kernel/tasks.c src/kernel/tasks.h \
	src/kernel/toplevel.c src/kernel/toplevel.h \
	src/kernel/tracer.c src/kernel/tracer.h \
	src/model/devices.c src/model/devices.h \
	src/model/event.c src/model/event.h \
	src/model/request.h \
	src/model/sink.h \
	src/model/source.h \
	src/output/axis.c src/output/axis.h \
	src/output/biosnoop.c src/output/biosnoop.h \
	src/output/canvas.h \
	src/output/canvas_cairo.c \
	src/output/canvas_svg.c \
	src/output/canvas_terminal.c \
	src/output/colormap.c src/output/colormap.h \
	src/output/csv.c src/output/csv.h \
	src/output/figure.c src/output/figure.h \
	src/output/ioburst.c src/output/ioburst.h \
	src/output/ioburst_json.c \
	src/output/ioburst_text.c \
	src/output/iolatency.c src/output/iolatency.h \
	src/output/iosnoop.c src/output/iosnoop.h \
	src/output/json.c src/output/json.h \
	src/output/page.c src/output/page.h \
	src/output/plot.c src/output/plot.h \
	src/output/report.c src/output/report.h \
	src/output/report_html.c \
	src/output/report_json.c \
	src/output/report_text.c \
	src/output/table_sink.c src/output/table_sink.h \
	src/output/times.c src/output/times.h \
	src/output/units.c src/output/units.h \
	src/output/verdict.c src/output/verdict.h

bin_PROGRAMS = blksnoop
blksnoop_SOURCES = \
	src/cli/argparse.c src/cli/argparse.h \
	src/cli/biosnoop.c \
	src/cli/check.c \
	src/cli/child.c src/cli/child.h \
	src/cli/choose.c src/cli/choose.h \
	src/cli/command.h \
	src/cli/csv.c \
	src/cli/ioburst.c \
	src/cli/iolatency.c \
	src/cli/iosnoop.c \
	src/cli/iosnoop_cli.c src/cli/iosnoop_cli.h \
	src/cli/main.c \
	src/cli/messages.c src/cli/messages.h \
	src/cli/options.c src/cli/options.h \
	src/cli/plot.c \
	src/cli/record.c \
	src/cli/report.c \
	src/cli/run.c src/cli/run.h \
	src/cli/signals.c src/cli/signals.h \
	src/cli/watch.c src/cli/watch.h


# Tests

check_PROGRAMS = tests/tools/ioload
tests_tools_ioload_LDADD = -lpthread

if HAVE_CHECK
check_PROGRAMS += tests/unit/run
unit_tests = tests/unit/run
endif
fake_kernel_wraps = -Wl,--wrap=mkdirat,--wrap=unlinkat,--wrap=file_write
tests_unit_run_CFLAGS = $(AM_CFLAGS) $(CHECK_CFLAGS)
tests_unit_run_LDFLAGS = $(fake_kernel_wraps)
tests_unit_run_LDADD = $(LDADD) $(CHECK_LIBS)
tests_unit_run_SOURCES = \
	tests/unit/fake_kernel.c tests/unit/fake_kernel.h \
	tests/unit/harness.c tests/unit/harness.h \
	tests/unit/test_base.c \
	tests/unit/test_capture.c \
	tests/unit/test_condition.c \
	tests/unit/test_decoder.c \
	tests/unit/test_diagnosis.c \
	tests/unit/test_live.c \
	tests/unit/test_pairer.c \
	tests/unit/test_simulation.c \
	tests/unit/test_sysfs.c \
	tests/unit/tree.c tests/unit/tree.h \
	tests/unit/workload.c tests/unit/workload.h

cli_tests = \
	tests/cli/cases.sh \
	tests/cli/inputs.sh \
	tests/cli/ioburst.sh \
	tests/cli/table.sh \
	tests/cli/views.sh

live_tests = \
	tests/live/bursts.sh \
	tests/live/counts.sh \
	tests/live/endings.sh \
	tests/live/filters.sh \
	tests/live/record.sh \
	tests/live/stuck.sh

# The live tests watch one kernel, so they must not run side by side: use make check without -j.
TESTS = $(unit_tests) $(cli_tests) $(live_tests)
test_environment = \
	TESTS_DIR='$(abs_srcdir)/tests'; \
	PATH='$(abs_builddir):$(abs_builddir)/tests/tools':"$$PATH":/usr/sbin:/sbin; \
	export TESTS_DIR PATH;
AM_TESTS_ENVIRONMENT = $(test_environment)

check-guests: blksnoop$(EXEEXT)
	$(test_environment) $(srcdir)/tests/guest/run guests $(GUESTS)

EXTRA_PROGRAMS = tests/bench/stopwatch tests/bench/merge
tests_bench_stopwatch_LDADD =
tests_bench_merge_SOURCES = tests/bench/merge.c tests/unit/fake_kernel.c tests/unit/tree.c
tests_bench_merge_LDFLAGS = $(fake_kernel_wraps)

bench: blksnoop$(EXEEXT) $(EXTRA_PROGRAMS)
	@$(test_environment) PATH='$(abs_builddir)/tests/bench':"$$PATH" $(abs_srcdir)/tests/bench/run $(PARTS)

soak: blksnoop$(EXEEXT)
	@$(test_environment) $(abs_srcdir)/tests/bench/soak

# Compiles without linking, which needs no library built for the same C library.
objects: $(libblksnoop_a_OBJECTS) $(blksnoop_OBJECTS)

scripts = \
	.ci/run build-aux/completion.bash build-aux/quickstart \
	tests/lib.sh tests/tracing.sh tests/live/setup $(cli_tests) $(live_tests) \
	tests/bench/run tests/bench/soak tests/fuzz/run \
	tests/guest/fetch tests/guest/init tests/guest/run tests/guest/scenarios.sh

lint: config.h
	cd $(srcdir) && clang-format --dry-run --Werror src/*/*.[ch] tests/*/*.[ch]
	cd $(srcdir) && shellcheck -x $(scripts)
	cd $(srcdir) && ! groff -t -man -ww -z $(dist_man_MANS) 2>&1 | grep .
	ls $(srcdir)/src/*/*.c $(srcdir)/tests/*/*.c | xargs -P "`nproc`" -I FILE \
		clang-tidy --quiet FILE -- -std=gnu11 -I. $(AM_CPPFLAGS)

.PHONY: check-guests bench soak objects lint

# Installation

dist_man_MANS = \
	man/blksnoop.5 man/blksnoop.8 man/blksnoop-biosnoop.8 man/blksnoop-check.8 \
	man/blksnoop-ioburst.8 man/blksnoop-iolatency.8 man/blksnoop-iosnoop.8 \
	man/blksnoop-iosnoop-cli.8 man/blksnoop-record.8 man/blksnoop-report.8

completiondir = $(datadir)/bash-completion/completions
if COMPAT_LINKS
compat_names = iosnoop iolatency biosnoop ioburst iosnoop-cli
endif

# link TARGET NAME: a file of that name belongs to the tool that we replace, and is left alone.
link_function = link() { \
	if test -e "$$2" && test "`readlink "$$2"`" != "$$1"; then echo "keeping $$2, which is not ours"; \
	else rm -f "$$2" && $(LN_S) "$$1" "$$2"; fi; }

install-exec-hook:
	$(link_function); for name in $(compat_names); do \
		link blksnoop$(EXEEXT) '$(DESTDIR)$(bindir)'/$$name || exit; done

install-data-hook:
	$(MKDIR_P) '$(DESTDIR)$(completiondir)'
	$(INSTALL_DATA) $(srcdir)/build-aux/completion.bash '$(DESTDIR)$(completiondir)/blksnoop'
	$(link_function); for name in $(compat_names); do \
		link blksnoop '$(DESTDIR)$(completiondir)'/$$name && \
		link blksnoop-$$name.8 '$(DESTDIR)$(mandir)'/man8/$$name.8 || exit; done

uninstall-hook:
	rm -f '$(DESTDIR)$(completiondir)/blksnoop'
	for name in $(compat_names); do \
		for file in '$(DESTDIR)$(bindir)'/$$name '$(DESTDIR)$(completiondir)'/$$name \
			'$(DESTDIR)$(mandir)'/man8/$$name.8; do \
			case `readlink "$$file"` in blksnoop*) rm -f "$$file" ;; esac; done; done

EXTRA_DIST = .clang-format .clang-tidy src/README tests/data tests/bench/README \
	tests/fuzz/fuzz_condition.c tests/fuzz/fuzz_input.c $(scripts)
CLEANFILES = $(EXTRA_PROGRAMS)

clean-local:
	rm -rf guests
