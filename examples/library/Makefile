# Two programs that link with libsidle.a. `make check` builds both in $(OUT), and runs them with each collector.
SIDLE ?= sidle
OPT ?= opt-22
LLC ?= llc-22
OUT ?= build
CFLAGS ?= -O2 -g -Wall -Wextra -Werror

.PHONY: all check clean
.DELETE_ON_ERROR:

all: $(OUT)/host $(OUT)/emitted

$(OUT)/libsidle.a:
	$(SIDLE) library $(OUT)

$(OUT)/%.o: $(OUT)/%.ll
	$(LLC) -O2 -relocation-model=pic -filetype=obj $< -o $@

# Only LLVM compiles this one. The rewrite comes last, since no pass may move code over a statepoint.
$(OUT)/lists.ll: lists.ll $(OUT)/libsidle.a
	$(OPT) -S -passes='default<O2>,rewrite-statepoints-for-gc' $< -o $@

$(OUT)/host: host.c $(OUT)/lists.o $(OUT)/libsidle.a
	$(CC) $(CFLAGS) -I$(OUT) $^ -lm -pthread -o $@

# Sidle's passes give this one its statepoints, polls and barriers.
$(OUT)/emitted.ll: ../quicksort.sid $(OUT)/libsidle.a
	$(SIDLE) emit --stage llvm $< > $@

$(OUT)/emitted: $(OUT)/emitted.o $(OUT)/libsidle.a
	$(CC) $^ -lm -pthread -o $@

check: all
	set -e; for options in '' '--gc-stress=7 --gc-verify' '--gc semispace --gc-stress=7'; do \
	    SIDLE_OPTIONS="$$options" $(OUT)/host > $(OUT)/printed; diff host.out $(OUT)/printed; \
	    SIDLE_OPTIONS="$$options" $(OUT)/emitted > $(OUT)/printed; diff ../quicksort.out $(OUT)/printed; \
	done

clean:
	$(RM) $(addprefix $(OUT)/,libsidle.a sidle.h lists.ll lists.o host emitted.ll emitted.o emitted printed)
