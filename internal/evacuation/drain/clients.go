package drain

import (
	"errors"
	"net/http"

	appsv1 "k8s.io/client-go/kubernetes/typed/apps/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	policyv1 "k8s.io/client-go/kubernetes/typed/policy/v1"
	storagev1 "k8s.io/client-go/kubernetes/typed/storage/v1"
	"k8s.io/client-go/rest"
)

// Clients is the part of a clientset that a drain uses.
type Clients interface {
	CoreV1() corev1.CoreV1Interface
	AppsV1() appsv1.AppsV1Interface
	PolicyV1() policyv1.PolicyV1Interface
	StorageV1() storagev1.StorageV1Interface
}

// NewClients costs far less code and memory than a whole clientset.
func NewClients(config *rest.Config, httpClient *http.Client) (Clients, error) {
	core, coreErr := corev1.NewForConfigAndClient(config, httpClient)
	apps, appsErr := appsv1.NewForConfigAndClient(config, httpClient)
	policy, policyErr := policyv1.NewForConfigAndClient(config, httpClient)
	storage, storageErr := storagev1.NewForConfigAndClient(config, httpClient)
	return &fourClients{core, apps, policy, storage}, errors.Join(coreErr, appsErr, policyErr, storageErr)
}

type fourClients struct {
	core    corev1.CoreV1Interface
	apps    appsv1.AppsV1Interface
	policy  policyv1.PolicyV1Interface
	storage storagev1.StorageV1Interface
}

func (c *fourClients) CoreV1() corev1.CoreV1Interface          { return c.core }
func (c *fourClients) AppsV1() appsv1.AppsV1Interface          { return c.apps }
func (c *fourClients) PolicyV1() policyv1.PolicyV1Interface    { return c.policy }
func (c *fourClients) StorageV1() storagev1.StorageV1Interface { return c.storage }
