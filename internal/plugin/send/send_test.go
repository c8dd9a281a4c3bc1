package send_test

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"cloud.google.com/go/pubsub/v2/pstest"
	"github.com/go-jose/go-jose/v4"
	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/internal/command/message"
	"github.com/evacuator/evacuator/internal/plugin"
	"github.com/evacuator/evacuator/internal/plugin/exit"
	"github.com/evacuator/evacuator/internal/plugin/send"
)

const sender = "send --topic projects/ops/topics/commands --cluster-id eu-1 --actor tickets --key key.pem "

// setUp gives the test an emulator with one topic, and a working directory with key.pem.
func setUp(t *testing.T) (*pstest.Server, ed25519.PublicKey) {
	g, emulator := NewWithT(t), pstest.NewServerWithAddress("127.0.0.1:0")
	t.Cleanup(func() { _ = emulator.Close() })
	t.Setenv("PUBSUB_EMULATOR_HOST", emulator.Addr)
	t.Chdir(t.TempDir())
	g.Expect(emulator.GServer.CreateTopic(t.Context(), &pubsubpb.Topic{Name: "projects/ops/topics/commands"})).NotTo(BeNil())

	public, private, keyErr := ed25519.GenerateKey(nil)
	der, err := x509.MarshalPKCS8PrivateKey(private)
	g.Expect(errors.Join(keyErr, err)).To(Succeed())
	withCRLF := strings.ReplaceAll(string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})), "\n", "\r\n")
	for name, text := range map[string]string{"key.pem": withCRLF, "bom.pem": "\ufeff" + withCRLF, "public.pem": "-----BEGIN PUBLIC KEY-----", "junk.pem": "s3cret"} {
		g.Expect(os.WriteFile(name, []byte(text), 0o600)).To(Succeed())
	}
	return emulator, public
}

func run(t *testing.T, line string) (exit.Code, string) {
	var printed strings.Builder
	code := plugin.Run(t.Context(), strings.Fields(line), &printed, &printed)
	return code, printed.String()
}

func TestSendSignsAndPublishes(t *testing.T) {
	g := NewWithT(t)
	emulator, public := setUp(t)
	const events = "-n a --force --event-timeout 5m migrate db-1 Restart virtualmachine.kubevirt.io/web reconcile b/hr/shop"

	code, printed := run(t, sender+"-o json "+events)

	g.Expect(code).To(Equal(exit.OK), printed)
	var report send.Report
	g.Expect(json.Unmarshal([]byte(printed), &report)).To(Succeed())
	g.Expect(report.ExpiresAt).To(BeTemporally("~", time.Now().Add(time.Hour), 5*time.Minute))
	g.Expect(report.Events).To(Equal([]message.Event{
		{Action: "Migrate", Target: message.Target{Kind: "VirtualMachine", Namespace: "a", Name: "db-1"}, TimeoutSeconds: 300},
		{Action: "Restart", Target: message.Target{Kind: "VirtualMachine", Namespace: "a", Name: "web"}, TimeoutSeconds: 300, Force: true},
		{Action: "Reconcile", Target: message.Target{Kind: "HelmRelease", Namespace: "b", Name: "shop"}, TimeoutSeconds: 300, Force: true},
	}))
	open := func(compact string) (*message.Message, error) {
		signed, err := jose.ParseSignedCompact(compact, []jose.SignatureAlgorithm{jose.EdDSA})
		g.Expect(err).NotTo(HaveOccurred())
		payload, err := signed.Verify(public)
		g.Expect(err).NotTo(HaveOccurred())
		return message.Parse(payload)
	}
	g.Expect(open(string(emulator.Message(report.MessageID).Data))).To(Equal(report.Message))

	_, printed = run(t, sender+"--dry-run --request-id CHG-1 "+events)
	g.Expect(open(strings.TrimSpace(printed))).To(HaveField("RequestID", "CHG-1"))
	g.Expect(emulator.Messages()).To(HaveLen(1))
}

func TestMistakesPublishNothing(t *testing.T) {
	emulator, _ := setUp(t)
	for line, want := range map[string]string{
		"send stop a/vm/w1":                          "give --topic, --cluster-id, --actor, --key",
		sender + "stop":                              "give pairs of an action and a target",
		sender + "reboot w1":                         `there is no action "reboot"`,
		sender + "stop w1":                           `give the namespace of "w1" with -n`,
		sender + "stop a/w1":                         `"a/w1" is not a target`,
		sender + "reconcile shop -n a":               "must be a HelmRelease or Kustomization",
		sender + "evacuate a/vm/w1 --force":          "leave out --force",
		sender + "stop a/vm/w1 --expires-in 25h":     "--expires-in must be from 1s to 24h",
		sender + "stop a/vm/w1 --event-timeout 1ms":  "--event-timeout must be from 1s to 24h",
		sender + "stop a/vm/w1 --topic commands":     "use the full name, projects/PROJECT/topics/NAME",
		sender + "stop a/vm/w1 --key s3cret":         "no such file",
		sender + "stop a/vm/w1 --key public.pem":     "it is a public key",
		sender + "stop a/vm/w1 --key junk.pem":       "it is not a private key in PEM",
		sender + "stop a/vm/w1 --key bom.pem":        "save it as ASCII with no byte order mark",
		sender + strings.Repeat("stop a/vm/w1 ", 21): "1 to 20 events",
	} {
		code, printed := run(t, line)
		if code != exit.Usage || !strings.Contains(printed, want) || strings.Contains(printed, "s3cret") {
			t.Errorf("%s: exit code %d and %q, want 2 and %q", line, code, printed, want)
		}
	}
	g := NewWithT(t)
	code, printed := run(t, sender+"stop a/vm/w1 --request-id CHG-1 --topic projects/ops/topics/absent")
	g.Expect(code).To(Equal(exit.Failed))
	g.Expect(printed).To(And(ContainSubstring("NotFound"), ContainSubstring("pass --request-id CHG-1")))
	g.Expect(emulator.Messages()).To(BeEmpty())
}
