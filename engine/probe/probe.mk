PROBE_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard engine/probe/*.c engine/probe/filter/*.c))

all: $(BUILD)/libunrace-probe.so

$(PROBE_OBJECTS): BASE_CFLAGS += -fPIC -fvisibility=hidden

$(BUILD)/libunrace-probe.so: $(PROBE_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $^

-include $(PROBE_OBJECTS:.o=.d)
