# Formatting and static checks. FILES narrows them: make tidy FILES='src/main.c ui/keys.c'

FILES ?= $(shell find src ui engine tests demos -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh' \
	-o -name '*.py')
C_FILES = $(filter-out %.py,$(FILES))
PYTHON_FILES = $(filter %.py,$(FILES))
SHELL_FILES := .ci/run .ci/packages engine/run/build/nvcc.sh engine/run/execute/machine.sh $(wildcard src/*.bash)

# Their versions disagree in small ways; the tree follows 14.
CLANG_FORMAT ?= $(if $(wildcard /usr/bin/clang-format-14),clang-format-14,clang-format)
CLANG_TIDY ?= $(if $(wildcard /usr/bin/clang-tidy-14),clang-tidy-14,clang-tidy)
BLACK := black --quiet --line-length 100

.PHONY: lint format format-check tidy script-check
lint: format-check tidy script-check

format: | $(BUILD)/packages/lint
	$(if $(C_FILES),@$(CLANG_FORMAT) -i $(C_FILES))
	$(if $(PYTHON_FILES),@$(BLACK) $(PYTHON_FILES))

format-check: | $(BUILD)/packages/lint
	$(if $(C_FILES),@$(CLANG_FORMAT) --dry-run --Werror $(C_FILES))
	$(if $(PYTHON_FILES),@$(BLACK) --check --diff $(PYTHON_FILES))

tidy: $(addprefix tidy/,$(filter %.c,$(FILES)))

tidy/%.c: | $(BUILD)/packages/lint $(BUILD)/packages/test
	@echo clang-tidy $*.c
	@$(CLANG_TIDY) --quiet $*.c -- -fno-caret-diagnostics $(filter-out -M%,$(BASE_CFLAGS)) \
		$(LIBRARY_CFLAGS) $(CPPFLAGS)

script-check: | $(BUILD)/packages/lint $(BUILD)/packages/test
	$(if $(PYTHON_FILES),@mypy $(PYTHON_FILES))
	shellcheck $(SHELL_FILES)
