BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
	$(if $(CI),-Werror)
BASE_CFLAGS = -std=c17 -D_GNU_SOURCE -I. $(WARNINGS) -MMD -MP

LLVM := $(patsubst %/include/clang-c/Index.h,%,$(lastword \
	$(sort $(wildcard /usr/lib/llvm-*/include/clang-c/Index.h))))
LIBRARIES := glib-2.0 jansson ncursesw readline
LIBRARY_CFLAGS = $(patsubst -I%,-isystem %,$(filter -I%,$(shell pkg-config --cflags $(LIBRARIES)))) \
	-isystem $(LLVM)/include
LDLIBS = $(shell pkg-config --libs $(LIBRARIES)) -L$(LLVM)/lib -lclang -ldl -lm -pthread

ENGINE_PARTS := model run source diagnose repair verify workspace
ENGINE_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(foreach part,$(ENGINE_PARTS), \
	$(wildcard engine/$(part)/*.c engine/$(part)/*/*.c)))
FRONT_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard src/*.c ui/*.c))

.PHONY: all clean
all: $(BUILD)/unrace

$(BUILD)/unrace: $(FRONT_OBJECTS) $(BUILD)/libengine.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/libengine.a: $(ENGINE_OBJECTS)
	$(RM) $@
	$(AR) rcs $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(LIBRARY_CFLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

clean:
	$(RM) -r $(BUILD)

include $(wildcard engine/*/*.mk tests/*.mk)
-include $(ENGINE_OBJECTS:.o=.d) $(FRONT_OBJECTS:.o=.d)
