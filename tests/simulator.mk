# Needs a GPU: records the answers that tests/e2e/test_simulator.py holds the simulator to, and then
# compares the two, instruction by instruction and on whole programs.
.PHONY: record-gpu bench-simulator
record-gpu: all | $(BUILD)/packages/test
	$(WITH_UNRACE) tests.instructions.answers >tests/instructions/gpu.txt
	for name in language runtime; do $(BUILD)/unrace run --device gpu \
		--nvcc-flags=-rdc=true tests/programs/$$name.cu >tests/programs/$$name.txt || exit; done
	$(MAKE) test TESTS=tests/e2e/test_simulator.py

BENCHMARKS += bench-simulator
bench-simulator: all | $(BUILD)/packages/test
	$(WITH_UNRACE) tests.bench.simulator

$(BUILD)/tests/fuzz/fuzz_ptx: $(filter-out $(BUILD)/engine/sim/runtime/%,$(SIM_OBJECTS))
