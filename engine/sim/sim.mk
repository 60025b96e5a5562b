SIM_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard engine/sim/*.c engine/sim/*/*.c))

all: $(BUILD)/libunrace-sim.so

# A fused multiply-add would round differently from the two instructions that it stands for.
$(SIM_OBJECTS): BASE_CFLAGS += -fPIC -fvisibility=hidden -ffp-contract=off -fno-math-errno \
	-fno-trapping-math -ftree-vectorize

$(BUILD)/libunrace-sim.so: $(SIM_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $^ $(shell pkg-config --libs glib-2.0) -lstdc++ -ldl -lm

-include $(SIM_OBJECTS:.o=.d)
