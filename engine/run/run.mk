# The files that EMBED_TEXT links in.
$(BUILD)/engine/run/launch.o: engine/run/launch_support.cuh
$(BUILD)/engine/run/machine.o: engine/run/machine.sh
$(BUILD)/engine/run/remote.o: engine/run/remote.sh
$(BUILD)/engine/run/bench.o: $(BUILD)/probe_source.c
$(BUILD)/engine/run/build.o: engine/run/nvcc.sh
$(BUILD)/engine/run/layer.o: $(BUILD)/overlay_source.c
$(BUILD)/engine/run/bench.o $(BUILD)/engine/run/layer.o: BASE_CFLAGS += -Wa,-I$(BUILD)

# The whole probe as one file, for another machine to build.
$(BUILD)/probe_source.c: engine/probe/protocol.h engine/probe/probe.h $(wildcard engine/probe/*.c)
	@mkdir -p $(@D)
	@sed -e '/^#include "/d' -e '/^#pragma once/d' $^ >$@
