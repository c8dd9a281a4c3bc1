package message

import (
	"bytes"
	"crypto"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/phrase"
)

const (
	// maxKeys limits the work that a forged message can cause, since every key is tried on it.
	maxKeys         = 100
	maxKeyringBytes = 1 << 20
)

// Keyring holds the keys that a hub trusts.
type Keyring []Key

// Key is a public key, with its owner and what the owner may ask for.
type Key struct {
	Actor   string            `json:"actor"`
	Actions []v1alpha1.Action `json:"actions"`
	// Namespaces are names, or prefixes that end in a star.
	Namespaces []string `json:"namespaces"`
	AllowForce bool     `json:"allowForce"`
	// PublicKey is in PEM.
	PublicKey string `json:"publicKey"`

	public      crypto.PublicKey
	fingerprint string
}

// Fingerprint names the key in the audit trail.
func (k *Key) Fingerprint() string { return k.fingerprint }

// Check returns nil if the key may ask for the event.
func (k *Key) Check(event Event) *Refusal {
	covers := func(pattern string) bool {
		prefix, isPrefix := strings.CutSuffix(pattern, "*")
		return pattern == event.Target.Namespace || isPrefix && strings.HasPrefix(event.Target.Namespace, prefix)
	}
	switch {
	case !slices.Contains(k.Actions, event.Action):
		return Refuse(Forbidden, "The key of %s may not use the action %s", k.Actor, event.Action)
	case !slices.ContainsFunc(k.Namespaces, covers):
		return Refuse(Forbidden, "The key of %s may not act in namespace %s", k.Actor, event.Target.Namespace)
	case event.Force && !k.AllowForce:
		return Refuse(Forbidden, "The key of %s may not force; that takes allowForce", k.Actor)
	default:
		return nil
	}
}

// LoadKeyring reads a file of keys, in YAML or JSON. The YAML parser itself accepts
// a byte order mark, CRLF and UTF-16.
func LoadKeyring(path string) (Keyring, error) {
	data, err := os.ReadFile(path) //nolint:gosec // The path is the operator's own setting.
	if err != nil {
		return nil, fmt.Errorf("cannot read the keys in %s: %w", path, errors.Unwrap(err))
	}
	keyring, err := parseKeyring(data)
	if err != nil {
		return nil, fmt.Errorf("the keys in %s: %w", path, err)
	}
	return keyring, nil
}

// parseKeyring does not pass on the parsers' errors, which could quote a private key that was pasted in by mistake.
func parseKeyring(data []byte) (Keyring, error) {
	if len(data) > maxKeyringBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxKeyringBytes>>20)
	}
	document, err := yaml.YAMLToJSONStrict(data)
	if err != nil {
		return nil, errors.New("it is not valid YAML or JSON; look for a tab, a no-break space, a repeated key, a wrong indent or text that is not UTF-8")
	}
	if hasSeveralDocuments(data) {
		return nil, errors.New("it has several YAML documents; put all keys into one list")
	}
	var file struct {
		Keys *Keyring `json:"keys"`
	}
	unknown, err := json.UnmarshalStrict(document, &file)
	switch {
	case err != nil || file.Keys == nil:
		return nil, errors.New("it must have a list named keys, in which actor and publicKey are text, actions and namespaces are lists, and allowForce is true or false")
	case len(unknown) > 0:
		return nil, fmt.Errorf("%w; a key has actor, actions, namespaces, allowForce and publicKey", unknown[0])
	case len(*file.Keys) > maxKeys:
		return nil, fmt.Errorf("it has %d keys, and the limit is %d", len(*file.Keys), maxKeys)
	}
	keyring := *file.Keys
	for i := range keyring {
		if err := keyring[i].complete(); err != nil {
			return nil, fmt.Errorf("key %d: %w", i+1, err)
		}
		if j := slices.IndexFunc(keyring[:i], func(other Key) bool { return other.Fingerprint() == keyring[i].Fingerprint() }); j >= 0 {
			return nil, fmt.Errorf("keys %d and %d have the same publicKey; each entry needs its own", j+1, i+1)
		}
	}
	return keyring, nil
}

// hasSeveralDocuments reports whether anything follows the first YAML document.
// Only the first is loaded, so keys in another would be ignored without a word.
func hasSeveralDocuments(data []byte) bool {
	decoder := yamlv3.NewDecoder(bytes.NewReader(data))
	for first := true; ; first = false {
		var document any
		if err := decoder.Decode(&document); err != nil {
			return !errors.Is(err, io.EOF)
		}
		if !first && document != nil {
			return true
		}
	}
}

// complete validates an entry and parses its public key.
func (k *Key) complete() (err error) {
	if err := CheckIdentifier(k.Actor); err != nil {
		return fmt.Errorf("actor %w", err)
	}
	if len(k.Actions) == 0 || len(k.Namespaces) == 0 {
		return errors.New(`list the actions and the namespaces that it may use; ["*"] means every namespace`)
	}
	for _, action := range k.Actions {
		if err := checkAction(action); err != nil {
			return err
		}
	}
	for _, pattern := range k.Namespaces {
		example := pattern
		if prefix, isPrefix := strings.CutSuffix(pattern, "*"); isPrefix {
			example = prefix + "a"
		}
		if len(validation.IsDNS1123Label(example)) > 0 {
			return fmt.Errorf("%s is neither a namespace nor a prefix such as cluster-*", phrase.Quote(pattern))
		}
	}
	if k.public, err = parsePublicKey([]byte(k.PublicKey)); err != nil {
		return fmt.Errorf("publicKey: %w", err)
	}
	k.fingerprint = Fingerprint(k.public)
	return nil
}
