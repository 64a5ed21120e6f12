# `make bench` measures the targets in docs/performance.md; `make bench TOPICS=idle` only some.

BENCH_DIR := $(BUILD)/bench

# Only `make bench` installs its header.
LINT_SKIP += tests/bench/cpu/openblas.c

# One library, so that both harnesses time the same machine code.
$(BENCH_DIR)/libtimed.so: tests/bench/cpu/timed.c tests/bench/cpu/timed.h
	@mkdir -p $(@D)
	@echo "CC   $<"
	@$(CC) $(LANGUAGE) $(WARNINGS) -O3 -march=native -fPIC -shared $< -o $@

$(BENCH_DIR)/google-benchmark: tests/bench/cpu/google.cpp $(BENCH_DIR)/libtimed.so
	@echo "CXX  $<"
	@$(CXX) -std=c++17 -Wall -Wextra -O3 -march=native $< -L$(@D) -ltimed $(RUNPATH)'$$ORIGIN' \
		$(shell pkg-config --cflags --libs benchmark) -o $@

$(call objects,tests/bench/detector.c tests/bench/validate.c): INCLUDES = $(DAEMON_INCLUDES)
$(BENCH_DIR)/detector $(BENCH_DIR)/validate: $(BENCH_DIR)/%: $(call objects,tests/bench/%.c) $(BUILD)/unit/daemon.a
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(LINK) $^ $(DAEMON_LIBS) -o $@

$(call objects,tests/bench/store.c): INCLUDES = $(DAEMON_INCLUDES)
$(BENCH_DIR)/store: $(call objects,tests/bench/store.c) $(BUILD)/obj/resources.o $(BUILD)/unit/daemon.a
	@mkdir -p $(@D)
	@echo "LINK $@"
	@$(LINK) $^ $(DAEMON_LIBS) -o $@

.PHONY: bench bench-gpu bench-programs
bench-programs: all $(BENCH_DIR)/google-benchmark $(BENCH_DIR)/detector $(BENCH_DIR)/store

# The GPU's turn comes after the rest, never beside it, and whether or not they met their targets.
bench:
	@deploy/install-deps bench $(if $(filter executors,$(or $(TOPICS),executors)),ssh)
	@$(if $(filter gemm,$(or $(TOPICS),gemm)),deploy/install-deps openblas)
	@$(SUBMAKE) bench-programs $(if $(filter python,$(or $(TOPICS),python)),python-env)
	@WARPTREND_BUILD=$(abspath $(BUILD)) PYTHON_ENV=$(PYTHON_ENV) \
		node tests/bench/main.js $(TOPICS); status=$$?; \
		$(if $(TOPICS),,$(SUBMAKE) bench-gpu &&) exit $$status

# `make proof` runs the checks of docs/reliability.md, or some TOPICS of them.
PROOFS = $(or $(TOPICS),years kills soak races limits)
WRAPPED = $(shell awk -F', ' '/^WRAP/ { print $$2 }' tests/bench/threads.c)

ifdef WRAPS_LOCKS
$(call objects,tests/bench/threads.c): INCLUDES = $(DAEMON_INCLUDES)
$(BUILD)/warptrend: $(call objects,tests/bench/threads.c)
$(BUILD)/warptrend: private LDFLAGS += $(WRAPPED:%=-Wl,--wrap=%)
endif

.PHONY: proof
proof:
	@deploy/install-deps test
	@$(SUBMAKE) all $(BUILD)/year
	@$(if $(filter races,$(PROOFS)),$(SUBMAKE) BUILD=$(BUILD)/threads CUDA_HOME= WRAPS_LOCKS=1 \
		CFLAGS='-O1 -g -fsanitize=thread' all)
	@WARPTREND_BUILD=$(abspath $(BUILD)) node tests/bench/main.js $(PROOFS)
