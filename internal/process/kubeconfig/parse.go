package kubeconfig

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/evacuator/evacuator/internal/process/textfile"
)

// MaxBytes is the largest kubeconfig that is read, and the largest file that one may name.
const MaxBytes = 4 << 20

func (s Source) parseFile(path string) (*clientcmdapi.Config, string, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, "", fmt.Errorf("cannot read kubeconfig %s: %w; point %s at a readable kubeconfig file", path, err, s.Flag)
	}
	file, err := parse(data)
	if err != nil {
		return nil, "", fmt.Errorf("kubeconfig %s %w", path, err)
	}
	for _, cluster := range file.Clusters {
		cluster.LocationOfOrigin = path
	}
	for _, user := range file.AuthInfos {
		user.LocationOfOrigin = path
	}
	if err := clientcmd.ResolveLocalPaths(file); err != nil {
		return nil, "", fmt.Errorf("kubeconfig %s: %w", path, err)
	}
	return file, digest(data), nil
}

// parse returns errors that read on from the kubeconfig's name.
func parse(data []byte) (*clientcmdapi.Config, error) {
	text := textfile.Decode(data)
	file, err := clientcmd.Load(plainJSON(text))
	if err != nil {
		return nil, errors.New(describe(err, text))
	}
	return file, nil
}

// readFile returns errors that leave the path out.
func readFile(path string) (data []byte, err error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case info.IsDir():
		return nil, errors.New("it is a directory")
	case !info.Mode().IsRegular():
		// Opening a pipe may block for good, and a second reading would find it empty.
		return nil, errors.New("it is a pipe or a device")
	case info.Size() > MaxBytes:
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", MaxBytes>>20)
	default:
		data, err = os.ReadFile(path) //nolint:gosec // The path is the operator's own setting.
	}
	if pathErr, isPathErr := errors.AsType[*fs.PathError](err); isPathErr {
		err = pathErr.Err
	}
	return data, err
}

// plainJSON spells JSON without escapes such as \/, which the YAML parser under client-go refuses.
func plainJSON(text []byte) []byte {
	var document any
	if json.Unmarshal(text, &document) != nil {
		return text
	}
	// What was decoded from JSON can be encoded.
	plain, _ := json.Marshal(document)
	return plain
}

func stillEncoded(text []byte) bool {
	decoded, err := base64.StdEncoding.DecodeString(string(bytes.TrimSpace(text)))
	return err == nil && bytes.Contains(decoded, []byte("clusters"))
}

var (
	yamlLine      = regexp.MustCompile(`yaml: line (\d+)`)
	tabIndent     = regexp.MustCompile(`^\s*[^{\s](?s:.*)\n *\t`)
	wrongType     = regexp.MustCompile(`into Go struct field \w*\.([\w.-]+) of type`)
	duplicateName = regexp.MustCompile(`duplicate name ("[\w.@:/-]{0,100}")`)
)

// describe picks from a parser's error the parts that are known not to quote the file.
func describe(err error, text []byte) string {
	if stillEncoded(text) {
		return "is still base64-encoded, as in a Secret; decode it with base64 -d"
	}
	if match := yamlLine.FindStringSubmatch(err.Error()); match != nil {
		if tabIndent.Match(text) {
			return "is not valid YAML, which allows no tabs; indent it with spaces, near line " + match[1]
		}
		return "is not valid YAML or JSON; correct it near line " + match[1]
	}
	if match := wrongType.FindStringSubmatch(err.Error()); match != nil {
		return "has a value of the wrong type; correct " + match[1]
	}
	if match := duplicateName.FindStringSubmatch(err.Error()); match != nil {
		return "has two entries named " + match[1] + "; remove one"
	}
	if _, corrupt := errors.AsType[base64.CorruptInputError](err); corrupt {
		return "has a certificate or key that is not base64; correct its -data fields"
	}
	return "is not a kubeconfig; it must be YAML or JSON with apiVersion v1 and kind Config"
}

func digest(parts ...[]byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(bytes.Join(parts, []byte{0})))
}
