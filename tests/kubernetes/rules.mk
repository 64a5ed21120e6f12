# `make test-kubernetes`: the Kubernetes executor against a real cluster of one node. It needs root.

KUBERNETES_ENV ?= $(abspath $(CONDA_DIR))/kubernetes
KUBERNETES_PACKAGES := kubernetes-server=1.34 kubernetes-client=1.34 kubernetes-node=1.34 etcd

.PHONY: test-kubernetes
test-kubernetes:
	@deploy/install-deps kubernetes
	@deploy/conda-env $(KUBERNETES_ENV) $(KUBERNETES_PACKAGES)
	@$(MAKE) --no-print-directory test-build
	@WARPTREND_BUILD=$(abspath $(BUILD))/test PATH="$(KUBERNETES_ENV)/bin:$$PATH:/usr/sbin" \
		tests/kubernetes/isolate node tests/kubernetes/kubernetes.test.js
