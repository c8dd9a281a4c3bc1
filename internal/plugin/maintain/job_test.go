package maintain

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

const plainJob = `apiVersion: batch/v1
kind: Job
metadata: {name: patch, namespace: ops}
spec:
  template:
    spec:
      containers: [{name: patch, image: patch}]
`

const savedJob = `apiVersion: batch/v1
kind: Job
metadata:
  name: patch
  namespace: ops
  uid: 1f0c
  resourceVersion: "12"
  creationTimestamp: "2027-01-09T22:00:00Z"
  annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}
  labels: {batch.kubernetes.io/controller-uid: 1f0c, batch.kubernetes.io/job-name: patch, controller-uid: 1f0c, job-name: patch}
spec:
  manualSelector: false
  suspend: true
  selector: {matchLabels: {batch.kubernetes.io/controller-uid: 1f0c}}
  template:
    metadata:
      creationTimestamp: null
      labels: {batch.kubernetes.io/controller-uid: 1f0c, batch.kubernetes.io/job-name: patch, controller-uid: 1f0c, job-name: patch}
    spec:
      nodeName: host-1
      nodeSelector: {kubernetes.io/hostname: host-1}
      containers: [{name: patch, image: patch, resources: {}}]
status: {succeeded: 1, fieldOfALaterRelease: 1}
`

func saved(g *WithT, dir, text string) string {
	path := filepath.Join(dir, "job.yaml")
	g.Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return path
}

func TestAJobIsTheSameHoweverItWasSaved(t *testing.T) {
	asJSON, err := yaml.YAMLToJSON([]byte(savedJob))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for name, text := range map[string]string{
		"by hand":                plainJob,
		"by kubectl get":         savedJob,
		"as JSON":                string(asJSON),
		"as a list":              `{"apiVersion": "v1", "kind": "List", "items": [` + string(asJSON) + `]}`,
		"by helm template":       "---\n# Source: empty.yaml\n---\n# Source: job.yaml\n" + plainJob + "---\n",
		"by a Windows editor":    "\ufeff" + strings.ReplaceAll(plainJob, "\n", "\r\n"),
		"by PowerShell's UTF-16": "\xff\xfe" + strings.Join(strings.Split(plainJob, ""), "\x00") + "\x00",
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			job, err := readJob(saved(g, t.TempDir(), text), "")
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(job.Namespace).To(BeEquivalentTo("ops"))
			g.Expect(job.Template.Raw).To(MatchJSON(`{"metadata":{},"spec":{"template":{"metadata":{},"spec":{"containers":[{"name":"patch","image":"patch","resources":{}}]}}}}`))
		})
	}
}

func TestAFileThatIsNotOneJobIsRefused(t *testing.T) {
	g := NewWithT(t)
	for text, want := range map[string]string{
		"": "it has 0 objects",
		plainJob + "---\n{apiVersion: v1, kind: ServiceAccount}\n": "it has 2 objects",
		strings.Replace(plainJob, "Job", "CronJob", 1):             "it has a CronJob",
		strings.Replace(plainJob, "image:", "imgae:", 1):           `unknown field "spec.template.spec.containers[0].imgae"`,
		strings.Replace(plainJob, ", namespace: ops", "", 1):       "--job-namespace",
		"apiVersion: batch/v1\nkind: Job\n":                        "no container",
		"kind: [":                                                  "job.yaml",
	} {
		g.Expect(readJob(saved(g, t.TempDir(), text), "")).Error().To(MatchError(ContainSubstring(want)))
	}
}
