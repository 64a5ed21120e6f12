# `make test-slurm`: the Slurm executor against a real controller and two nodes.

.PHONY: test-slurm
test-slurm:
	@deploy/install-deps slurm
	@$(MAKE) --no-print-directory test-build
	@WARPTREND_BUILD=$(abspath $(BUILD))/test PATH="$$PATH:/usr/sbin" \
		unshare --net $(if $(filter 0,$(shell id -u)),,--map-root-user) node tests/slurm/slurm.test.js
