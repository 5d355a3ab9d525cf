#!/usr/bin/env bash
# Checks formatting, lint, types and generated code.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh
need lint airflow python

retry go mod download
retry go -C internal/vec/generate mod download

echo "gofmt"
gofmt -d . | (! grep '')

echo "generated code"
generated() { git ls-files -z internal/vec | xargs -0 sha256sum; }
before=$(generated)
go generate ./...
diff <(echo "$before") <(generated)

check_go() {
	echo "go vet and golangci-lint: ${GOOS:-this system}, $PWD, tags $1"
	go vet -tags "$1" ./...
	"$tools/lint/bin/golangci-lint" run --build-tags "$1" ./...
}
check_go integration,cmdstan
(cd internal/vec && check_go purego)
(cd internal/vec/generate && check_go "")

echo "ruff and mypy"
"$tools/lint/bin/ruff" check --no-cache .
"$tools/lint/bin/ruff" format --no-cache --check .
