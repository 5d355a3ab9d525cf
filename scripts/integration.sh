#!/usr/bin/env bash
# Runs the tests that need outside programs. Arguments replace ./... in the call of go test.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh
need_debian jags
go test -tags integration -p 1 -timeout 40m "${@:-./...}"
