# The README's picture of the screen, the screen's and the debugger's benchmarks, and seeds for the lesson fuzzer.

.PHONY: capture bench-screen
capture: all | $(BUILD)/packages/test
	$(WITH_UNRACE) tests.capture demos/screen.svg

BENCHMARKS += bench-screen
bench-screen: all | $(BUILD)/packages/test
	$(WITH_UNRACE) tests.bench.screen

.PHONY: bench-debugger
BENCHMARKS += bench-debugger
bench-debugger: all | $(BUILD)/packages/test
	$(WITH_UNRACE) tests.bench.debugger

fuzz-lesson: FUZZ_SEEDS = demos/lessons
