# The trainers' dependencies conflict, so each gets a virtual environment of its own.
TRAINERS ?= trl verl verifiers inspect
TRAINER_ENVS ?= .venv-trainers
TORCH ?= torch==2.13.0

.PHONY: test-trainers grpo

$(TRAINER_ENVS)/%/.installed: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(if $(filter trl verl,$*),$(@D)/bin/pip install --quiet $(TORCH))
	$(@D)/bin/pip install --quiet $(if $(filter trl verl,$*),$(TORCH)) pytest --editable '.[$*]'
	@touch $@

test-trainers: $(TRAINERS:%=$(TRAINER_ENVS)/%/.installed)
	@failed=; for name in $(TRAINERS); do \
		REQUIRE_TRAINER=1 $(TRAINER_ENVS)/$$name/bin/python -m pytest -m slow \
			tests/rewards/test_in_$$name.py || failed="$$failed $$name"; \
	done; test -z "$$failed" || { echo "Failed:$$failed"; exit 1; }

grpo: $(TRAINER_ENVS)/trl/.installed
	$(TRAINER_ENVS)/trl/bin/python examples/grpo.py
