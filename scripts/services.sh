#!/usr/bin/env bash
# Usage: scripts/services.sh COMMAND...
#
# Runs a command beside SeaweedFS and Airflow (LocalExecutor, on PostgreSQL), which listen on free
# loopback ports and are stopped afterwards. The command gets these variables:
#   AWS_*        the endpoint and keys of the S3 server, which has the bucket "surveys"
#   AIRFLOW_*    the URL and TOKEN of the API server, whose DAGs are those of configs/airflow
#   SERVICES     a temporary folder: logs/ has all logs, and bin/ is first on the PATH of Airflow's tasks
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
source "$root/scripts/tools.sh"
need servers airflow

SERVICES=$(mktemp -d)
export SERVICES
mkdir "$SERVICES"/{bin,logs,s3}
pids=()

# start runs a server in a process group of its own, whose id is the server's.
start() {
	local log=$SERVICES/logs/$1.log
	shift
	setsid "$@" >"$log" 2>&1 </dev/null &
	pids=($! "${pids[@]}")
}

stop() {
	local status=$? pid tick
	set +e
	for pid in "${pids[@]}"; do
		kill -TERM -- "-$pid"
		for ((tick = 0; tick < 50; tick++)); do
			kill -0 "$pid" || break
			sleep 0.1
		done
		kill -KILL -- "-$pid"
		wait "$pid"
	done 2>/dev/null
	((status == 0)) || tail -n 15 "$SERVICES"/logs/*.log
	# SeaweedFS has no setting for the place of these sockets.
	rm -rf "$SERVICES" /tmp/seaweedfs-{"master-grpc-$master_grpc","volume-grpc-$volume_grpc","filer-grpc-$filer_grpc","s3-grpc-$s3_grpc"}.sock
	exit "$status"
}

await() {
	local deadline=$((SECONDS + 300))
	until "$@" >>"$SERVICES/logs/waiting.log" 2>&1; do
		if ((SECONDS > deadline)); then
			echo "gave up waiting for: $*" >&2
			return 1
		fi
		sleep 0.5
	done
}

request() {
	curl --silent --show-error --fail --noproxy '*' --max-time 3 "$@"
}

s3_put() {
	request --request PUT --aws-sigv4 "aws:amz:$AWS_REGION:s3" --user "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" \
		--header "x-amz-content-sha256: UNSIGNED-PAYLOAD" "$AWS_ENDPOINT_URL/$1" "${@:2}"
}

start_s3() {
	unset "${!AWS_@}"
	export AWS_ENDPOINT_URL=http://127.0.0.1:$s3 AWS_REGION=us-east-1 AWS_EC2_METADATA_DISABLED=true
	export AWS_ACCESS_KEY_ID=loopback-key-id AWS_SECRET_ACCESS_KEY=loopback-secret-key
	export AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null
	start seaweedfs "$tools/servers/bin/weed" -logtostderr server -dir "$SERVICES/s3" \
		-ip 127.0.0.1 -ip.bind 127.0.0.1 -master.telemetry=false -master.peers none \
		-master.port "$master" -master.port.grpc "$master_grpc" -master.volumeSizeLimitMB 1000 \
		-volume.port "$volume" -volume.port.grpc "$volume_grpc" -volume.max 50 -volume.minFreeSpace 200MiB -volume.preStopSeconds 0 \
		-filer.port "$filer" -filer.port.grpc "$filer_grpc" -filer.localSocket "$SERVICES/filer.sock" \
		-s3 -s3.port "$s3" -s3.port.grpc "$s3_grpc" -s3.port.iceberg 0 -s3.localSocket "$SERVICES/s3.sock"
}

start_postgres() {
	local as_user=() bin=$tools/servers/bin
	# PostgreSQL refuses to run as root.
	((EUID != 0)) || as_user=(unshare --map-user=1 --map-group=1)
	"${as_user[@]}" "$bin/initdb" --no-sync --username airflow --auth trust --encoding UTF8 --locale C "$SERVICES/postgres" >"$SERVICES/logs/initdb.log"
	start postgres "${as_user[@]}" "$bin/postgres" -D "$SERVICES/postgres" -F -h 127.0.0.1 -p "$postgres" -k ''
	await "$bin/pg_isready" --host 127.0.0.1 --port "$postgres" --username airflow --dbname postgres
}

start_airflow() {
	unset "${!AIRFLOW@}"
	export AIRFLOW_URL=http://127.0.0.1:$api
	local airflow=(env
		PATH="$SERVICES/bin:$tools/airflow/bin:$PATH" NO_PROXY=127.0.0.1 no_proxy=127.0.0.1
		SCARF_ANALYTICS=false DO_NOT_TRACK=1 PYTHONPYCACHEPREFIX="$tools/bytecode"
		AIRFLOW_HOME="$SERVICES/airflow"
		AIRFLOW__API__BASE_URL="$AIRFLOW_URL"
		AIRFLOW__API_AUTH__JWT_SECRET="$(head -c 48 /dev/urandom | base64)"
		AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT=120
		AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION=False
		AIRFLOW__CORE__DAGS_FOLDER="$root/configs/airflow"
		AIRFLOW__CORE__EXECUTOR=LocalExecutor
		AIRFLOW__CORE__LOAD_EXAMPLES=False
		AIRFLOW__CORE__PARALLELISM=4
		AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS=True
		AIRFLOW__DAG_PROCESSOR__DAG_FILE_PROCESSOR_TIMEOUT=180
		AIRFLOW__DATABASE__SQL_ALCHEMY_CONN="postgresql+psycopg2://airflow@127.0.0.1:$postgres/postgres"
		AIRFLOW__LOGGING__BASE_LOG_FOLDER="$SERVICES/logs/tasks"
		AIRFLOW__SCHEDULER__USE_JOB_SCHEDULE=False
		AIRFLOW__WORKERS__EXECUTION_API_TIMEOUT=60
		airflow)
	"${airflow[@]}" db migrate >"$SERVICES/logs/migrate.log" 2>&1
	start api-server "${airflow[@]}" api-server --host 127.0.0.1 --port "$api" --workers 1
	start dag-processor "${airflow[@]}" dag-processor
	start scheduler "${airflow[@]}" scheduler --skip-serve-logs
}

read -r master master_grpc volume volume_grpc filer filer_grpc s3 s3_grpc postgres api < <(
	"$tools/airflow/bin/python" -c 'import socket
print(*(s.getsockname()[1] for s in [socket.create_server(("127.0.0.1", 0)) for _ in range(10)]))'
)
trap stop EXIT
trap 'exit 130' INT TERM

start_s3
start_postgres
start_airflow
await s3_put surveys
# A new SeaweedFS stalls its first writes for long enough to lose a lease, so wait for a quick one.
await s3_put surveys/ready --data-binary "@$root/LICENSE"
await request "$AIRFLOW_URL/auth/token" --output "$SERVICES/token.json"
AIRFLOW_TOKEN=$(cut -d '"' -f 4 "$SERVICES/token.json")
export AIRFLOW_TOKEN
await request "$AIRFLOW_URL/api/v2/dags/metrofit" --header "Authorization: Bearer $AIRFLOW_TOKEN"
echo "services are up after ${SECONDS}s"
"$@"
