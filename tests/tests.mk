UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/support/*.c))

$(BUILD)/tests/libsupport.a: $(UNIT_SUPPORT)
	@mkdir -p $(@D)
	$(RM) $@
	$(AR) rcs $@ $^

$(UNIT_TESTS): %: %.o $(BUILD)/tests/libsupport.a $(BUILD)/libengine.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS) -lcmocka

-include $(UNIT_TESTS:=.d) $(UNIT_SUPPORT:.o=.d)

TESTS ?= $(UNIT_TESTS) $(wildcard tests/e2e/test_*.py)

.PHONY: test
test: all $(TESTS)
	UNRACE=$(abspath $(BUILD)/unrace) python3 -m tests.runner $(TESTS)
