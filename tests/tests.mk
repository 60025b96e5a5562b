# The tests. TESTS narrows them: make test TESTS='tests/e2e/test_cases.py build/tests/unit/test_patch'

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/support/*.c))

WITH_UNRACE = UNRACE=$(abspath $(BUILD)/unrace) python3 -m

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
SANITIZED := $(BUILD)/sanitized
SANITIZED_TESTS := $(UNIT_TESTS:$(BUILD)/%=$(SANITIZED)/%)

# The unit tests run under the sanitizers; the end-to-end tests try the optimised build.
TESTS ?= $(SANITIZED_TESTS) $(wildcard tests/e2e/test_*.py)

.PHONY: test test-sweeps unit-tests sanitized-tests
# G_SLICE lets LeakSanitizer see GLib's small objects.
test: all $(TESTS) | $(BUILD)/packages/test
	G_SLICE=always-malloc $(WITH_UNRACE) tests.runner $(TESTS)

# The tests that go through dozens of kernels or logs each, and take minutes.
test-sweeps: all | $(BUILD)/packages/test
	$(WITH_UNRACE) tests.runner $(wildcard tests/sweeps/test_*.py)

unit-tests: $(UNIT_TESTS)

$(SANITIZED_TESTS): sanitized-tests ;
sanitized-tests: | $(BUILD)/packages/test
	$(MAKE) BUILD=$(SANITIZED) CFLAGS='-O0 -g $(SANITIZERS)' unit-tests

$(UNIT_TESTS:=.o) $(UNIT_SUPPORT): | $(BUILD)/packages/test

$(BUILD)/tests/libsupport.a: $(UNIT_SUPPORT)
	@mkdir -p $(@D)
	$(RM) $@
	$(AR) rcs $@ $^

$(UNIT_TESTS): %: %.o $(BUILD)/tests/libsupport.a $(BUILD)/libengine.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS) -lcmocka

-include $(UNIT_TESTS:=.d) $(UNIT_SUPPORT:.o=.d)
