# The file that EMBED_TEXT links in.
$(BUILD)/engine/workspace/debugger/probes.o: engine/workspace/debugger/marks.cuh
