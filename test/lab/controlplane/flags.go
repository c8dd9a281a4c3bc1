package controlplane

import (
	"strconv"
	"strings"
)

const etcdDataDir = "etcd"

// controllers are those that a drain or a workload depends on. The rest would only cost CPU.
var controllers = []string{
	"clusterrole-aggregation-controller",
	"daemonset-controller",
	"deployment-controller",
	"disruption-controller",
	"garbage-collector-controller",
	"job-controller",
	"namespace-controller",
	"node-lifecycle-controller",
	"persistentvolume-binder-controller",
	"persistentvolume-protection-controller",
	"persistentvolumeclaim-protection-controller",
	"pod-garbage-collector-controller",
	"replicaset-controller",
	"root-ca-certificate-publisher-controller",
	"serviceaccount-controller",
	"serviceaccount-token-controller",
	"statefulset-controller",
	"taint-eviction-controller",
}

func (c *Cluster) etcdFlags() []string {
	clientURL, peerURL := loopbackURL("http", c.etcdPort), loopbackURL("http", c.etcdPeerPort)
	return []string{
		"--data-dir=" + c.path(etcdDataDir),
		"--listen-client-urls=" + clientURL,
		"--advertise-client-urls=" + clientURL,
		"--listen-peer-urls=" + peerURL,
		"--initial-advertise-peer-urls=" + peerURL,
		"--initial-cluster=default=" + peerURL,
		"--unsafe-no-fsync",
		"--log-level=warn",
	}
}

func (c *Cluster) apiServerFlags() []string {
	flags := []string{
		"--etcd-servers=" + loopbackURL("http", c.etcdPort),
		"--bind-address=" + loopback,
		"--secure-port=" + strconv.Itoa(c.apiServerPort),
		"--advertise-address=" + loopback,
		"--endpoint-reconciler-type=none", // Endpoints may not hold a loopback address
		"--service-cluster-ip-range=10.96.0.0/16",
		"--tls-cert-file=" + c.path(servingCertFile),
		"--tls-private-key-file=" + c.path(servingKeyFile),
		"--token-auth-file=" + c.path(tokenFile),
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + c.path(serviceAccountKeyFile),
		"--service-account-signing-key-file=" + c.path(serviceAccountKeyFile),
		"--allow-privileged",
	}
	if !c.withControllers {
		// These admission plugins need controllers, which not every cluster of the lab runs.
		flags = append(flags, "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection")
	}
	return flags
}

func (c *Cluster) controllerManagerFlags(opts Options) []string {
	enabled := strings.Join(controllers, ",")
	if opts.Quotas {
		enabled += ",resourcequota-controller"
	}
	return append(c.clientFlags(),
		"--controllers="+enabled,
		"--service-account-private-key-file="+c.path(serviceAccountKeyFile),
		"--root-ca-file="+c.path(servingCertFile),
		// A claim that the binder sees before its volume waits for the next resync, by default 15 seconds.
		"--pvclaimbinder-sync-period=2s",
		// Simulated kubelets send no heartbeats; they report their own end instead.
		"--node-monitor-grace-period=8760h",
	)
}

// clientFlags are common to the controller manager and the scheduler.
func (c *Cluster) clientFlags() []string {
	return []string{
		"--kubeconfig=" + c.Kubeconfig,
		"--kube-api-qps=1000",
		"--kube-api-burst=2000",
		"--leader-elect=false",
		"--secure-port=0",
	}
}
