package message

import (
	"crypto"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/internal/process/textfile"
)

// maxKeys bounds the work that a message from a stranger can cause.
const maxKeys = 100

// Keyring holds the keys that a hub trusts.
type Keyring []Key

// Key is a public key, with whose it is and what it may ask for.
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

// LoadKeyring reads a file of keys, in YAML or JSON.
func LoadKeyring(path string) (Keyring, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the keys in %s: %w", path, err)
	}
	keyring, err := parseKeyring(text)
	if err != nil {
		return nil, fmt.Errorf("the keys in %s: %w", path, err)
	}
	return keyring, nil
}

var (
	yamlLine       = regexp.MustCompile(`line \d+`)
	secondDocument = regexp.MustCompile(`(?m)^[^#\s%-](?s:.*)^---(?s:.*)^[^#\s-]`)
)

// parseKeyring keeps the parsers' words out of its errors, since a private key may have been pasted in.
func parseKeyring(text []byte) (Keyring, error) {
	document, err := yaml.YAMLToJSONStrict(text)
	if err != nil {
		return nil, fmt.Errorf("it is not valid YAML or JSON; look for a tab, a no-break space, a repeated key or a wrong indent %s", near(err))
	}
	if secondDocument.Match(text) {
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

func near(yamlErr error) string {
	if line := yamlLine.FindString(yamlErr.Error()); line != "" {
		return "near " + line
	}
	return "in it"
}

// complete validates an entry and parses its public key.
func (k *Key) complete() (err error) {
	if err := CheckIdentifier(k.Actor); err != nil {
		return fmt.Errorf("actor %w", err)
	}
	if len(k.Actions) == 0 || len(k.Namespaces) == 0 {
		return errors.New(`list the actions and the namespaces that it may use; ["*"] is every namespace`)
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
