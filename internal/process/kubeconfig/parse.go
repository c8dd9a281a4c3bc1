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

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// MaxBytes limits the size of a kubeconfig, and of each file that it refers to.
const MaxBytes = 4 << 20

// parseFile returns the kubeconfig with absolute paths, and a digest of the file.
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

// parse accepts UTF-8, and UTF-16 with a byte order mark as PowerShell writes it.
//
// The parser's own errors can quote the file, credentials included, so they are never passed on.
func parse(data []byte) (*clientcmdapi.Config, error) {
	// These decoders replace the bytes that they cannot read, and never fail.
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	file, err := clientcmd.Load(text)
	if err == nil {
		return file, nil
	}
	if mismatch, found := errors.AsType[*json.UnmarshalTypeError](err); found && mismatch.Field != "" {
		return nil, fmt.Errorf("has a value of the wrong type; correct %s", mismatch.Field)
	}
	if _, found := errors.AsType[base64.CorruptInputError](err); found {
		return nil, errors.New("has a certificate or key that is not base64; correct its -data fields")
	}
	return nil, errors.New("is not a kubeconfig in YAML or JSON; check that it is not base64-encoded, and run kubectl config view --kubeconfig on it to see what is wrong")
}

// readFile leaves the path out of its errors, because a credential may have been pasted in its place.
func readFile(path string) (data []byte, err error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case info.IsDir():
		return nil, errors.New("it is a directory")
	case !info.Mode().IsRegular():
		// Opening a pipe can block forever, and it would be empty when it is read again to check for changes.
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

func digest(parts ...[]byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(bytes.Join(parts, []byte{0})))
}
