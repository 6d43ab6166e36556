PYTHON ?= python3
BIN := .venv/bin
CACHE ?= $(HOME)/.cache/pillars
TRINO := $(CACHE)/trino
# The other environments are in $(CACHE) too, and every checkout shares them.
ENVIRONMENTS := dbt-1.10 dbt-1.12 spark databricks bigquery snowflake dagster airflow
WITH_TRINO := $(BIN)/python -m harness.trino_server $(TRINO)
# Files start in the order given.
PYTEST := -m pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder $(PYTEST_OPTIONS)
# A third worker keeps two cores busy while another waits for the disk or the network.
BUSY_PYTEST := $(PYTEST) --numprocesses 3
# Listed by git, because sqlfmt would follow the example shop's link to this package into .venv.
SQL_FILES := $$(git ls-files --cached --others --exclude-standard '*.sql')

# The cases that need neither history in the warehouse nor SQL of their own.
CHECK_CASES := $(addprefix integration_tests/cases/, \
	$(patsubst %,checks/test_%.py,dialects arguments rules freshness gaps periods late_arrivals reconciles) \
	detection/test_volume_anomalies.py detection/test_column_anomalies.py \
	table_anomalies/test_table_faults.py)
# An emulator is too slow for the learned checks, which it meets in the self-test.
FIXED_CASES := $(filter integration_tests/cases/checks/%,$(CHECK_CASES))
WAREHOUSES := integration_tests/cases/warehouses
MATRIX := integration_tests/cases/matrix
# What is particular to Trino, longest first: the deepest SQL, its writer without a lock, its views.
TRINO_CASES := $(addprefix integration_tests/cases/, compare/test_why.py history/test_durability.py \
	actions/test_on_trino.py compare/test_diff.py table_anomalies/test_table_faults.py \
	views/test_state_rules.py views/test_logs.py warehouses/test_trino_catalogs.py)

export DO_NOT_TRACK := 1
export PYTHONPATH := integration_tests

.PHONY: setup demo docs lint format bench bench-trino test test-postgres test-install test-dbt-versions
.PHONY: test-trino test-trino-matrix test-spark test-spark-quick test-bigquery test-superset
.PHONY: test-snowflake test-orchestrators test-matrix test-trino-quick test-databricks

setup: .venv/installed

demo: setup
	@$(BIN)/python -m demo

docs: setup
	$(BIN)/python -m manual.command_reference

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/sqlfmt --check --quiet $(SQL_FILES)

format: setup
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/sqlfmt --quiet $(SQL_FILES)

test: setup
	$(BIN)/python $(BUSY_PYTEST) --database duckdb --ignore $(MATRIX)

test-postgres: setup
	$(BIN)/python $(BUSY_PYTEST) --database postgres integration_tests/cases --ignore $(MATRIX)

test-matrix: setup
	$(BIN)/python $(PYTEST) $(MATRIX)

test-install: setup
	$(BIN)/python $(BUSY_PYTEST) integration_tests/installation/test_installation.py \
		integration_tests/installation/test_upgrade.py integration_tests/installation/test_migration.py \
		integration_tests/installation/test_masking.py

test-dbt-versions: use-dbt-1.10 use-dbt-1.12
	$(CACHE)/dbt-1.10/bin/python $(PYTEST) integration_tests/cases
	$(CACHE)/dbt-1.12/bin/python $(PYTEST) integration_tests/cases \
		integration_tests/installation/test_dotenv.py integration_tests/installation/test_on_error.py

test-trino: setup | $(TRINO)/opt/trino-server
	$(WITH_TRINO) $(BIN)/python $(PYTEST) --database trino integration_tests/cases --ignore $(MATRIX)

test-trino-quick: setup | $(TRINO)/opt/trino-server
	$(WITH_TRINO) $(BIN)/python $(PYTEST) --database trino $(TRINO_CASES)

test-trino-matrix: setup | $(TRINO)/opt/trino-server
	$(WITH_TRINO) $(BIN)/python $(PYTEST) --database trino $(MATRIX)

test-spark: use-spark
	$(CACHE)/spark/bin/python $(PYTEST) --database spark $(WAREHOUSES) $(CHECK_CASES) \
		$(patsubst %,integration_tests/cases/checks/test_%.py,limits collations on_spark)

test-spark-quick: use-spark
	$(CACHE)/spark/bin/python $(PYTEST) --database spark $(WAREHOUSES)/test_mornings.py \
		$(patsubst %,integration_tests/cases/checks/test_%.py,dialects on_spark)

test-databricks: use-databricks
	$(CACHE)/databricks/bin/python $(PYTEST) --database databricks $(WAREHOUSES) \
		integration_tests/cases/checks/test_dialects.py

