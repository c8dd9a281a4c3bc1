#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

usage() {
	cat <<'USAGE'
Usage: hack/e2e-kind.sh

Runs TestAnyCluster of test/e2e against real KubeVirt in one kind cluster, with
Evacuator installed from its chart in another. It needs Linux and a Docker engine.

Environment:
  KEEP=1            leave both clusters running
  ARTIFACTS         where logs go after a failure (default: bin/e2e-kind/logs)
  KUBEVIRT_VERSION  the KubeVirt release
  KUBEVIRT_RELEASE  the URL of that release's files
  GUEST_IMAGE       the VM's container disk
  KIND_NODE_IMAGE   the Kubernetes node image (default: that of the pinned kind)
USAGE
}

fail() {
	echo "e2e-kind: $*" >&2
	exit 1
}

step() { echo "==> $*" >&2; }

# KubeVirt tests this release on Kubernetes 1.34 to 1.36, and the kind in hack/tools runs 1.36.
kubevirt_version=${KUBEVIRT_VERSION:-v1.9.0}
kubevirt_release=${KUBEVIRT_RELEASE:-https://github.com/kubevirt/kubevirt/releases/download/$kubevirt_version}

state=$PWD/bin/e2e-kind
artifacts=${ARTIFACTS:-$state/logs}
vm_namespace=tenant
image=evacuator:e2e
created=()

infra() { kubectl --kubeconfig "$state/infra.kubeconfig" "$@"; }
user() { kubectl --kubeconfig "$state/user.kubeconfig" "$@"; }

check_machine() {
	command -v docker >/dev/null || fail "docker is not installed; install it, or run make test, which needs no containers"
	docker info >/dev/null 2>&1 || fail "cannot reach a Docker engine; start one, or run make test, which needs no containers"
	# With lower limits, virt-handler crashes with "too many open files".
	local limit=/proc/sys/fs/inotify/max_user_instances
	if [[ -r $limit && $(<"$limit") -lt 512 ]]; then
		fail "the inotify limits are too low for KubeVirt; run: sudo sysctl fs.inotify.max_user_instances=512 fs.inotify.max_user_watches=1048576"
	fi
}

build_tools() {
	kind=$(hack/tool.sh kind)
	helm=$(hack/tool.sh helm)
	LAB_PROGRAMS=$(hack/lab-programs.sh kubectl)
	export LAB_PROGRAMS PATH=$LAB_PROGRAMS:$PATH
}

# create_cluster ROLE [KIND FLAG...]
create_cluster() {
	local role=$1 name=evacuator-$1
	shift
	if grep -qx "$name" <<<"$("$kind" get clusters 2>/dev/null)"; then
		fail "the kind cluster $name exists already; remove it with: $kind delete cluster --name $name"
	fi
	created+=("$role")
	"$kind" create cluster --name "$name" --kubeconfig "$state/$role.kubeconfig" --wait 5m \
		${KIND_NODE_IMAGE:+--image "$KIND_NODE_IMAGE"} "$@"
}

install_kubevirt() {
	infra apply --server-side --filename "$kubevirt_release/kubevirt-operator.yaml"
	infra wait --for=condition=Established crd/kubevirts.kubevirt.io --timeout=1m
	infra apply --filename hack/e2e-kind/kubevirt.yaml
	infra --namespace kubevirt wait --for=condition=Available kubevirt/kubevirt --timeout=15m
	infra create namespace "$vm_namespace"
}

install_evacuator() {
	docker build --tag "$image" .
	"$kind" load docker-image "$image" --name evacuator-user
	# The manager checks at its start whether the Machine CRDs exist.
	user apply --filename hack/e2e-kind/machine-crds.yaml
	user wait --for=condition=Established --filename hack/e2e-kind/machine-crds.yaml --timeout=1m

	# The admin's kubeconfig names a port on this machine's loopback, which no pod can reach.
	local address
	address=$(docker inspect --format '{{.NetworkSettings.Networks.kind.IPAddress}}' evacuator-infra-control-plane)
	(umask 077 && KUBECONFIG=$state/infra.kubeconfig hack/create-infra-kubeconfig.sh "$vm_namespace" \
		--server "https://$address:6443" >"$state/manager.kubeconfig")
	user apply --filename config/manager/namespace.yaml
	user --namespace evacuator-system create secret generic evacuator-infra --from-file="kubeconfig=$state/manager.kubeconfig"
	"$helm" --kubeconfig "$state/user.kubeconfig" install evacuator charts/evacuator --namespace evacuator-system \
		--set "image.repository=${image%:*},image.tag=${image#*:}" --wait --timeout 5m
}

run_scenarios() {
	# KubeVirt publishes a small guest beside its own images.
	local operator_image guest_image
	operator_image=$(infra --namespace kubevirt get deployment virt-operator --output 'jsonpath={.spec.template.spec.containers[0].image}')
	guest_image=${GUEST_IMAGE:-${operator_image%/*}/cirros-container-disk-demo:$kubevirt_version}
	E2E_INFRA_KUBECONFIG=$state/infra.kubeconfig E2E_USER_KUBECONFIG=$state/user.kubeconfig \
		E2E_INFRA_NAMESPACE=$vm_namespace E2E_GUEST_IMAGE=$guest_image E2E_MANAGER_INSTALLED=true \
		CGO_ENABLED=0 go test ./test/e2e -run '^TestAnyCluster$' -count=1 -timeout 30m -v
}

finish() {
	local status=$? role
	for role in ${created[@]+"${created[@]}"}; do
		if [[ $status -ne 0 ]]; then
			"$kind" export logs "$artifacts/$role" --name "evacuator-$role" || true
		fi
		if [[ ${KEEP:-} == 1 ]]; then
			echo "The $role cluster keeps running: export KUBECONFIG=$state/$role.kubeconfig" >&2
		else
			"$kind" delete cluster --name "evacuator-$role" --kubeconfig "$state/$role.kubeconfig" || true
			rm -f "$state/$role.kubeconfig" "$state/manager.kubeconfig"
		fi
	done
}

case ${1:-} in
'') ;;
-h | --help) usage && exit 0 ;;
*) fail "unexpected argument $1; see --help" ;;
esac
check_machine
build_tools
mkdir -p "$state"
trap finish EXIT

step "Creating the infra and the user cluster"
create_cluster infra --config hack/e2e-kind/infra-cluster.yaml
create_cluster user
step "Installing KubeVirt $kubevirt_version"
install_kubevirt
step "Installing Evacuator from its chart"
install_evacuator
step "Running the scenarios"
run_scenarios
