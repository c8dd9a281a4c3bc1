package kubeconfig_test

import (
	"encoding/base64"
	"os"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/evacuator/evacuator/internal/process/kubeconfig"
)

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestWrongKubeconfig(t *testing.T) {
	const (
		notOne    = "is not a kubeconfig in YAML or JSON; check that it is not base64-encoded, and run kubectl config view --kubeconfig on it to see what is wrong"
		noServer  = "has no valid server for its current context; set it to a URL such as https://host:6443, with no user or password in it"
		givePath  = "; give a path, absolute or from the kubeconfig's folder, or put the value in "
		tokenOnly = " with a space, a line break or a byte order mark in it; give the token alone, as one line of ASCII"
	)
	for name, test := range map[string]struct{ text, message string }{
		"empty":            {"", "has no contexts; check that it is a whole kubeconfig"},
		"only the token":   {secret, notOne},
		"the whole Secret": {"apiVersion: v1\nkind: Secret\nstringData: {token: " + secret + "}", notOne},
		"still encoded":    {encoded(plain) + "\n", notOne},
		"tabs":             {edited("      token", "\ttoken"), notOne},
		"open quote":       {withUser(`token: "` + secret), notOne},
		"wrong type":       {withUser("token: [" + secret + "]"), "has a value of the wrong type; correct users.user.token"},
		"two of a name":    {plain + "  - {name: evacuator, user: {token: " + secret + "}}", notOne},
		"key not base64":   {withUser("client-key-data: --" + secret), "has a certificate or key that is not base64; correct its -data fields"},
		"unknown context":  {edited("current-context: infra", "current-context: prod"), `has no context "prod"; set current-context to one of ["infra"]`},
		"no current context": {
			edited("current-context: infra\n", "", "contexts:\n", "contexts:\n  - {name: b, context: {}}\n"),
			`has several contexts and no current one; set current-context to one of ["b" "infra"]`,
		},
		"unknown cluster":    {edited("{cluster: infra", "{cluster: prod"), `has no cluster "prod", which its current context names; add it`},
		"unknown user":       {edited("user: evacuator", "user: admin"), `has no user "admin", which its current context names; add it`},
		"no server":          {edited(server, ""), noServer},
		"password in server": {edited("https://", "https://admin:"+secret+"@"), noServer},
		"password in proxy":  {edited("server:", "proxy-url: ftp://admin:"+secret+"@127.0.0.1\n      server:"), "has an invalid proxy-url; use an http, https or socks5 URL"},
		"key in place of its path": {
			withUser("client-key: " + secret),
			"has a client-key that cannot be read: no such file or directory" + givePath + "client-key-data",
		},
		"token in place of its path": {withUser("tokenFile: " + secret), "has a tokenFile that cannot be read: no such file or directory" + givePath + "token"},
		"authority is a pipe": {
			edited("server:", "certificate-authority: pipe\n      server:"),
			"has a certificate-authority that cannot be read: it is a pipe or a device" + givePath + "certificate-authority-data",
		},
		"empty token file":      {withUser("tokenFile: blank"), "has a tokenFile that is empty; write the token into it"},
		"token file with a BOM": {withUser("tokenFile: marked"), "has a tokenFile" + tokenOnly},
		"token with its scheme": {withUser("token: Bearer " + secret), "has a token" + tokenOnly},
		"plugin not installed": {
			withUser("exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: no-such-login --secret " + secret + "}"),
			`gets its credentials from the program "no-such-login", which cannot be run here; install it, or use a token or a client certificate`,
		},
		"key is no PEM": {
			withUser("{client-certificate-data: " + encoded(secret) + ", client-key-data: " + encoded(secret) + "}"),
			"cannot be used: tls: failed to find any PEM data in certificate input; correct that entry, or the file that it names",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			t.Chdir(t.TempDir())
			save(t, "blank", "\n")
			save(t, "marked", "\ufeff"+secret)
			g.Expect(syscall.Mkfifo("pipe", 0o600)).To(Succeed())
			_, err := source(save(t, "config", test.text)).Load()
			g.Expect(err).To(MatchError("infra cluster: kubeconfig config " + test.message))
		})
	}
}

func TestUnreadablePath(t *testing.T) {
	g := NewWithT(t)
	t.Chdir(t.TempDir())
	g.Expect(os.Mkdir("folder", 0o700)).To(Succeed())
	g.Expect(syscall.Mkfifo("pipe", 0o600)).To(Succeed())
	g.Expect(os.Symlink("missing", "link")).To(Succeed())
	largest := plain + strings.Repeat("#", kubeconfig.MaxBytes-len(plain))
	load(t, save(t, "largest", largest))
	save(t, "large", largest+"#")

	for path, cause := range map[string]string{
		"missing": "no such file or directory",
		"link":    "no such file or directory",
		"folder":  "it is a directory",
		"pipe":    "it is a pipe or a device",
		"large":   "it is larger than the limit of 4 MiB",
	} {
		_, err := source(path).Load()
		g.Expect(err).To(MatchError("infra cluster: cannot read kubeconfig " + path + ": " + cause + "; point --infra-kubeconfig at a readable kubeconfig file"))
	}
}

func TestTextInPlaceOfAPathIsNotPrinted(t *testing.T) {
	const message = " holds a kubeconfig's text, not a path; save it as a file and name that"
	for _, text := range []string{plain, strings.ReplaceAll(asJSON(t, ""), "\n", ""), encoded(plain)} {
		_, err := source(text).Load()
		NewWithT(t).Expect(err).To(MatchError("infra cluster: --infra-kubeconfig" + message))
		t.Setenv("KUBECONFIG", text)
		_, err = source("").Load()
		NewWithT(t).Expect(err).To(MatchError("infra cluster: KUBECONFIG" + message))
	}
}

func TestNoTypoLeaksACredential(t *testing.T) {
	t.Chdir(t.TempDir())
	texts := []string{
		plain, asJSON(t, " "),
		withUser("username: admin\n      password: " + secret),
		withUser("client-certificate-data: " + secret + "\n      client-key-data: " + secret),
		withUser("auth-provider:\n        name: oidc\n        config: {id-token: " + secret + "}"),
	}
	typos := rapid.SampledFrom([]string{"", "\n", "\t", " ", ": ", `"`, "'", "- ", "*", "&", "!", "!!int ", "{", "[", "}", ",", "%", "@", "|", "\x00", "\xff"})
	rapid.Check(t, func(rt *rapid.T) {
		text := rapid.SampledFrom(texts).Draw(rt, "text")
		at := rapid.IntRange(0, len(text)).Draw(rt, "at")
		if rapid.Bool().Draw(rt, "near the credential") {
			at = strings.LastIndex(text, secret) - rapid.IntRange(0, 20).Draw(rt, "before")
		}
		end := min(at+rapid.IntRange(0, 8).Draw(rt, "deleted"), len(text))
		text = text[:at] + typos.Draw(rt, "inserted") + text[end:]
		if _, err := source(save(t, "config", text)).Load(); err != nil && strings.Contains(err.Error(), secret[len(secret)-6:]) {
			rt.Fatalf("the error quotes the credential: %v", err)
		}
	})
}