test-bigquery: use-bigquery $(CACHE)/bqemulator/installed
	$(CACHE)/bigquery/bin/python $(PYTEST) --database bigquery $(WAREHOUSES) $(FIXED_CASES) \
		integration_tests/cases/checks/test_statements.py
	PILLARS_TEST_BQEMULATOR=$(CACHE)/bqemulator $(CACHE)/bigquery/bin/python $(PYTEST) --database bqemulator \
		$(WAREHOUSES)

# One of the arguments names an unknown zone, which gets the emulator's own error.
test-snowflake: use-snowflake $(CACHE)/fakesnow/installed
	PILLARS_TEST_FAKESNOW=$(CACHE)/fakesnow $(CACHE)/snowflake/bin/python $(PYTEST) --database snowflake \
		$(WAREHOUSES) $(filter-out %/test_arguments.py,$(FIXED_CASES)) \
		integration_tests/cases/checks/test_on_snowflake.py

test-superset: setup $(CACHE)/superset/installed
	PILLARS_TEST_SUPERSET=$(CACHE)/superset $(BIN)/python -m pytest --no-skips integration_tests/superset

test-orchestrators: setup use-dagster use-airflow
	PILLARS_TEST_DAGSTER=$(CACHE)/dagster PILLARS_TEST_AIRFLOW=$(CACHE)/airflow \
		$(BIN)/python -m pytest --no-skips integration_tests/orchestrators

bench: setup
	for topic in overhead scan table_scan ingest prune status incidents report suggest \
		detection table_detection diff why sequences; do \
		$(BIN)/python -m benchmarks.$$topic || exit; \
	done

bench-trino: setup | $(TRINO)/opt/trino-server
	$(WITH_TRINO) $(BIN)/python -m benchmarks.trino_scan
	$(WITH_TRINO) $(BIN)/python -m benchmarks.status --database trino

.venv/installed: REQUIREMENTS := --constraint constraints.txt --editable '.[dev]'
$(CACHE)/dbt-1.10/installed: REQUIREMENTS := dbt-core==1.10.8 'sqlparse<0.5.4' --editable '.[dev]'
$(CACHE)/dbt-1.12/installed: REQUIREMENTS := dbt-core==1.12.0 --editable '.[dev]'
$(CACHE)/spark/installed: REQUIREMENTS := 'dbt-spark[session,PyHive]==1.11.0' pyspark==4.0.5 \
	--constraint constraints.txt --editable '.[dev]'
$(CACHE)/databricks/installed: REQUIREMENTS := dbt-databricks==1.12.7 'dbt-spark[session,PyHive]' \
	pyspark==4.0.5 --constraint constraints.txt --editable '.[dev]'
$(CACHE)/bigquery/installed: REQUIREMENTS := dbt-bigquery==1.12.1 zetasql==0.1.5 \
	--constraint constraints.txt --editable '.[dev]'
$(CACHE)/snowflake/installed: REQUIREMENTS := dbt-snowflake==1.12.4 'snowflake-connector-python<5' \
	--constraint constraints.txt --editable '.[dev]'
$(CACHE)/fakesnow/installed: REQUIREMENTS := 'fakesnow[server]==0.12.1' 'snowflake-connector-python<5'
$(CACHE)/bqemulator/installed: REQUIREMENTS := --requirement integration_tests/bigquery/requirements.txt
$(CACHE)/dagster/installed $(CACHE)/airflow/installed: REQUIREMENTS = --constraint constraints.txt \
	--requirement integration_tests/orchestrators/$(notdir $*).txt --editable '.[postgres,alerts]'
$(CACHE)/superset/installed: REQUIREMENTS := --requirement integration_tests/superset/requirements.txt

.venv/installed $(ENVIRONMENTS:%=$(CACHE)/%/installed): pyproject.toml constraints.txt
$(CACHE)/bqemulator/installed: integration_tests/bigquery/requirements.txt
$(CACHE)/superset/installed: integration_tests/superset/requirements.txt
$(CACHE)/dagster/installed: integration_tests/orchestrators/dagster.txt
$(CACHE)/airflow/installed: integration_tests/orchestrators/airflow.txt

# Points a shared environment at this checkout.
use-%: $(CACHE)/%/installed
	$(CACHE)/$*/bin/python -m pip install --quiet --no-deps --editable .

%/installed:
	$(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet $(REQUIREMENTS)
	touch $@

$(TRINO)/opt/trino-server:
	micromamba create --yes --quiet --prefix $(TRINO) --channel conda-forge trino-server=434
