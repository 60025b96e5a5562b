# The README's picture of the screen, the screen's benchmark, and seeds for the lesson fuzzer.

.PHONY: capture bench-screen
capture: all | $(BUILD)/packages/test
	$(WITH_UNRACE) tests.capture demos/screen.svg

BENCHMARKS += bench-screen
bench-screen: all | $(BUILD)/packages/test
	$(WITH_UNRACE) tests.bench.screen

fuzz-lesson: FUZZ_SEEDS = demos/lessons
