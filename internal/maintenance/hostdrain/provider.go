package hostdrain

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// providerTimeout is how long Cluster API's provider may take to move a marked VM. The provider allows each VM
// ten minutes, but drains only ten at once, and never begins while it is down or the VM is not Ready.
const providerTimeout = 30 * time.Minute

// ProviderState is what a drain remembers of a VM that a mark has handed to Cluster API's provider.
type ProviderState struct {
	// WithProviderSince is when a pass first saw the mark.
	WithProviderSince *metav1.Time `json:"withProviderSince,omitempty"`
}

// noteMark takes nil for a pod that runs no VM.
func (s *ProviderState) noteMark(v *vmi.VMI, now time.Time) {
	if v == nil || !progress.WithProvider(v) || v.DeletionTimestamp != nil {
		s.WithProviderSince = nil
	} else if s.WithProviderSince == nil {
		s.WithProviderSince = new(metav1.NewTime(now))
	}
}

// whyOverdue returns "" while the provider may still be at work.
func (s *ProviderState) whyOverdue(now time.Time) string {
	if s.WithProviderSince == nil || now.Sub(s.WithProviderSince.Time) < providerTimeout {
		return ""
	}
	return fmt.Sprintf("Cluster API's provider has not moved the VM since %s; see the provider's log", phrase.Time(s.WithProviderSince.Time))
}
