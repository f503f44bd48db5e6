# SPDX-License-Identifier: GPL-2.0-or-later
# Sorts the samples of "perf script -F comm,pid,ip,sym", and prints three counts: those that were
# busy, those in tracing's code in the kernel, and those in the tracer's own processes.
#
# "tracers" lists the IDs of those. Programs other than they and fio are left out, but not the
# interrupts that arrive while one runs.

function count() {
	if (!depth)
		return
	if (interrupted) {
		busy++
		kernel += tracing
	} else if (pid in is_tracer) {
		busy++
		own++
	} else if (comm == "fio" || (pid && outermost ~ /^ret_from_fork/) || (!pid && innermost !~ /halt|idle/)) {
		busy++
		kernel += tracing
	}
}

BEGIN {
	for (n = split(tracers, list); n; n--)
		is_tracer[list[n]]
}

/^[^\t]/ {
	count()
	comm = $1
	pid = $NF + 0
	depth = tracing = interrupted = 0
}

/^\t/ {
	outermost = $2
	if (!depth++)
		innermost = $2
	# No sample arrives while a dirtied page is traced, only when its lock is dropped.
	if (depth == 2 && innermost ~ /_raw_spin_unlock_irq/ && $2 ~ /^(__folio_mark_dirty|__set_page_dirty)/)
		tracing = 1
	if ($2 ~ /^(handle_softirqs|__do_softirq|asm_sysvec_|asm_common_interrupt|el1h_64_irq)/)
		interrupted = 1
	if ($2 ~ /^(__traceiter_|trace_event_|__bpf_trace_|bpf_trace_run|bpf_prog_|perf_trace_)/ ||
	    $2 ~ /^(probe_sched_|tracing_record_|rb_wake_up_|ring_buffer_)/ ||
	    $2 ~ /^(ftrace_syscall_|syscall_trace_|trace_syscall_|syscall_exit_work)/)
		tracing = 1
}

END {
	count()
	print busy + 0, kernel + 0, own + 0
}
