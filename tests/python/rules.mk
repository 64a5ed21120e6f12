# `make test-python`: the Python front end with the real PyTorch, Triton and JAX, from conda-forge.

PYTHON_ENV ?= $(abspath $(CONDA_DIR))/python
PYTHON_PACKAGES := python=3.12 pytorch-cpu triton jax numpy ninja setuptools

.PHONY: test-python python-env
python-env:
	@deploy/conda-env $(PYTHON_ENV) $(PYTHON_PACKAGES)

# Against the usual build: those libraries do not run under ASan.
test-python: python-env
	@deploy/install-deps run
	@$(SUBMAKE) all
	@WARPTREND_BUILD=$(abspath $(BUILD)) PYTHON_ENV=$(PYTHON_ENV) tests/run tests/python
