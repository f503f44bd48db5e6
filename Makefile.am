# SPDX-License-Identifier: GPL-2.0-or-later

AM_CPPFLAGS = -include config.h -I$(srcdir)/src $(LIBRARY_CFLAGS)
AM_CFLAGS = -std=gnu11 $(WARNING_CFLAGS) $(STATIC_CFLAGS) $(LTO_CFLAGS)
AM_LDFLAGS = $(STATIC_LDFLAGS)
ARFLAGS = cr
LDADD = libblksnoop.a $(TRACECMD_LIBS) $(TRACE_LIBS) $(CAIRO_LIBS) $(NCURSES_LIBS) $(ZLIB_LIBS)

noinst_LIBRARIES = libblksnoop.a
bin_PROGRAMS = blksnoop
include src/sources.am

# Tests

check_PROGRAMS = tests/tools/ioload
tests_tools_ioload_LDADD = -lpthread

if HAVE_CHECK
check_PROGRAMS += tests/unit/run
unit_tests = tests/unit/run
endif
fake_kernel_wraps = -Wl,--wrap=tracefs_instance_create,--wrap=tracefs_instance_destroy \
	-Wl,--wrap=tracefs_event_file_write
tests_unit_run_CFLAGS = $(AM_CFLAGS) $(CHECK_CFLAGS)
tests_unit_run_LDFLAGS = $(fake_kernel_wraps) -Wl,--wrap=syscall
tests_unit_run_LDADD = $(LDADD) $(CHECK_LIBS)
include tests/sources.am

# The live tests watch one kernel, so they must not run side by side: use make check without -j,
# or tests/run, which is quicker.
TESTS = $(unit_tests) tests/checks.sh $(cli_tests) $(live_tests)
test_environment = \
	TESTS_DIR='$(abs_srcdir)/tests'; \
	PATH='$(abs_builddir):$(abs_builddir)/tests/tools':"$$PATH":/usr/sbin:/sbin; \
	export TESTS_DIR PATH;
AM_TESTS_ENVIRONMENT = $(test_environment)

check-stubs: blksnoop$(EXEEXT)
	@$(test_environment) cd $(srcdir) && tests/stubs $(cli_tests)

GUEST_CFLAGS = -O2
GUEST_BUILDS = guests
check-guests: blksnoop$(EXEEXT)
	@$(test_environment) OPTIMIZE='$(GUEST_CFLAGS)' $(srcdir)/tests/guest/run $(GUEST_BUILDS) $(GUESTS)

DRILL_KERNEL = 6.1
check-drills: blksnoop$(EXEEXT) tests/tools/ioload$(EXEEXT)
	$(test_environment) $(srcdir)/tests/guest/drills drills $(DRILL_KERNEL) $(DRILLS)

GUEST_KERNEL = 6.1
check-scripts: blksnoop$(EXEEXT) tests/tools/ioload$(EXEEXT)
	@$(test_environment) $(srcdir)/tests/guest/batch $(GUEST_KERNEL) $(SCRIPTS)

check-files:
	@$(MAKE) $(AM_MAKEFLAGS) check-scripts SCRIPTS=files

check-fleet: blksnoop$(EXEEXT)
	@$(test_environment) $(abs_srcdir)/tests/fleet/run

EXTRA_PROGRAMS = tests/bench/stopwatch tests/bench/merge tests/bench/crowd
tests_bench_stopwatch_LDADD =
tests_bench_crowd_LDADD =
tests_bench_merge_SOURCES = tests/bench/merge.c tests/unit/fake_kernel.c tests/unit/tree.c
tests_bench_merge_LDFLAGS = $(fake_kernel_wraps)

bench: blksnoop$(EXEEXT) tests/tools/ioload$(EXEEXT) $(EXTRA_PROGRAMS)
	@$(test_environment) PATH='$(abs_builddir)/tests/bench':"$$PATH" $(abs_srcdir)/tests/bench/run $(PARTS)

soak: blksnoop$(EXEEXT) tests/tools/ioload$(EXEEXT)
	@$(test_environment) $(abs_srcdir)/tests/bench/soak

# Compiles without linking, which needs no library built for the same C library.
objects: $(libblksnoop_a_OBJECTS) $(blksnoop_OBJECTS)

lint: config.h
	@cd $(srcdir) && build-aux/lint -std=gnu11 -I'$(abs_builddir)' -include config.h -Isrc $(LIBRARY_CFLAGS)

.PHONY: check-stubs check-fleet check-guests check-drills check-scripts check-files bench soak objects lint

# Installation

dist_man_MANS = \
	man/blksnoop.5 man/blksnoop.7 man/blksnoop.8 man/blksnoop-biosnoop.8 man/blksnoop-check.8 \
	man/blksnoop-compare.8 man/blksnoop-export.8 \
	man/blksnoop-ioburst.8 man/blksnoop-iolatency.8 man/blksnoop-iosnoop.8 \
	man/blksnoop-iosnoop-cli.8 man/blksnoop-record.8 man/blksnoop-report.8 \
	man/blksnoop-top.8 man/blksnoop-watch.8

dist_pkgdata_DATA = build-aux/alerts.yml
unitdir = $(prefix)/lib/systemd/system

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
	$(MKDIR_P) '$(DESTDIR)$(unitdir)'
	sed 's|[@]bindir@|$(bindir)|' $(srcdir)/build-aux/blksnoop-watch.service.in \
		>'$(DESTDIR)$(unitdir)/blksnoop-watch.service'
	chmod 644 '$(DESTDIR)$(unitdir)/blksnoop-watch.service'
	$(MKDIR_P) '$(DESTDIR)$(completiondir)'
	$(INSTALL_DATA) $(srcdir)/build-aux/completion.bash '$(DESTDIR)$(completiondir)/blksnoop'
	$(link_function); for name in $(compat_names); do \
		link blksnoop '$(DESTDIR)$(completiondir)'/$$name && \
		link blksnoop-$$name.8 '$(DESTDIR)$(mandir)'/man8/$$name.8 || exit; done

uninstall-hook:
	rm -f '$(DESTDIR)$(completiondir)/blksnoop' '$(DESTDIR)$(unitdir)/blksnoop-watch.service'
	for name in $(compat_names); do \
		for file in '$(DESTDIR)$(bindir)'/$$name '$(DESTDIR)$(completiondir)'/$$name \
			'$(DESTDIR)$(mandir)'/man8/$$name.8; do \
			case `readlink "$$file"` in blksnoop*) rm -f "$$file" ;; esac; done; done

EXTRA_DIST = .clang-format .clang-tidy NEWS src/README

# These folders go into the tarball whole, less what a build in the source tree leaves in them.
whole_folders = .ci build-aux tests
dist-hook:
	(cd $(srcdir) && find $(whole_folders) -name .deps -prune -o -type f \( -path 'tests/data/*' -o \
		! -name '*.o' ! -name '*.log' ! -name '*.trs' ! -name '*~' ! -name .dirstamp \) -print | \
		tar -cf - -T -) | tar -xf - -C '$(distdir)'
	cd '$(distdir)' && rm -f $(check_PROGRAMS) $(EXTRA_PROGRAMS)

CLEANFILES = $(EXTRA_PROGRAMS) offline.log shared.log live.log

clean-local:
	rm -rf guests drills
