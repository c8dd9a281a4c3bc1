package access_test

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/evacuator/evacuator/internal/process/access"
)

const infraNamespace = "tenant"

// granted returns the rights of each role in a folder of config/rbac. Events are left out: no step depends on them.
func granted(t *testing.T, folder string) map[string][]access.Right {
	g, rights := NewWithT(t), map[string][]access.Right{}
	paths, err := filepath.Glob("../../../config/rbac/" + folder + "/*.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	for _, path := range paths {
		data, err := os.ReadFile(path)
		g.Expect(err).NotTo(HaveOccurred())
		for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(string(data))); ; {
			var role rbacv1.Role
			err := decoder.Decode(&role)
			if errors.Is(err, io.EOF) {
				break
			}
			g.Expect(err).NotTo(HaveOccurred())
			if role.Kind == "Role" {
				role.Namespace = cmp.Or(role.Namespace, infraNamespace)
			}
			for _, rule := range role.Rules {
				g.Expect(rule.NonResourceURLs).To(BeEmpty())
				if !slices.Equal(rule.Resources, []string{"events"}) {
					rights[role.Name] = append(rights[role.Name], expand(rule, role.Namespace)...)
				}
			}
		}
	}
	return rights
}

func expand(rule rbacv1.PolicyRule, namespace string) []access.Right {
	names := rule.ResourceNames
	if len(names) == 0 {
		names = []string{""}
	}
	var rights []access.Right
	for _, group := range rule.APIGroups {
		for _, path := range rule.Resources {
			resource, subresource, _ := strings.Cut(path, "/")
			for _, verb := range rule.Verbs {
				for _, name := range names {
					rights = append(rights, access.Right{Verb: verb, Group: group, Resource: resource, Subresource: subresource, Namespace: namespace, Name: name})
				}
			}
		}
	}
	return rights
}

func TestRolesGrantExactlyWhatIsUsed(t *testing.T) {
	infra := map[string][]access.Right{"evacuator-watch": access.Infra(infraNamespace), "evacuator-served": access.Served(infraNamespace, "CLUSTER")}
	for _, feature := range access.Features(infraNamespace) {
		infra["evacuator-"+feature.Name] = feature.Rights
	}
	for folder, used := range map[string]map[string][]access.Right{
		"infra":      infra,
		"management": {"evacuator-management": slices.Concat(access.ManagementReads(infraNamespace), access.ManagementWrites(infraNamespace))},
		"user": {
			"evacuator":          slices.Concat(access.UserDryRun(), access.UserWrites(), access.UserChecks(), access.UserSurge(), access.UserHeartbeats(), access.UserArchive(), access.UserHooks()),
			"evacuator-machines": slices.Concat(access.MachineReads("kube-system"), access.MachineWrites("kube-system")),
			"evacuator-lease":    access.Lease(),
		},
	} {
		t.Run(folder, func(t *testing.T) {
			g, roles := NewWithT(t), granted(t, folder)
			g.Expect(roles).To(HaveLen(len(used)))
			for name, rights := range used {
				g.Expect(roles[name]).To(ConsistOf(rights), "role %s", name)
			}
		})
	}
}
