$(BUILD)/engine/run/launch.o: engine/run/launch_support.cuh
$(BUILD)/engine/run/remote.o: engine/run/remote.sh
