# How do kernels compare, and with how many records? On simulated train stops, beside linear regression.
#
#   make -j -f scripts/experiments/Makefile     # with gausskit's programs on the PATH
#
# Every file appears whole or not at all, so after a kill the same command carries on.

OUT ?= build/experiment
MODELS ?= linear matern12 matern52 rbf default
SIZES ?= 30 100 300 1000
SEEDS ?= 1 2 3 4 5
TEST_ROWS ?= 2000

here := $(dir $(lastword $(MAKEFILE_LIST)))
simulate := python3 $(here)../simulate_stops.py

options = $(if $(filter default,$1),,--kernel '$(or $(kernel_$1),$1 * category)') $(mean_$1)
# A linear mean with a free offset for each level is ordinary least squares.
kernel_linear := category(on=[station], sd=10, correlation=0) + category(on=[weather], sd=10, correlation=0)
mean_linear := --mean linear

# A run is MODEL-SIZE-SEED.
runs := $(foreach m,$(MODELS),$(foreach n,$(SIZES),$(foreach s,$(SEEDS),$m-$n-$s)))
field = $(word $1,$(subst -, ,$2))

.SECONDARY:
.DELETE_ON_ERROR:
.SECONDEXPANSION:
.PHONY: all
all: $(OUT)/table.csv $(OUT)/figure.png

$(OUT):
	mkdir -p $@

$(OUT)/test.csv: | $(OUT)
	$(simulate) --rows $(TEST_ROWS) --seed 0 > $@.part && mv $@.part $@

$(OUT)/train-%.csv: | $(OUT)
	$(simulate) --rows $(call field,1,$*) --seed $(call field,2,$*) > $@.part && mv $@.part $@

# make runs jobs side by side, so each takes one thread.
$(OUT)/%.model.json: $(OUT)/train-$$(call field,2,$$*)-$$(call field,3,$$*).csv
	gp-fit $< -y error_m $(call options,$(call field,1,$*)) --threads 1 -q -o $@

$(OUT)/%.scores.json: $(OUT)/%.model.json $(OUT)/test.csv
	gp-predict $^ --threads 1 -q -o /dev/null --summary $@

$(OUT)/table.csv: $(runs:%=$(OUT)/%.scores.json)
	@python3 $(here)tabulate.py $^ > $@.part && mv $@.part $@

$(OUT)/figure.png: $(OUT)/table.csv $(here)figure.gnuplot
	gnuplot -c $(here)figure.gnuplot $< '$(MODELS)' > $@.part && mv $@.part $@
