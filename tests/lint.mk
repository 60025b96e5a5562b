# Formatting and static checks. FILES narrows them: make tidy FILES='src/main.c ui/keys.c'

FILES ?= $(shell find src ui engine tests demos -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh')
TIDY_TARGETS = $(addprefix tidy/,$(filter %.c,$(FILES)))

.PHONY: format format-check tidy
format:
	clang-format -i $(FILES)

format-check:
	clang-format --dry-run --Werror $(FILES)

tidy: $(TIDY_TARGETS)

tidy/%.c:
	clang-tidy --quiet $*.c -- $(filter-out -M%,$(BASE_CFLAGS)) $(LIBRARY_CFLAGS) $(CPPFLAGS)
