# `make test-ssh`: the SSH executor and `warptrend install` against a real sshd.

.PHONY: test-ssh
test-ssh:
	@deploy/install-deps ssh
	@$(SUBMAKE) test-build
	@WARPTREND_BUILD=$(abspath $(BUILD))/test CUDA_HOME=$(if $(HAVE_CUDA),$(CUDA_HOME)) \
		tests/run tests/ssh
