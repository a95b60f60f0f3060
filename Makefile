PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
PYTEST := $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile
BEHAVIOUR := access api context index lifecycle reflect safekeeping search storage telemetry transfer write
# Long, and about the front doors or the reading of text. `make test-cluster LEFT_OUT=` runs them.
LEFT_OUT := access/test_doors.py access/test_tls.py api/http api/mcp api/test_limits.py
LEFT_OUT += api/test_overload.py api/test_slow_consumers.py telemetry/test_traces.py
LEFT_OUT += context/test_budget.py context/test_entities.py context/test_fence.py
LEFT_OUT += reflect/test_against_rules.py search/test_rerank.py search/test_rewrite.py
LEFT_OUT += write/test_bulk.py
GENERATOR := .venv-generate
FUZZER := .venv-fuzz
SECONDS := 120
CLIENTS := go typescript java
CONSOLE := server/rearview_server/api/console
NODE_MODULES := clients/typescript/node_modules
PEERS := chroma mem0 hindsight
PEER_ENVS ?= .venv-peers
PEER_PINS := benchmarks/peers/requirements
CONDA_CREATE := micromamba create --quiet --yes --override-channels --channel conda-forge

# The tests start Python hundreds of times, and each start would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run demo test test-cluster test-clients test-console lint lint-clients lint-console format-console
.PHONY: generate generate-python check-protos check-wheel lock clean
.PHONY: fuzz bench-cluster bench-peers install-peers lock-peers

run: $(VENV)/.ready  ## Serve. Pass flags as ARGS="--data-dir DIR".
	@exec $(BIN)/rearview serve $(ARGS)

demo: $(VENV)/.ready  ## With ARGS=--stay, it stays up with its console filled.
	@exec $(BIN)/rearview demo $(ARGS)

test: $(VENV)/.ready
	$(PYTEST) --ignore tests/console --ignore tests/cluster $(ARGS)

test-cluster: $(VENV)/.ready  ## Needs Debian's apt, or PostgreSQL, etcd, Patroni and HAProxy on PATH.
	scripts/install_cluster_tools.sh
	$(PYTEST) tests/cluster $(ARGS)
	$(PYTEST) -p tests.cluster.as_nodes $(BEHAVIOUR:%=tests/%) $(LEFT_OUT:%=--ignore=tests/%) $(ARGS)

test-console: $(VENV)/.ready  ## Needs Chromium too: on PATH, or named by CHROMIUM.
	$(BIN)/pytest -n 2 --dist worksteal tests/console $(ARGS)

test-clients: $(VENV)/.ready  ## Needs Go, Node, a JDK and Maven too.
	$(MAKE) -C clients/python driver PYTHON=$(PYTHON)
	for client in $(CLIENTS); do $(MAKE) -C clients/$$client test driver ARGS= || exit; done
	$(BIN)/pytest -n auto --maxprocesses 4 clients/scenarios $(ARGS)

fuzz: $(VENV)/.ready $(FUZZER)/.ready  ## SECONDS for each target. ARGS="dates text" picks some.
	PYTHONPATH=$(FUZZER) $(BIN)/python -m fuzz --seconds $(SECONDS) $(ARGS)

lint-clients:
	for client in $(CLIENTS); do $(MAKE) -C clients/$$client lint || exit; done

lint-console:  ## Needs Node. The tools are those that the TypeScript client pins.
	$(MAKE) -C clients/typescript node_modules/.ready
	cd $(CONSOLE) && "$(CURDIR)/$(NODE_MODULES)/.bin/biome" ci --error-on-warnings
	$(NODE_MODULES)/.bin/tsc -p $(CONSOLE)

format-console:
	$(MAKE) -C clients/typescript node_modules/.ready
	cd $(CONSOLE) && "$(CURDIR)/$(NODE_MODULES)/.bin/biome" check --write

lint: $(VENV)/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy clients/python/driver clients/python/scripts
	$(BIN)/mypy fuzz
	$(BIN)/lint-imports

generate: generate-python $(CLIENTS:%=generate-%)

generate-python: $(GENERATOR)/.ready
	scripts/generate.sh $(GENERATOR)

generate-%: $(GENERATOR)/.ready
	$(MAKE) -C clients/$* generate PROTOC="../../$(GENERATOR)/bin/python -m grpc_tools.protoc"

check-protos: generate  ## Lint the protos, and fail if the committed stubs have drifted from them.
	$(GENERATOR)/bin/buf lint
	$(GENERATOR)/bin/buf format --diff --exit-code
	@drift=$$(git status --porcelain --untracked-files=all -- ':(attr:linguist-generated)') || exit; \
		test -z "$$drift" || \
		{ echo "$$drift"; echo "The stubs differ from the protos: commit what 'make generate' made."; exit 1; }

check-wheel:
	scripts/check_wheel.sh $(PYTHON)

lock:  ## Pin the dependencies again. Needs uv.
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra cluster pyproject.toml -o requirements/server.txt
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra bench --extra cluster --extra langchain --extra langgraph --extra llamaindex --extra otel \
		pyproject.toml requirements/dev.in -c requirements/server.txt -o requirements/dev.txt

bench-cluster: $(VENV)/.ready  ## Takes about 10 minutes. See docs/load-testing.md.
	scripts/install_cluster_tools.sh
	@exec $(BIN)/python -m benchmarks.cluster $(ARGS)

bench-peers: $(VENV)/.ready install-peers  ## Needs DATA=locomo10.json. See docs/peers.md.
	@exec $(BIN)/python -m benchmarks.peers --envs "$(PEER_ENVS)" $(if $(DATA),--data "$(DATA)") $(ARGS)

# Needs micromamba.
install-peers: $(foreach part,$(PEERS) postgresql spacy-model,$(PEER_ENVS)/$(part)/.ready)

lock-peers:  ## Needs uv.
	for peer in $(PEERS); do \
		uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
			$(PEER_PINS)/$$peer.in -o $(PEER_PINS)/$$peer.txt || exit; \
	done

clean:
	rm -rf $(VENV) $(GENERATOR) $(FUZZER) build .venv-peers .toolchains .cluster-tools dist clients/*/build clients/*/dist clients/*/node_modules clients/*/target

$(VENV)/.ready: pyproject.toml requirements/dev.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Rearview needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -r requirements/dev.txt -e .
	touch $@

$(GENERATOR)/.ready: requirements/generate.txt
	$(PYTHON) -m venv $(GENERATOR)
	$(GENERATOR)/bin/pip install --quiet -r requirements/generate.txt
	touch $@

$(FUZZER)/.ready: requirements/fuzz.txt | $(VENV)/.ready
	$(BIN)/pip install --quiet --upgrade --target $(FUZZER) -r $<
	touch $@

$(PEER_ENVS)/postgresql/.ready:
	$(CONDA_CREATE) --prefix "$(abspath $(@D))" postgresql=18.6 pgvector=0.8.1
	touch $@

# spaCy's English model, for mem0's entities. The Python package index does not carry it.
$(PEER_ENVS)/spacy-model/.ready:
	$(CONDA_CREATE) --prefix "$(abspath $(@D))" --no-deps spacy-model-en_core_web_sm=3.8.0
	touch $@

# A copy of the pins marks the install, so that another checkout of the same pins can reuse it.
$(PEER_ENVS)/%/.ready: $(PEER_PINS)/%.txt
	cmp -s $< $@ || { $(PYTHON) -m venv --clear $(@D) && $(@D)/bin/pip install --quiet --no-compile -r $<; }
	cp $< $@
