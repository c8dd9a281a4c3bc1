package drain_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/internal/evacuation/drain"
)

func TestWhichVolumesLiveOnTheNode(t *testing.T) {
	const (
		onNodeDisk, inZone, unrestricted = "on the node's disk", "in the zone's storage", ""

		local, csi = "spec: {local: {path: /data}}", "spec: {csi: {driver: example.com}}"
	)
	volume := func(key, value string, documents ...string) *corev1.PersistentVolume {
		return with(with(&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "pv-1"}},
			"spec: {claimRef: {namespace: shop, name: data}}",
			"spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: "+key+", operator: In, values: ["+value+"]}]}]}}}",
		), documents...)
	}
	node := readyNode("node-1", "metadata: {labels: {kubernetes.io/hostname: guest-1, lvm.example.com/node: node-1, zone: a}}")
	for name, test := range map[string]struct {
		objects objects
		want    string
	}{
		"a local volume that no pod uses":      {objects{volume(corev1.LabelHostname, "guest-1", local), claim()}, onNodeDisk},
		"a CSI volume tied to the node's name": {objects{volume("lvm.example.com/node", "node-1", csi), claim()}, onNodeDisk},
		"a CSI volume tied to its host name":   {objects{volume(corev1.LabelHostname, "guest-1", csi), claim()}, onNodeDisk},
		"a local volume tied to a zone":        {objects{volume("zone", "a", local), claim()}, onNodeDisk},
		"a CSI volume tied to a zone":          {objects{volume("zone", "a", csi), claim()}, inZone},
		"another node's":                       {objects{volume(corev1.LabelHostname, "guest-2", local), claim()}, unrestricted},
		"one that every node can reach":        {objects{volume("zone", "a", csi, "spec: {nodeAffinity: null}"), claim()}, unrestricted},
		"one that is not bound":                {objects{volume("zone", "a", local, "spec: {claimRef: null}")}, unrestricted},
		"one whose claim is gone":              {objects{volume("zone", "a", local)}, unrestricted},
		"one whose claim has been recreated":   {objects{volume("zone", "a", local, "spec: {claimRef: {uid: old}}"), claim("metadata: {uid: new}")}, unrestricted},
		"an ephemeral volume": {
			objects{volume("zone", "a", local), claim("metadata: {ownerReferences: [{kind: Pod, name: p, controller: true}]}")}, unrestricted,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			drain.TrimVolume(test.objects[0].(*corev1.PersistentVolume))
			volumes, err := drain.RestrictedVolumes(t.Context(), cluster(test.objects...), node)
			g.Expect(err).NotTo(HaveOccurred())
			if test.want == unrestricted {
				g.Expect(volumes).To(BeEmpty())
			} else {
				g.Expect(volumes).To(ConsistOf(And(HaveField("String()", "pv-1 (claim shop/data)"), HaveField("OnNodeDisk", test.want == onNodeDisk))))
			}
		})
	}
}
